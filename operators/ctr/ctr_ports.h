#pragma once

#include "framework/operator.h"
#include "framework/table/ctr_rows.h"

// What the operators share whose first input is a table with `ctr`.
namespace hedgerow::ctr {

// The columns of a pulled row. A pushed row has the same, with the step's shows and clicks and then
// gradients. It goes on with a column for each part: the shows in the slots of that part's width.
inline constexpr int64_t kShow = 0;
inline constexpr int64_t kClick = 1;
inline constexpr int64_t kScalar = 2;
inline constexpr int64_t kVector = 3;

// The widths of the table's parts. They are an attribute, as shape inference sees only the head.
class Widths {
 public:
  explicit Widths(const Attributes& attrs)
      : parts_(attrs.GetOptional<std::vector<int64_t>>("widths").value_or(std::vector<int64_t>())) {
    Require(!parts_.empty(), "W must be a table with `ctr`");
  }

  static void Describe(OpMaker& maker) {
    maker
        .AddAttr<std::vector<int64_t>>("widths",
                                       "The compiler sets it to the widths of W's vectors.")
        .Optional()
        .AtLeast(1)
        .AtMost(limits::kTableWidth);
  }

  const std::vector<int64_t>& parts() const { return parts_; }
  int64_t pulled() const { return kVector + parts_.back(); }
  int64_t pushed() const { return pulled() + std::ssize(parts_); }

 private:
  std::vector<int64_t> parts_;
};

inline PortSpec& DescribeTable(OpMaker& maker) {
  return maker.AddInput("W", "A table with `ctr`.").Kinds({VarKind::kTable});
}

}  // namespace hedgerow::ctr

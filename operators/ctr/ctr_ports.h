#pragma once

#include "framework/operator.h"
#include "framework/table/ctr_rows.h"

// What the operators share whose first input is a table with `ctr`.
namespace hedgerow::ctr {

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
  maker.Declare(OpTrait::kTakesCtrTable);
  return maker.AddInput("W", "A table with `ctr`.").Kinds({VarKind::kTable});
}

inline void RequireClick(float label) {
  Require(IsClick(label), "Label holds ", label, ", but a click must be from 0 to 1");
}

inline void RequireTraining(const KernelContext& context) {
  Require(!context.read_only(), "it changes the table, so a prediction cannot depend on it");
}

[[noreturn]] inline void RefuseCounts(uint64_t key, Counts pushed) {
  Refuse("the key ", key, " has ", pushed.show, " shows and ", pushed.click,
         " clicks, but needs some shows, and clicks from 0 to as many");
}

}  // namespace hedgerow::ctr

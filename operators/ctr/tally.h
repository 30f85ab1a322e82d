#pragma once

#include <vector>

#include "operators/ctr/ctr_ports.h"

namespace hedgerow::ctr {

// Turns the summed gradients of one lookup into pushed rows, by counting each key's shows and
// clicks. The operator's first inputs are W, the ids or their Index, and Label.
class Tally {
 public:
  explicit Tally(const Attributes& attrs);

  // `slot` and `widths`.
  static void DescribeAttrs(OpMaker& maker);
  // Refuses ids whose examples and fields cannot be told.
  static void CheckIds(const VarMeta& ids);

  const Widths& widths() const { return widths_; }
  // Checks the ids and the labels, and sets the output.
  void InferShape(ShapeContext& context) const;
  void Bind(const KernelContext& context);

  // `index` has each id's place in `summed`.
  void Count(const KernelContext& context, const int32_t* index, const SelectedRows& summed) const;

 private:
  // Of a pushed row, or 0 for a slot without vectors.
  int64_t ColumnOf(int64_t field) const;

  Widths widths_;
  int64_t first_slot_;
  // Empty if all slots have one width.
  std::vector<int64_t> column_of_slot_;
};

}  // namespace hedgerow::ctr

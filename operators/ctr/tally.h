#pragma once

#include <span>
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
  void Bind(const KernelContext& context) { ReadSlots(context.InputVar(0).table()); }
  void ReadSlots(const Table& head);

  // For each field of an example that has a slot, the column of a pushed row that counts it, or 0
  // for a slot without vectors. Empty if all slots have one width.
  std::span<const int64_t> column_of_field() const { return column_of_field_; }
  void RequireSlotsFor(int64_t fields) const;

  // `index` has each id's place in `summed`.
  void Count(const KernelContext& context, const int32_t* index, const SelectedRows& summed) const;

 private:
  int64_t ColumnOf(int64_t field) const;

  Widths widths_;
  int64_t first_slot_;
  // 0 if all have one width.
  int64_t slots_ = 0;
  std::vector<int64_t> column_of_field_;
};

}  // namespace hedgerow::ctr

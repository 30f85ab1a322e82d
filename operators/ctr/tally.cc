#include "operators/ctr/tally.h"

#include <algorithm>

#include "kernels/cpu/unique.h"

namespace hedgerow::ctr {
namespace {

int64_t ExamplesOf(const VarMeta& ids) {
  return ids.lod.depth() == 0 ? ids.shape[0] : ids.lod[0].sequences();
}

// Calls visit(field, begin, end) with the positions of the ids in each of an example's fields.
template <typename Visit>
void ForEachField(const VarMeta& ids, int64_t example, const Visit& visit) {
  if (ids.lod.depth() == 0) {
    const int64_t fields = ids.shape.RowElements();
    for (int64_t f = 0; f < fields; ++f) visit(f, example * fields + f, example * fields + f + 1);
    return;
  }
  const int64_t* outer = ids.lod[0].offsets->data() + example;
  if (ids.lod.depth() == 1) return visit(0, outer[0], outer[1]);
  const int64_t* inner = ids.lod[1].offsets->data() + outer[0];
  for (int64_t f = 0; f < outer[1] - outer[0]; ++f) visit(f, inner[f], inner[f + 1]);
}

}  // namespace

Tally::Tally(const Attributes& attrs) : widths_(attrs), first_slot_(attrs.Get<int64_t>("slot")) {}

void Tally::DescribeAttrs(OpMaker& maker) {
  maker.AddAttr<int64_t>("slot", "The place in the table's slot_dims of the first field of Ids.")
      .SetDefault(0)
      .AtLeast(0)
      .AtMost(limits::kOperators);
  Widths::Describe(maker);
}

void Tally::CheckIds(const VarMeta& ids) {
  const int rank = ids.shape.rank();
  const int depth = ids.lod.depth();
  Require(depth == 0 ? rank == 1 || rank == 2 : rank == 1 && depth <= 2, "Ids has shape ",
          ids.shape, " and lod_level ", depth,
          ", but must be [examples], [examples, fields], or [ids] with lod_level 1 or 2");
}

void Tally::InferShape(ShapeContext& context) const {
  CheckIds(context.Input(1));
  const Shape& label = context.InputShape(2);
  const int64_t examples = ExamplesOf(context.Input(1));
  Require(label.rank() > 0 && Compatible(label[0], examples) && Compatible(label.RowElements(), 1),
          "Label has shape ", label,
          ", but must have one number for each example: ", Shape{examples, 1});
  context.SetOutput(0, SelectedRowsMeta(widths_.pushed()));
}

void Tally::ReadSlots(const Table& head) {
  const std::vector<int64_t>& parts = widths_.parts();
  const std::vector<int64_t>& slot_dims = head.options().ctr->slot_dims;
  slots_ = std::ssize(slot_dims);
  for (int64_t slot = first_slot_; slot < slots_; ++slot) {
    const int64_t part = std::ranges::lower_bound(parts, slot_dims[slot]) - parts.begin();
    column_of_field_.push_back(slot_dims[slot] == 0 ? 0 : widths_.pulled() + part);
  }
}

void Tally::RequireSlotsFor(int64_t fields) const {
  Require(slots_ == 0 || fields <= std::ssize(column_of_field_), "Ids has a field in slot ",
          std::max(first_slot_, slots_), ", counted from 0, but the table has only ", slots_,
          " slot_dims");
}

int64_t Tally::ColumnOf(int64_t field) const {
  if (slots_ == 0) return widths_.pulled();
  RequireSlotsFor(field + 1);
  return column_of_field_[field];
}

void Tally::Count(const KernelContext& context, const int32_t* index,
                  const SelectedRows& summed) const {
  SelectedRows& pushed = context.OutputVar(0).rows();
  pushed.SetKeysLike(summed);
  const int64_t width = pushed.width();
  float* values = pushed.values();
  cpu::ParallelBlocks(pushed.size(), cpu::RowsPerTask(width), [&](int64_t begin, int64_t end) {
    std::fill(values + begin * width, values + end * width, 0.0F);
    for (int64_t i = begin; i < end; ++i) {
      std::copy_n(summed.values() + i * summed.width() + kScalar, summed.width() - kScalar,
                  values + i * width + kScalar);
    }
  });
  const VarMeta& ids = context.Input(1).meta();
  const float* labels = context.InputData(2);
  for (int64_t example = 0; example < ExamplesOf(ids); ++example) {
    const float label = labels[example];
    RequireClick(label);
    ForEachField(ids, example, [&](int64_t field, int64_t begin, int64_t end) {
      const int64_t column = ColumnOf(field);
      for (int64_t i = begin; i < end; ++i) {
        if (index[i] == cpu::kNoRow) continue;
        float* row = values + index[i] * width;
        row[kShow] += 1;
        row[kClick] += label;
        if (column != 0) row[column] += 1;
      }
    });
  }
}

}  // namespace hedgerow::ctr

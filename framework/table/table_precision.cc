// The members of Table for rows that are not plain floats.

#include "framework/base/error.h"
#include "framework/table/table.h"

namespace hedgerow {

void Table::SetPrecision(RowPrecision precision) {
  if (precision == layout_.precision()) return;
  if (rows() + erased_.rows > 0)
    throw Error("cannot change the precision of a table that has had rows");
  layout_ = layout_.With(precision);
}

void Table::ReadIndirectly(const float* row, float* weights) const {
  const float* stored = row;
  if (layout_.precision() != RowPrecision::kFp32) {
    DecodeWeights(layout_.precision(), row, {weights, static_cast<size_t>(width())});
    stored = weights;
  }
  if (layout_.decay_offset() != 0) {
    math::CatchUp(stored, width(), row + layout_.decay_offset(), decay_stamp_, weights);
  }
}

void Table::CheckTrainable() const {
  if (layout_.precision() != RowPrecision::kFp32) {
    throw Error(StrCat("cannot train a table of ", NameOf(layout_.precision()), " rows"));
  }
}

}  // namespace hedgerow

#include "data/features/number_feature.h"

#include <algorithm>
#include <cmath>

#include "data/features/list_items.h"
#include "framework/base/error.h"

namespace hedgerow {

NumberFeature::NumberFeature(const proto::DataSchema::Column& column, ColumnReader reader,
                             int64_t offset)
    : reader_(std::move(reader)),
      offset_(offset),
      width_(column.width()),
      separator_(column.separator()),
      transform_(column.transform()),
      standardised_(column.has_std()),
      mean_(column.mean()),
      std_(column.std()) {}

// A column that is standardised is transformed here, while its missing numbers are still known.
float NumberFeature::ReadOne(const Row& row, const Value& value) const {
  std::optional<double> raw = standardised_ ? std::nullopt : value.Number();
  if (!raw) raw = reader_.Number(row, value);
  if (!raw) return 0;
  // Adding 0 makes -0 into 0.
  float number = static_cast<float>(*raw) + 0.0F;
  if (!standardised_) return number;
  TransformNumbers(transform_, {&number, 1});
  const double wide = transform_ == proto::DataSchema::Column::NONE ? *raw : number;
  number = static_cast<float>((wide - mean_) / std_);
  if (!std::isfinite(number)) reader_.Refuse(row, value, "finite once it is standardised");
  return number;
}

void NumberFeature::Read(const Row& row, float* dense_row) const {
  float* out = dense_row + offset_;
  if (width_ == 1) {
    *out = ReadOne(row, reader_.One(row));
    return;
  }
  int64_t count = 0;
  ForEachValue(reader_.CellIn(row), separator_, [&](const Value& item, float) {
    if (count < width_) out[count] = ReadOne(row, item);
    ++count;
  });
  if (count == 0) std::fill_n(out, width_, 0);
  if (count != 0 && count != width_) {
    reader_.Refuse(row, StrCat("has ", count, " numbers, but the schema takes ", width_));
  }
}

void NumberFeature::Finish(std::span<float> numbers) const {
  if (!standardised_) TransformNumbers(transform_, numbers);
}

}  // namespace hedgerow

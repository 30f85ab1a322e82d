#include "data/features/number_feature.h"

#include <algorithm>

#include "data/features/list_items.h"
#include "data/features/schema_check.h"
#include "framework/base/error.h"

namespace hedgerow {

using Column = proto::DataSchema::Column;

NumberFeature::NumberFeature(const Column& column, ColumnReader reader, int64_t offset)
    : reader_(std::move(reader)),
      offset_(offset),
      width_(column.width()),
      separator_(column.separator()),
      transform_(column.transform()),
      has_flag_(column.gap_flag()),
      is_ranked_(IsRanked(column)),
      boundaries_(column.boundaries().begin(), column.boundaries().end()),
      // Standardising a number as it stands takes more digits than a float has.
      reads_raw_(column.has_std() ? transform_ != Column::NONE && column.has_min()
                                  : transform_ != Column::TIME_RANK) {
  if (!column.has_std()) return;
  scaling_ = {column.mean(), column.std(), column.has_min() ? column.min() : -INFINITY,
              column.has_max() ? column.max() : INFINITY};
}

float NumberFeature::Scaling::Of(double x) const {
  return static_cast<float>((std::clamp(x, min, max) - mean) / std);
}

float NumberFeature::ReadOne(const Row& row, const Value& value) const {
  double raw = reads_raw_ && !value.is_text() ? value.Number().value_or(NAN) : NAN;
  if (std::isnan(raw)) raw = NumberOrDays(reader_, transform_, row, value);
  if (std::isnan(raw)) return gap();
  // Adding 0 makes -0 into 0.
  float number = static_cast<float>(raw) + 0.0F;
  if (reads_raw_ || !scaling_) return number;
  Transform({&number, 1});
  number = scaling_->Of(transform_ == Column::NONE ? raw : number);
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
  if (count == 0) std::fill_n(out, width_, gap());
  if (count != 0 && count != width_) {
    reader_.Refuse(row, StrCat("has ", count, " numbers, but the schema takes ", width_));
  }
}

float NumberFeature::RankOf(float number) const {
  if (boundaries_.size() < 2 || number <= boundaries_.front()) return 0;
  if (number >= boundaries_.back()) return 1;
  // The comparisons above leave a boundary on each side.
  const float* low = boundaries_.data() + CountUpTo(std::span(boundaries_), number) - 1;
  const double within = (double{number} - low[0]) / (double{low[1]} - low[0]);
  return static_cast<float>((static_cast<double>(low - boundaries_.data()) + within) /
                            static_cast<double>(boundaries_.size() - 1));
}

float NumberFeature::Finished(float raw, float transformed) const {
  if (std::isnan(raw)) return is_ranked_ ? -1 : 0;
  if (is_ranked_) return RankOf(raw);
  if (!reads_raw_) return raw;
  return scaling_ ? scaling_->Of(transformed) : transformed;
}

void NumberFeature::Finish(std::span<float> dense, int64_t dense_width,
                           std::vector<float>& scratch) const {
  // As large as other numbers' inputs get, so that its weight counts as soon as theirs.
  constexpr float kGap = 3;
  const int64_t rows = std::ssize(dense) / dense_width;
  scratch.resize(rows * width_);
  for (int64_t row = 0; row < rows; ++row) {
    const float* own = &dense[row * dense_width + offset_];
    for (int64_t i = 0; i < width_; ++i)
      scratch[row * width_ + i] = std::isnan(own[i]) ? 0 : own[i];
  }
  Transform(scratch);
  for (int64_t row = 0; row < rows; ++row) {
    float* own = &dense[row * dense_width + offset_];
    if (has_flag_) dense[row * dense_width + flag_offset_] = std::isnan(*own) ? kGap : 0;
    for (int64_t i = 0; i < width_; ++i) own[i] = Finished(own[i], scratch[row * width_ + i]);
  }
}

}  // namespace hedgerow

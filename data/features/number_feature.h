#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/features/column_reader.h"
#include "data/features/timestamp.h"

namespace hedgerow {

// A cell or an item of a column of numbers, or under TIME_RANK its days since 1970. A gap is NaN.
inline double NumberOrDays(const ColumnReader& reader,
                           proto::DataSchema::Column::Transform transform, const Row& row,
                           const Value& value) {
  if (transform != proto::DataSchema::Column::TIME_RANK) return reader.NumberOrNan(row, value);
  const std::optional<int64_t> seconds = reader.Time(row, value);
  return seconds ? static_cast<double>(*seconds) / kSecondsInADay : NAN;
}

// A NUMBER column: `width` neighbours in each row of a dense tensor, from `offset` on.
class NumberFeature {
 public:
  NumberFeature(const proto::DataSchema::Column& column, ColumnReader reader, int64_t offset);

  const ColumnReader& reader() const { return reader_; }
  int64_t offset() const { return offset_; }
  int64_t width() const { return width_; }
  bool has_flag() const { return has_flag_; }
  void PutFlagAt(int64_t offset) { flag_offset_ = offset; }

  // Whether Read gives the cell's own number.
  bool reads_raw() const { return reads_raw_; }
  // What Read gives for a missing one. Finish replaces a NaN.
  float gap() const { return has_flag_ || is_ranked_ || scaling_ ? NAN : 0; }
  // Whether Finish does nothing but one transform to the columns of both.
  bool FinishesLike(const NumberFeature& other) const {
    return transform_ == other.transform_ && gap() == 0 && other.gap() == 0;
  }

  // Writes the numbers into a row of the tensor.
  void Read(const Row& row, float* dense_row) const;
  // Turns what Read has written into inputs, in all rows of a tensor of that width.
  void Finish(std::span<float> dense, int64_t dense_width, std::vector<float>& scratch) const;
  void Transform(std::span<float> numbers) const { TransformNumbers(transform_, numbers); }

 private:
  struct Scaling {
    double mean;
    double std;
    double min;
    double max;

    float Of(double x) const;
  };

  float ReadOne(const Row& row, const Value& value) const;
  float RankOf(float number) const;
  float Finished(float raw, float transformed) const;

  ColumnReader reader_;
  int64_t offset_;
  int64_t width_;
  std::string separator_;
  proto::DataSchema::Column::Transform transform_;
  bool has_flag_;
  int64_t flag_offset_ = 0;
  bool is_ranked_;
  std::vector<float> boundaries_;
  std::optional<Scaling> scaling_;
  bool reads_raw_;
};

}  // namespace hedgerow

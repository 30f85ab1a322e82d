#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/features/column_reader.h"

namespace hedgerow {

// A NUMBER column: `width` neighbours in each row of a dense tensor, from `offset` on.
class NumberFeature {
 public:
  NumberFeature(const proto::DataSchema::Column& column, ColumnReader reader, int64_t offset);

  const ColumnReader& reader() const { return reader_; }
  int64_t offset() const { return offset_; }
  int64_t width() const { return width_; }
  // Whether Read gives the cell's own number, and 0 for a missing one.
  bool reads_raw() const { return !standardised_; }
  // Whether Finish does the same to the columns of both.
  bool FinishesLike(const NumberFeature& other) const {
    return transform_ == other.transform_ && !standardised_ && !other.standardised_;
  }

  // Writes the numbers into a row of the tensor.
  void Read(const Row& row, float* dense_row) const;
  // Transforms those of a whole batch, where Read has not.
  void Finish(std::span<float> numbers) const;

 private:
  float ReadOne(const Row& row, const Value& value) const;

  ColumnReader reader_;
  int64_t offset_;
  int64_t width_;
  std::string separator_;
  proto::DataSchema::Column::Transform transform_;
  bool standardised_;
  double mean_;
  double std_;
};

}  // namespace hedgerow

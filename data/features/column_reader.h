#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "data/cells.h"
#include "data/features/notation.h"
#include "data/row.h"
#include "kernels/cpu/text_words.h"
#include "proto/schema.pb.h"

namespace hedgerow {

// A column of a row, as features read it and as messages name it.
class ColumnReader {
 public:
  ColumnReader(ColumnIndex& sources, const std::string& name, bool required,
               const Notations& notations, bool text_as_gap = false);

  int source() const { return source_; }
  const Cell& CellIn(const Row& row) const { return row[source_]; }

  // Its one value, without the spaces around a text. Refuses a list of several.
  [[gnu::always_inline]] Value One(const Row& row) const {
    const Cell& cell = CellIn(row);
    return TrimCell(cell.form() == Cell::Form::kList ? OnlyItem(row) : cell.value());
  }
  // `value` is this column's cell or a part of it. Nothing if it is missing; refuses what is no
  // number, unless that is a gap too. Only text is subject to the column's notation.
  std::optional<double> Number(const Row& row, const Value& value) const {
    return UnlessNan(NumberOrNan(row, value));
  }
  [[gnu::always_inline]] double NumberOrNan(const Row& row, const Value& value) const {
    if (!value.is_text()) return TypedNumber(row, value);
    uint64_t whole = 0;
    return cpu::ParseDigits(value.text(), whole) ? static_cast<double>(whole)
                                                 : NumberOfText(row, value.text());
  }
  // The same for a timestamp, in seconds since 1970. With `only_hour` its day may be in doubt.
  std::optional<int64_t> Time(const Row& row, const Value& value, bool only_hour = false) const;

  // "column 6 (I5) is 'x' and not `expected`".
  [[noreturn]] void Refuse(const Row& row, const Value& value, std::string_view expected) const;
  // "column 6 (I5) `complaint`".
  [[noreturn]] void Refuse(const Row& row, std::string_view complaint) const;

 private:
  Value OnlyItem(const Row& row) const;
  double NumberOfText(const Row& row, std::string_view text) const;
  double TypedNumber(const Row& row, const Value& value) const;
  std::optional<int64_t> TimeOfText(const Row& row, std::string_view text, bool only_hour) const;
  std::optional<char> DecimalIn(const Row& row) const;
  double MarkedNumber(const Row& row, std::string_view text) const;
  void RequireMark(const Row& row, std::string_view text, char mark) const;
  std::string Name(const Row& row) const;

  int source_;
  std::string name_;
  Notation notation_;
  bool text_as_gap_;
  // Only under OtherMark::kReadIfAlone.
  std::shared_ptr<FirstSeen> mark_seen_;
};

// How many of the rising boundaries are at most the number. It does not branch on the data.
template <typename Real>
int64_t CountUpTo(std::span<const Real> boundaries, Real number) {
  if (boundaries.empty()) return 0;
  size_t low = 0;
  for (size_t size = boundaries.size(); size > 1; size -= size / 2)
    low = boundaries[low + size / 2] <= number ? low + size / 2 : low;
  return static_cast<int64_t>(low) + (boundaries[low] <= number ? 1 : 0);
}

// A NUMBER column's transform, without its standardising.
void TransformNumbers(proto::DataSchema::Column::Transform transform, std::span<float> numbers);

}  // namespace hedgerow

#include "data/features/column_reader.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/features/decimal_mark.h"
#include "data/features/time_format.h"
#include "data/features/timestamp.h"
#include "data/features/value_key.h"
#include "framework/base/error.h"
#include "kernels/cpu/unary.h"

namespace hedgerow {
namespace {

constexpr std::string_view kFiniteNumber = "a finite number (leave a missing one empty)";

void SignedLog(std::span<float> numbers) {
  std::array<float, 1024> logs;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
  while (!numbers.empty()) {
    const std::span<float> part = numbers.first(std::min(numbers.size(), logs.size()));
    std::ranges::transform(part, logs.begin(), [](float x) { return std::abs(x); });
    cpu::LogOfCount(logs.data(), std::ssize(part), logs.data());
    for (size_t i = 0; i < part.size(); ++i) part[i] = part[i] < 0 ? -logs[i] : logs[i];
    numbers = numbers.subspan(part.size());
  }
}

}  // namespace

ColumnReader::ColumnReader(ColumnIndex& sources, const std::string& name, bool required,
                           const Notations& notations, bool text_as_gap)
    : source_(sources.Add(name, required)),
      name_(name),
      notation_(notations.Of(name)),
      text_as_gap_(text_as_gap) {
  if (notation_.other_mark == Notation::OtherMark::kReadIfAlone)
    mark_seen_ = std::make_shared<FirstSeen>();
}

Value ColumnReader::OnlyItem(const Row& row) const {
  if (const std::span<const Value> typed = CellIn(row).typed(); typed.size() == 1) return typed[0];
  const std::span<const Cell::Item> items = CellIn(row).items();
  if (items.size() > 1) {
    Refuse(row,
           StrCat("is a list of ", items.size(), " from ", Quoted{items[0].text},
                  " on, but the schema takes one value there; train with --list to take several"));
  }
  return items.empty() ? Value() : Value(items[0].text);
}

std::optional<char> ColumnReader::DecimalIn(const Row& row) const {
  return row.commas_may_be_decimal || notation_.in_any_format ? notation_.decimal : '.';
}

double ColumnReader::TypedNumber(const Row& row, const Value& value) const {
  const std::optional<double> number = value.WideNumber();
  if (!number && !text_as_gap_) Refuse(row, value, kFiniteNumber);
  return number.value_or(NAN);
}

double ColumnReader::NumberOfText(const Row& row, std::string_view text) const {
  if (text.empty()) return NAN;
  if (const double number = ParseNumberOrNan(text); !std::isnan(number)) {
    const bool has_points = DecimalIn(row) != ',' && (!mark_seen_ || mark_seen_->Is('.'));
    if (has_points || !std::ranges::contains(text, '.')) return number;
  }
  if (IsMissing(text)) return NAN;
  if (EqualIgnoringCase(text, "true")) return 1;
  if (EqualIgnoringCase(text, "false")) return 0;
  if (text_as_gap_ && !ParseWithDecimal(text, '.') && !ParseWithDecimal(text, ',')) return NAN;
  return MarkedNumber(row, text);
}

double ColumnReader::MarkedNumber(const Row& row, std::string_view text) const {
  const std::optional<char> decimal = DecimalIn(row);
  const bool has_comma = text.contains(',');
  const bool has_point = text.contains('.');
  const std::optional<double> by_comma = ParseWithDecimal(text, ',');
  if (by_comma && !has_comma && !has_point) return *by_comma;
  const std::optional<double> by_point = ParseWithDecimal(text, '.');
  if (!by_point && !by_comma) Refuse(row, Value(text), kFiniteNumber);
  // Where each cell is read by itself, a file with 1.234,5 in it would have its 1.234 misread.
  const bool by_cell = notation_.other_mark == Notation::OtherMark::kRead;
  if (!decimal && by_comma && has_comma && (by_point || (by_cell && has_point))) {
    Refuse(row, StrCat("is ", Quoted{text}, ", so commas may mark fractions or thousands in this ",
                       "file; give --decimal=comma or --decimal=point"));
  }
  const char mark = by_point && by_comma ? decimal.value_or('.') : by_point ? '.' : ',';
  if (!by_cell || decimal) RequireMark(row, text, mark);
  return mark == '.' ? *by_point : *by_comma;
}

void ColumnReader::RequireMark(const Row& row, std::string_view text, char mark) const {
  if (mark_seen_ ? mark_seen_->Agrees(mark) : mark == DecimalIn(row).value_or('.')) return;
  Refuse(row, StrCat("is ", Quoted{text}, ", but the column is read with a decimal ",
                     mark == '.' ? "comma" : "point", "; mend the cell, or give --decimal=",
                     mark == '.' ? "point" : "comma", " if all the data has that"));
}

std::optional<int64_t> ColumnReader::Time(const Row& row, const Value& value,
                                          bool only_hour) const {
  if (value.type() == Value::Type::kTime) return value.Seconds();
  if (value.type() == Value::Type::kFloat && IsInexactId(value) && !notation_.time_formats.empty())
    Refuse(row, value,
           "exact enough for a time, as it is in FP32; give it as an integer or in FP64");
  // The digits of a number may be a date's.
  return TimeOfText(row, value.is_text() ? value.text() : std::string_view(value.Spelt()),
                    only_hour);
}

std::optional<int64_t> ColumnReader::TimeOfText(const Row& row, std::string_view text,
                                                bool only_hour) const {
  const std::vector<std::string>& formats = notation_.time_formats;
  if (formats.empty()) {
    if (const std::optional<int64_t> seconds = ParseTimestamp(text)) return seconds;
  } else if (const std::optional<TimeReadings> time = ReadTime(formats, text)) {
    const int64_t doubt = time->latest - time->earliest;
    if (doubt == 0 || (only_hour && doubt % kSecondsInADay == 0)) return time->earliest;
    Refuse(row, StrCat("is ", Quoted{text}, ", which may be on ", DateOf(DayOf(time->earliest)),
                       " or on ", DateOf(DayOf(time->latest)), "; give its layout, as in ",
                       "--time_format=", Quoted{formats.front()}));
  }
  if (IsMissing(text) || text_as_gap_) return std::nullopt;
  const bool is_usual = formats.size() != 1 || formats.front() == kIsoFormat;
  Refuse(row, Value(text),
         StrCat(is_usual ? "a time such as 2024-01-31 23:59:00 or 1706745540, with the year first"
                         : StrCat("a time in the column's layout, ", Quoted{formats.front()}),
                "; --time_format=PATTERN names another"));
}

std::string ColumnReader::Name(const Row& row) const {
  const int32_t place = CellIn(row).column;
  if (place == 0) return StrCat("column ", Quoted{name_});
  if (name_ == StrCat(place)) return StrCat("column ", place);
  const std::string quoted = StrCat(Quoted{name_});
  const bool is_plain = quoted == StrCat("'", name_, "'");
  return StrCat("column ", place, " (", is_plain ? name_ : quoted, ")");
}

void ColumnReader::Refuse(const Row& row, const Value& value, std::string_view expected) const {
  Refuse(row, StrCat("is ", Quoted{value.Spelt()}, " and not ", expected));
}

void ColumnReader::Refuse(const Row& row, std::string_view complaint) const {
  hedgerow::Refuse(Name(row), " ", complaint);
}

void TransformNumbers(proto::DataSchema::Column::Transform transform, std::span<float> numbers) {
  using Column = proto::DataSchema::Column;
  if (transform == Column::LOG) {
    cpu::LogOfCount(numbers.data(), std::ssize(numbers), numbers.data());
  } else if (transform == Column::SIGNED_LOG) {
    SignedLog(numbers);
  } else if (transform == Column::BYTE_FRACTION) {
    for (float& number : numbers) number /= UINT8_MAX;
  }
}

}  // namespace hedgerow

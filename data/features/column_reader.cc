#include "data/features/column_reader.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/features/timestamp.h"
#include "framework/base/error.h"
#include "kernels/cpu/unary.h"

namespace hedgerow {
namespace {

// As in 1,234,567 before any fraction: groups of three digits after a first that is not 0.
bool HasGroupedDigits(std::string_view text, char mark, char decimal) {
  text = text.substr(0, text.find(decimal));
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const size_t first = text.find(mark);
  if (first == 0 || first > 3 || text[0] == '0' || (text.size() - first) % 4 != 0) return false;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool wants_mark = at >= first && (at - first) % 4 == 0;
    if (wants_mark ? text[at] != mark : text[at] < '0' || text[at] > '9') return false;
  }
  return true;
}

std::optional<double> ParseWithDecimal(std::string_view text, char decimal) {
  const char mark = decimal == '.' ? ',' : '.';
  std::string plain(text);
  if (const size_t last_mark = text.rfind(mark); last_mark != text.npos) {
    if (last_mark > text.find(decimal) || !HasGroupedDigits(text, mark, decimal))
      return std::nullopt;
    std::erase(plain, mark);
  }
  std::ranges::replace(plain, decimal, '.');
  return ParseWideNumber(plain);
}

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

std::string_view ColumnReader::OnlyItem(const Row& row) const {
  const std::span<const Cell::Item> items = CellIn(row).items();
  if (items.size() > 1) {
    Refuse(row, StrCat("is a list of ", items.size(), " from ", Quoted{items[0].text},
                       " on, but the schema takes one value there"));
  }
  return items[0].text;
}

std::optional<double> ColumnReader::Number(const Row& row, std::string_view text) const {
  if (text.empty()) return std::nullopt;
  const bool commas = decimal_ == ',' && row.commas_may_be_decimal;
  std::optional<double> number = commas ? ParseWithDecimal(text, ',') : ParseWideNumber(text);
  if (number || IsMissing(text)) return number;
  if (EqualIgnoringCase(text, "true")) return 1;
  if (EqualIgnoringCase(text, "false")) return 0;
  if (commas && ParseWideNumber(text))
    Refuse(row, text, "a number with a decimal comma; for points, give --decimal=point");
  if (!commas) number = NumberWithCommas(row, text);
  if (!number) Refuse(row, text, "a finite number (leave a missing one empty)");
  return number;
}

std::optional<double> ColumnReader::NumberWithCommas(const Row& row, std::string_view text) const {
  const std::optional<double> by_point = ParseWithDecimal(text, '.');
  if (decimal_ || !row.commas_may_be_decimal) return by_point;
  const std::optional<double> by_comma = ParseWithDecimal(text, ',');
  // With 1.234,5 in it, a file's 1.234 would be misread.
  if (by_comma && (by_point || text.find('.') != text.npos)) {
    Refuse(row, StrCat("is ", Quoted{text}, ", so commas may mark fractions or thousands in this ",
                       "file; give --decimal=comma or --decimal=point"));
  }
  return by_comma ? by_comma : by_point;
}

std::optional<int64_t> ColumnReader::Time(const Row& row, std::string_view text) const {
  const std::optional<int64_t> seconds = ParseTimestamp(text);
  if (!seconds && !IsMissing(text)) {
    Refuse(row, text, "a time such as 2024-01-31 23:59:00 or 1706745540, with the year first");
  }
  return seconds;
}

std::string ColumnReader::Name(const Row& row) const {
  const int32_t place = CellIn(row).column;
  if (place == 0) return StrCat("column ", Quoted{name_});
  if (name_ == StrCat(place)) return StrCat("column ", place);
  const std::string quoted = StrCat(Quoted{name_});
  const bool is_plain = quoted == StrCat("'", name_, "'");
  return StrCat("column ", place, " (", is_plain ? name_ : quoted, ")");
}

void ColumnReader::Refuse(const Row& row, std::string_view text, std::string_view expected) const {
  Refuse(row, StrCat("is ", Quoted{text}, " and not ", expected));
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

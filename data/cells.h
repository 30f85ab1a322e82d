#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "data/value.h"
#include "framework/base/text.h"

// Reading the text of one cell, as people and their programs write it.
namespace hedgerow {

// Trim, for text that seldom needs it.
[[gnu::always_inline]] inline std::string_view TrimCell(std::string_view cell) {
  const auto may_be_space = [](unsigned char byte) { return byte <= ' '; };
  return !cell.empty() && (may_be_space(cell.front()) || may_be_space(cell.back())) ? Trim(cell)
                                                                                    : cell;
}

[[gnu::always_inline]] inline Value TrimCell(const Value& value) {
  return value.is_text() ? Value(TrimCell(value.text())) : value;
}

// A decimal number, with any sign, fraction and exponent. NaN for other text, or for a number that
// is not finite in FP32.
double ParseNumberOrNan(std::string_view cell);

inline std::optional<double> UnlessNan(double number) {
  return std::isnan(number) ? std::nullopt : std::optional(number);
}
inline std::optional<double> ParseWideNumber(std::string_view cell) {
  return UnlessNan(ParseNumberOrNan(cell));
}
// Through a double, so that a number too small for FP32 is 0 and not out of range.
inline std::optional<float> ParseNumber(std::string_view cell) {
  const double number = ParseNumberOrNan(cell);
  return std::isnan(number) ? std::nullopt : std::optional(static_cast<float>(number));
}

// From here up, a double stands for several whole numbers.
inline constexpr int64_t kExactInADouble = int64_t{1} << 53;
inline bool IsExactInADouble(int64_t whole) {
  return whole > -kExactInADouble && whole < kExactInADouble;
}

// The whole number in a float's text, which has a fraction of zeros (7.0 or 7,0) or a signed
// exponent (1.5e+03), and no plus or extra zero in front. Its size is capped at kExactInADouble.
// Frozen, as keys depend on it.
std::optional<int64_t> ParseWholeFloat(std::string_view cell);

// The text in Unicode's NFC, as a view of itself or of `room`. What is not UTF-8, or is longer
// than 4,096 bytes, stays as it is. Frozen, as keys depend on it.
std::string_view Composed(std::string_view text, std::string& room);

// A whole number from -2^63 to 2^64 - 1, as its 64 bits. Below kExactInADouble it may be a float's
// text.
std::optional<uint64_t> ParseId(std::string_view cell);

// Whether a cell of a numeric column stands for no value: empty, NA, N/A, #N/A, <NA>, NaN, NaT,
// null, None, ? or \N.
bool IsMissing(std::string_view cell);

// 0 and 1, -1 and 1, false and true, or no and yes, in any case.
std::optional<bool> ParseTruth(std::string_view cell);
// Whether two labels are the same word, but for their case, their Unicode form and a final full
// stop, or the same number.
bool SameLabel(std::string_view a, std::string_view b);

inline bool IsDigits(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char byte) { return byte >= '0' && byte <= '9'; });
}

// These two know only ASCII's cases.
std::string LowerCase(std::string_view text);
bool EqualIgnoringCase(std::string_view a, std::string_view b);

// Orders without regard to case, and runs of digits by their value: C2, c10. Bytes break ties.
bool NaturalLess(std::string_view a, std::string_view b);

// Refuses a line with control bytes other than tabs and line feeds, or that is not UTF-8.
void RequireText(std::string_view line);

}  // namespace hedgerow

#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "framework/base/text.h"

// Reading the text of one cell, as people and their programs write it.
namespace hedgerow {

// Trim, for text that seldom needs it.
inline std::string_view TrimCell(std::string_view cell) {
  const auto may_be_space = [](unsigned char byte) { return byte <= ' '; };
  return !cell.empty() && (may_be_space(cell.front()) || may_be_space(cell.back())) ? Trim(cell)
                                                                                    : cell;
}

// A decimal number, with any sign, fraction and exponent. Nothing for other text, or for a number
// that is not finite in FP32.
std::optional<double> ParseWideNumber(std::string_view cell);
std::optional<float> ParseNumber(std::string_view cell);

// A whole number from -2^63 to 2^64 - 1, as its 64 bits. It may end in a point and zeros up to
// 2^53, as a column of floats has it.
std::optional<uint64_t> ParseId(std::string_view cell);

// Whether a cell of a numeric column stands for no value: empty, NA, N/A, null, None, ? or \N.
bool IsMissing(std::string_view cell);

// 0 and 1, -1 and 1, false and true, or no and yes, in any case.
std::optional<bool> ParseTruth(std::string_view cell);
// Whether two labels are the same word, but for their case and a final full stop, or the same
// number.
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

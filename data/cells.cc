#include "data/cells.h"

#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <compare>

#include "framework/base/error.h"
#include "kernels/cpu/text_scan.h"

namespace hedgerow {
namespace {

char LowerLetter(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte | ' ') : byte;
}

bool IsAnyOf(std::string_view cell, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return EqualIgnoringCase(cell, word); });
}

std::string_view WithoutFullStop(std::string_view word) {
  return word.size() > 1 && word.ends_with('.') ? word.substr(0, word.size() - 1) : word;
}

bool IsControl(uint8_t byte) { return byte < ' ' && byte != '\t' && byte != '\n'; }

// The size of the UTF-8 character that the text starts with, or 0 if there is none.
size_t CharacterBytes(std::string_view text) {
  for (size_t bytes = 1; bytes <= 4; ++bytes) {
    if (simdjson::validate_utf8(text.substr(0, bytes))) return bytes;
  }
  return 0;
}

bool IsDecimalDigit(char c) { return c >= '0' && c <= '9'; }

// Removes the digits at the front, and gives them without their leading zeros.
std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

std::strong_ordering CompareNaturally(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    if (IsDecimalDigit(a[0]) && IsDecimalDigit(b[0])) {
      const std::string_view left = TakeDigits(a);
      const std::string_view right = TakeDigits(b);
      if (left.size() != right.size()) return left.size() <=> right.size();
      if (left != right) return left <=> right;
      continue;
    }
    const auto left = static_cast<unsigned char>(LowerLetter(a[0]));
    const auto right = static_cast<unsigned char>(LowerLetter(b[0]));
    if (left != right) return left <=> right;
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  return a.size() <=> b.size();
}

}  // namespace

std::optional<double> ParseWideNumber(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), value);
  if (error != std::errc() || end != cell.end() || !std::isfinite(static_cast<float>(value))) {
    return std::nullopt;
  }
  return value;
}

// Through a double, so that a number too small for FP32 is 0 and not out of range.
std::optional<float> ParseNumber(std::string_view cell) {
  const std::optional<double> value = ParseWideNumber(cell);
  return value ? std::optional(static_cast<float>(*value)) : std::nullopt;
}

std::optional<uint64_t> ParseId(std::string_view cell) {
  const bool negative = cell.starts_with('-');
  if (negative || cell.starts_with('+')) cell.remove_prefix(1);
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), magnitude);
  if (error != std::errc() || (negative && magnitude > uint64_t{1} << 63)) return std::nullopt;
  if (const std::string_view rest(end, cell.end()); !rest.empty()) {
    const bool whole = rest[0] == '.' && rest.find_first_not_of('0', 1) == rest.npos;
    if (!whole || magnitude >= uint64_t{1} << 53) return std::nullopt;
  }
  return negative ? 0 - magnitude : magnitude;
}

bool IsMissing(std::string_view cell) {
  return cell.empty() || IsAnyOf(cell, {"na", "n/a", "null", "none", "?", "\\n"});
}

std::optional<bool> ParseTruth(std::string_view cell) {
  if (const std::optional<double> number = ParseWideNumber(cell)) {
    if (*number != 1 && *number != 0 && *number != -1) return std::nullopt;
    return *number == 1;
  }
  if (IsAnyOf(WithoutFullStop(cell), {"true", "yes"})) return true;
  if (IsAnyOf(WithoutFullStop(cell), {"false", "no"})) return false;
  return std::nullopt;
}

bool SameLabel(std::string_view a, std::string_view b) {
  if (EqualIgnoringCase(WithoutFullStop(a), WithoutFullStop(b))) return true;
  const std::optional<double> number = ParseWideNumber(a);
  return number && number == ParseWideNumber(b);
}

std::string LowerCase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), LowerLetter);
  return lower;
}

bool EqualIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, LowerLetter, LowerLetter);
}

void RequireText(std::string_view line) {
  if (cpu::TakeCensus(line.data(), std::ssize(line)).printable_ascii) return;
  if (std::ranges::none_of(line, IsControl) && simdjson::validate_utf8(line)) return;
  for (size_t at = 0, bytes = 0; at < line.size(); at += bytes) {
    Require(!IsControl(line[at]), "the line holds binary data and not text: byte ", at + 1, " is ",
            Quoted{line.substr(at, 1)},
            line[at] == 0 ? "; if it is UTF-16, give --encoding=UTF-16LE or UTF-16BE" : "");
    bytes = CharacterBytes(line.substr(at));
    Require(bytes > 0, "the line is not UTF-8: byte ", at + 1, " is ", Quoted{line.substr(at, 1)},
            "; name the file's encoding, as in --encoding=windows-1252");
  }
}

bool NaturalLess(std::string_view a, std::string_view b) {
  const std::strong_ordering order = CompareNaturally(a, b);
  return std::is_eq(order) ? a < b : std::is_lt(order);
}

}  // namespace hedgerow

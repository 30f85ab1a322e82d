#include "data/cells.h"

#include <simdjson.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <compare>
#include <cstdlib>
#include <memory>

#include "framework/base/error.h"
#include "kernels/cpu/text_scan.h"
#include "kernels/cpu/text_words.h"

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

bool Skip(std::string_view& text, char byte) {
  if (!text.starts_with(byte)) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view TakeAllDigits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, IsDecimalDigit));
  text.remove_prefix(digits.size());
  return digits;
}

// The number of these digits with the point after `places` of them, if it is whole.
std::optional<int64_t> WholeOfDigits(std::string_view first, std::string_view rest,
                                     int64_t places) {
  int64_t whole = 0;
  for (const std::string_view digits : {first, rest}) {
    for (const char digit : digits) {
      if (places-- > 0) {
        whole = std::min(whole * 10 + (digit - '0'), kExactInADouble);
      } else if (digit != '0') {
        return std::nullopt;
      }
    }
  }
  for (; places > 0 && whole > 0 && whole < kExactInADouble; --places) whole *= 10;
  return std::min(whole, kExactInADouble);
}

// Whether NFC leaves alone a text with only such bytes: all before U+0300, Cyrillic and the common
// Han characters.
bool NeverComposes(uint8_t byte) {
  return byte < 0xcc || byte == 0xd0 || byte == 0xd1 || (byte >= 0xe4 && byte <= 0xe9);
}

// Removes the digits at the front, and gives them without their leading zeros.
std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = TakeAllDigits(text);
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

double ParseNumberOrNan(std::string_view cell) {
  if (uint64_t whole = 0; cpu::ParseDigits(cell, whole)) return static_cast<double>(whole);
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), value);
  const bool is_number = error == std::errc() && end == cell.end();
  return is_number && std::isfinite(static_cast<float>(value)) ? value : NAN;
}

std::optional<int64_t> ParseWholeFloat(std::string_view cell) {
  const bool negative = Skip(cell, '-');
  const std::string_view first = TakeAllDigits(cell);
  if (first.empty() || (first.size() > 1 && first[0] == '0')) return std::nullopt;
  // More zeros after a comma may be thousands.
  const bool has_point = Skip(cell, '.') || (cell == ",0" && Skip(cell, ','));
  const std::string_view fraction = TakeAllDigits(cell);
  if (has_point ? fraction.empty() : cell.empty()) return std::nullopt;
  int64_t places = std::ssize(first);
  if (Skip(cell, 'e') || Skip(cell, 'E')) {
    const int64_t sign = Skip(cell, '+') ? 1 : Skip(cell, '-') ? -1 : 0;
    const std::string_view exponent = TakeAllDigits(cell);
    if (sign == 0 || exponent.empty() || exponent.size() > 3) return std::nullopt;
    places += sign * *WholeOfDigits(exponent, "", std::ssize(exponent));
  }
  if (!cell.empty()) return std::nullopt;
  const std::optional<int64_t> whole = WholeOfDigits(first, fraction, places);
  return whole && negative ? -*whole : whole;
}

std::string_view Composed(std::string_view text, std::string& room) {
  // The library takes quadratic time to order a run of accents.
  constexpr size_t kLongestComposed = 4096;
  if (text.size() > kLongestComposed || std::ranges::all_of(text, NeverComposes)) return text;
  utf8proc_uint8_t* composed = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &composed, static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, void (*)(void*)> owner(composed, std::free);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  if (size < 0) return text;
  return room.assign(reinterpret_cast<const char*>(composed), static_cast<size_t>(size));
}

std::optional<uint64_t> ParseId(std::string_view cell) {
  if (uint64_t id = 0; cpu::ParseDigits(cell, id)) return id;
  const std::string_view whole_cell = cell;
  const bool negative = cell.starts_with('-');
  if (negative || cell.starts_with('+')) cell.remove_prefix(1);
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), magnitude);
  if (error != std::errc() || (negative && magnitude > uint64_t{1} << 63)) return std::nullopt;
  if (const std::string_view rest(end, cell.end()); !rest.empty()) {
    const bool zeros = rest[0] == '.' && rest.find_first_not_of('0', 1) == rest.npos;
    if (!zeros || magnitude >= uint64_t{kExactInADouble}) {
      const int64_t whole = ParseWholeFloat(whole_cell).value_or(kExactInADouble);
      return IsExactInADouble(whole) ? std::optional(static_cast<uint64_t>(whole)) : std::nullopt;
    }
  }
  return negative ? 0 - magnitude : magnitude;
}

bool IsMissing(std::string_view cell) {
  if (cell.size() > 4 || (!cell.empty() && IsDecimalDigit(cell[0]))) return false;
  return cell.empty() || IsAnyOf(cell, {"na", "n/a", "null", "none", "?", "\\n", "nan", "-nan",
                                        "nat", "#n/a", "<na>"});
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
  std::string room_of_a;
  std::string room_of_b;
  if (EqualIgnoringCase(WithoutFullStop(Composed(a, room_of_a)),
                        WithoutFullStop(Composed(b, room_of_b)))) {
    return true;
  }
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

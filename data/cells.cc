#include "data/cells.h"

#include <algorithm>
#include <charconv>
#include <cmath>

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

// The size of the UTF-8 character that the text starts with, or 0 if there is none.
size_t CharacterBytes(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  const size_t bytes = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < bytes) return 0;
  const auto continues = [](uint8_t byte) { return (byte & 0xc0) == 0x80; };
  return std::ranges::all_of(text.substr(1, bytes - 1), continues) ? bytes : 0;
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
  for (size_t at = 0, bytes = 0; at < line.size(); at += bytes) {
    const char byte = line[at];
    Require(static_cast<uint8_t>(byte) >= ' ' || byte == '\t' || byte == '\n',
            "the line holds binary data and not text: byte ", at + 1, " is ",
            Quoted{line.substr(at, 1)});
    bytes = CharacterBytes(line.substr(at));
    Require(bytes > 0, "the line is not UTF-8: byte ", at + 1, " is ", Quoted{line.substr(at, 1)},
            "; name the file's encoding, as in --encoding=windows-1252");
  }
}

}  // namespace hedgerow

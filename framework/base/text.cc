#include "framework/base/text.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numeric>

namespace hedgerow {
namespace {

constexpr size_t kMaxQuotedBytes = 300;
constexpr size_t kMaxListedNames = 12;

template <typename Float>
void AppendFloat(std::string& out, Float value) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

// The length of the printable UTF-8 character that starts `text`, or 0.
size_t PrintableLength(std::string_view text) {
  const auto byte = [&](size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return byte(0) >= 0x20 && byte(0) != 0x7f ? 1 : 0;

  const size_t length = 2 + (byte(0) >= 0xe0 ? 1 : 0) + (byte(0) >= 0xf0 ? 1 : 0);
  const bool is_control = byte(0) == 0xc2 && text.size() > 1 && byte(1) < 0xa0;
  return !is_control && simdjson::validate_utf8(text.substr(0, length)) ? length : 0;
}

// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
size_t EditDistance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  std::vector<size_t> two_above = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

void AppendTo(std::string& out, std::string_view text) { out += text; }
void AppendTo(std::string& out, double value) { AppendFloat(out, value); }
void AppendTo(std::string& out, float value) { AppendFloat(out, value); }

void AppendTo(std::string& out, Quoted quoted) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string_view rest = quoted.text;
  out += '\'';
  while (!rest.empty() && quoted.text.size() - rest.size() < kMaxQuotedBytes) {
    const size_t length = PrintableLength(rest);
    const auto byte = static_cast<unsigned char>(rest[0]);
    if (length > 0) {
      out += rest.substr(0, length);
    } else {
      out += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
    }
    rest.remove_prefix(std::max<size_t>(length, 1));
  }
  out += rest.empty() ? "'" : "...'";
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string out;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) out += separator;
    out += parts[i];
  }
  return out;
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t begin = 0; begin <= text.size();) {
    const size_t end = std::min(text.find(separator, begin), text.size());
    parts.emplace_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return parts;
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string Suggest(std::string_view name, const std::vector<std::string>& known) {
  if (known.empty()) return "";
  name = name.substr(0, kMaxQuotedBytes);
  const std::string* nearest = known.data();
  size_t least = SIZE_MAX;
  for (const std::string& candidate : known) {
    const size_t distance = EditDistance(name, candidate);
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  const bool near = 2 * least <= std::max(name.size(), nearest->size());
  if (near) return StrCat("; did you mean ", Quoted{*nearest}, "?");
  if (known.size() > kMaxListedNames) return StrCat("; the nearest known is ", Quoted{*nearest});
  std::string out = "; known: ";
  for (const std::string& candidate : known) {
    out += StrCat(&candidate == known.data() ? "" : ", ", Quoted{candidate});
  }
  return out;
}

}  // namespace hedgerow

#include "data/features/decimal_mark.h"

#include <algorithm>

#include "data/cells.h"

namespace hedgerow {
namespace {

constexpr std::string_view kUnicodeMinus = "\u2212";

// As in 1,234,567: groups of three digits after a first that does not start with 0.
bool HasGroupedDigits(std::string_view whole, std::string_view mark) {
  if (whole.starts_with('-') || whole.starts_with('+')) whole.remove_prefix(1);
  const size_t first = whole.find(mark);
  if (first > 3 || !IsDigits(whole.substr(0, first)) || whole[0] == '0') return false;
  for (whole.remove_prefix(first); !whole.empty(); whole.remove_prefix(mark.size() + 3)) {
    if (!whole.starts_with(mark) || whole.size() < mark.size() + 3) return false;
    if (!IsDigits(whole.substr(mark.size(), 3))) return false;
  }
  return true;
}

void ReplaceAll(std::string_view part, std::string_view by, std::string& text) {
  for (size_t at = text.find(part); at != text.npos; at = text.find(part, at))
    text.replace(at, part.size(), by);
}

// Takes it from either end of a number, with the space between them.
bool StripUnit(std::string_view unit, std::string& text) {
  if (text.ends_with(unit)) {
    text.erase(text.size() - unit.size());
    for (const std::string_view space : {" ", "\u00a0", "\u202f"}) {
      if (text.ends_with(space)) text.erase(text.size() - space.size());
    }
    return true;
  }
  const size_t start = text.starts_with('-') ? 1 : 0;
  if (text.compare(start, unit.size(), unit) != 0) return false;
  text.erase(start, unit.size());
  if (text[start] == ' ') text.erase(start, 1);
  return true;
}

}  // namespace

std::optional<std::string> PlainNumberText(std::string_view text, char decimal) {
  // Enough for any number that FP32 holds, and it bounds the time that replacing takes.
  constexpr size_t kLongestNumber = 512;
  if (text.size() > kLongestNumber) return std::nullopt;
  std::string plain(text);
  ReplaceAll(kUnicodeMinus, "-", plain);
  const bool is_percent = StripUnit("%", plain);
  for (const std::string_view currency : {"$", "\u20ac", "\u00a3", "\u00a5", "\u20b9"}) {
    if (!is_percent && StripUnit(currency, plain)) break;
  }
  for (const std::string_view mark :
       {decimal == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"}) {
    const size_t last = plain.rfind(mark);
    if (last == plain.npos) continue;
    const size_t end = plain.find(decimal);
    if (last > end || !HasGroupedDigits(std::string_view(plain).substr(0, end), mark))
      return std::nullopt;
    ReplaceAll(mark, "", plain);
  }
  std::ranges::replace(plain, decimal, '.');
  return is_percent ? plain + "e-2" : plain;
}

std::optional<double> ParseWithDecimal(std::string_view text, char decimal) {
  if (const std::optional<double> number = ParseWideNumber(text)) {
    if (decimal == '.' || !text.contains('.')) return number;
    // A point can group thousands only if three digits follow it.
    if (text.size() - text.find('.') != 4 || text.starts_with("0.")) return std::nullopt;
  }
  const std::optional<std::string> plain = PlainNumberText(text, decimal);
  return plain ? ParseWideNumber(*plain) : std::nullopt;
}

void DecimalVotes::Add(std::string_view text) {
  if (std::ranges::none_of(text, [](char byte) { return byte == '.' || byte == ','; })) {
    if (text != "0" && IsDigits(text)) most_digits_ = std::max(most_digits_, text.size());
    return;
  }
  const bool by_point = ParseWithDecimal(text, '.').has_value();
  const bool by_comma = ParseWithDecimal(text, ',').has_value();
  if (by_point != by_comma) ++(by_point ? points_ : commas_);
  has_ambiguous_ |= by_point && by_comma;
  has_ambiguous_comma_ |= by_point && by_comma && text.contains(',');
}

bool DecimalVotes::LooksGrouped() const {
  return !Winner() && has_ambiguous_ && !has_ambiguous_comma_ && most_digits_ >= 1 &&
         most_digits_ <= 3;
}

std::optional<char> DecimalVotes::Winner() const {
  if (points_ + commas_ == 0) return std::nullopt;
  return commas_ > points_ ? ',' : '.';
}

}  // namespace hedgerow

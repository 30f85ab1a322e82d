#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Numbers with a decimal point or comma, and which of the two a column has.
namespace hedgerow {

// The text with a decimal point, an ASCII minus and no grouping. Thousands may be grouped by the
// other mark, by a space or by an apostrophe. Nothing if the groups are not of three digits. A
// currency sign is dropped, and a percent sign becomes an exponent.
std::optional<std::string> PlainNumberText(std::string_view text, char decimal);
std::optional<double> ParseWithDecimal(std::string_view text, char decimal);

class DecimalVotes {
 public:
  // Text that is no number has no vote.
  void Add(std::string_view text);

  // The mark of most of the numbers that fit only one.
  std::optional<char> Winner() const;
  // Whether some number fits both marks, as 1.250 and 1,250 do.
  bool has_ambiguous() const { return has_ambiguous_; }
  bool has_ambiguous_comma() const { return has_ambiguous_comma_; }
  // Whether the numbers are just what points between thousands would give, as 17 and 1.250 are.
  bool LooksGrouped() const;

 private:
  int64_t points_ = 0;
  int64_t commas_ = 0;
  bool has_ambiguous_ = false;
  bool has_ambiguous_comma_ = false;
  // Of the whole numbers but 0.
  size_t most_digits_ = 0;
};

}  // namespace hedgerow

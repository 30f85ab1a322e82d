#include "jobs/text/plain_text.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace hedgerow::jobs {

std::string Grouped(int64_t number) {
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3)
    digits.insert(static_cast<size_t>(at), 1, ',');
  return digits;
}

std::string Fixed(double number, int decimals) {
  std::array<char, 400> text{};  // room for the largest double
  return {text.data(),
          std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed, decimals).ptr};
}

std::string Printable(std::string_view name) {
  const std::string quoted = StrCat(Quoted{name});
  return quoted.size() == name.size() + 2 ? std::string(name) : quoted;
}

std::string FormatColumns(const std::vector<std::vector<std::string>>& rows) {
  constexpr size_t kGap = 2;
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += row[i];
      if (i + 1 < row.size()) text.append(widths[i] - row[i].size() + kGap, ' ');
    }
    text += '\n';
  }
  return text;
}

}  // namespace hedgerow::jobs

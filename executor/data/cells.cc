#include "executor/data/cells.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "framework/error.h"

namespace hedgerow {

std::string_view CleanCell(std::string_view cell, std::string& scratch) {
  cell = Trim(cell);
  if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') return cell;
  cell = Trim(cell.substr(1, cell.size() - 2));
  if (cell.find('"') == cell.npos) return cell;
  scratch.clear();
  for (size_t i = 0; i < cell.size(); ++i) {
    scratch += cell[i];
    if (cell.substr(i).starts_with("\"\"")) ++i;
  }
  return scratch;
}

std::optional<float> ParseNumber(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  // Through a double, so that a number too small for FP32 is 0 and not out of range.
  double wide = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), wide);
  const auto value = static_cast<float>(wide);
  if (error != std::errc() || end != cell.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

bool EqualIgnoringCase(std::string_view a, std::string_view b) {
  const auto lower = [](unsigned char byte) { return std::tolower(byte); };
  return std::ranges::equal(a, b, {}, lower, lower);
}

void RequireText(std::string_view line) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\t'; };
  const auto* control = std::ranges::find_if(line, is_control);
  if (control == line.end()) return;
  const int64_t zeros = std::ranges::count(line, '\0');
  Require(zeros < 2 || std::abs(2 * zeros - std::ssize(line)) > 2,
          "the line seems to be UTF-16 text; save the file as UTF-8");
  Refuse("the line holds binary data and not text: byte ", control - line.begin() + 1, " is ",
         Quoted{{control, 1}});
}

}  // namespace hedgerow

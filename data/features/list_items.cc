#include "data/features/list_items.h"

#include <algorithm>
#include <optional>

namespace hedgerow {
namespace {

// Takes a quoted text, a number or a word of Python or JSON from the front, if there is one.
std::optional<std::string_view> TakeLiteral(std::string_view& rest) {
  if (rest.starts_with('\'') || rest.starts_with('"')) {
    size_t end = 1;
    while (end < rest.size() && rest[end] != rest[0]) end += rest[end] == '\\' ? 2 : 1;
    if (end >= rest.size()) return std::nullopt;
    const std::string_view text = rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    return TrimCell(text);
  }
  const std::string_view word = rest.substr(0, rest.find_first_of(", \n"));
  rest.remove_prefix(word.size());
  if (word == "None" || word == "null" || word == "nan") return std::string_view();
  if (ParseWideNumber(word) || ParseTruth(word).has_value()) return word;
  return std::nullopt;
}

}  // namespace

std::string_view SeparatorIn(std::string_view text) {
  size_t at = 0;
  while (at + 1 < kListSeparators.size() && !text.contains(kListSeparators[at])) ++at;
  return kListSeparators.substr(at, 1);
}

bool SplitBrackets(std::string_view text, FunctionRef<void(std::string_view item)> take) {
  if (!text.starts_with('[') || !text.ends_with(']')) return false;
  std::string_view rest = text.substr(1, text.size() - 2);
  while (true) {
    rest.remove_prefix(std::min(rest.find_first_not_of(", \n"), rest.size()));
    if (rest.empty()) return true;
    const std::optional<std::string_view> item = TakeLiteral(rest);
    if (!item) return false;
    take(*item);
  }
}

bool IsBracketedList(std::string_view text) {
  return SplitBrackets(text, [](std::string_view) {});
}

}  // namespace hedgerow

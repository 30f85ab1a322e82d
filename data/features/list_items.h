#pragma once

#include <string_view>

#include "data/cells.h"
#include "data/row.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// What people put between the items of a list, the likeliest first.
inline constexpr std::string_view kListSeparators = "|^,; ";
// The first of those that the text holds, or else any.
std::string_view SeparatorIn(std::string_view text);

// Whether the text is a list as Python, NumPy or JSON writes one: ['a', 'b'], [1 2] or [].
bool IsBracketedList(std::string_view text);
// Gives `take` the items of such a list, without their quotes. It stops and is false at other text.
bool SplitBrackets(std::string_view text, FunctionRef<void(std::string_view item)> take);

// Visits the items of a list, or the parts of a text between separators, without the spaces around
// them. An empty text has none, and a run of spaces is one separator. An empty separator stands
// for SeparatorIn.
template <typename Visit>
void ForEachItem(const Cell& cell, std::string_view separator, const Visit& visit) {
  for (const Cell::Item& item : cell.items()) visit(Cell::Item{TrimCell(item.text), item.value});
  std::string_view rest = TrimCell(cell.text());
  if (rest.empty()) return;
  if (rest.front() == '[' && IsBracketedList(rest)) {
    SplitBrackets(rest, [&](std::string_view item) { visit(Cell::Item{item}); });
    return;
  }
  if (separator.empty()) separator = SeparatorIn(rest);
  for (size_t end = rest.find(separator); end != rest.npos; end = rest.find(separator)) {
    if (end > 0 || separator != " ") visit(Cell::Item{TrimCell(rest.substr(0, end))});
    rest.remove_prefix(end + separator.size());
  }
  visit(Cell::Item{TrimCell(rest)});
}

// The same, but typed items stay as they are. It calls visit(item, its value).
template <typename Visit>
void ForEachValue(const Cell& cell, std::string_view separator, const Visit& visit) {
  const std::span<const Value> typed = cell.typed();
  for (const Value& item : typed) visit(TrimCell(item), 1.0F);
  if (!typed.empty()) return;
  ForEachItem(cell, separator,
              [&](const Cell::Item& item) { visit(Value(item.text), item.value); });
}

}  // namespace hedgerow

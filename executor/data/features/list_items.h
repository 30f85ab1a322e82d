#pragma once

#include <string_view>

#include "executor/data/cells.h"
#include "executor/data/row.h"

namespace hedgerow {

// Visits the items of a list, or the parts of a text between separators, without the spaces around
// them. An empty text has none, and a run of spaces is one separator.
template <typename Visit>
void ForEachItem(const Cell& cell, std::string_view separator, const Visit& visit) {
  for (const Cell::Item& item : cell.items()) visit(Cell::Item{TrimCell(item.text), item.value});
  std::string_view rest = TrimCell(cell.text());
  if (rest.empty()) return;
  for (size_t end = rest.find(separator); end != rest.npos; end = rest.find(separator)) {
    if (end > 0 || separator != " ") visit(Cell::Item{TrimCell(rest.substr(0, end))});
    rest.remove_prefix(end + separator.size());
  }
  visit(Cell::Item{TrimCell(rest)});
}

}  // namespace hedgerow

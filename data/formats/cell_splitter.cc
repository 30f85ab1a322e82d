#include "data/formats/cell_splitter.h"

#include <algorithm>

#include "data/cells.h"
#include "data/features/schema_check.h"

namespace hedgerow {
namespace {

// An even run of quotes leaves a cell as open or closed as it was. An odd one opens a cell only at
// its start.
bool LastQuoteCannotOpen(std::string_view record, char separator) {
  for (size_t last = record.rfind('"'); last != record.npos; last = record.rfind('"')) {
    const size_t before = record.find_last_not_of('"', last);
    if (before == record.npos) return last % 2 == 1;
    const char byte = record[before];
    if ((last - before) % 2 == 1) return byte != separator && byte != ' ' && byte != '\t';
    record = record.substr(0, before);
  }
  return true;
}

}  // namespace

size_t CellSplitter::SkipSpaces(size_t from) const {
  const auto is_space = [&](char byte) {
    return (byte == ' ' || byte == '\t') && byte != separator_;
  };
  while (from < rest_.size() && is_space(rest_[from])) ++from;
  return from;
}

std::string_view CellSplitter::TakeUpTo(size_t end, std::string_view cell) {
  done_ = end >= rest_.size();
  rest_.remove_prefix(done_ ? rest_.size() : end + 1);
  return TrimCell(cell);
}

std::string_view CellSplitter::Next() {
  has_doubled_quotes_ = false;
  const size_t open = SkipSpaces(0);
  if (open < rest_.size() && rest_[open] == '"') {
    size_t close = rest_.find('"', open + 1);
    while (close < rest_.size() - 1 && rest_[close + 1] == '"') {
      has_doubled_quotes_ = true;
      close = rest_.find('"', close + 2);
    }
    unclosed_ = close == rest_.npos;
    const size_t end = unclosed_ ? rest_.size() : SkipSpaces(close + 1);
    if (end == rest_.size() || rest_[end] == separator_) {
      return TakeUpTo(end, rest_.substr(open + 1, close - open - 1));
    }
    has_doubled_quotes_ = false;
  }
  const size_t end = rest_.find(separator_);
  return TakeUpTo(end, rest_.substr(0, end));
}

void AppendUndoubled(std::string_view cell, std::string& out) {
  for (size_t i = 0; i < cell.size(); ++i) {
    out += cell[i];
    if (cell[i] == '"') ++i;
  }
}

std::vector<std::string> SplitCells(std::string_view record, char separator) {
  std::vector<std::string> cells;
  for (CellSplitter splitter(record, separator);
       !splitter.done() && cells.size() <= kMostColumns;) {
    const std::string_view cell = splitter.Next();
    if (splitter.has_doubled_quotes()) {
      AppendUndoubled(cell, cells.emplace_back());
    } else {
      cells.emplace_back(cell);
    }
  }
  return cells;
}

size_t CountCells(std::string_view record, char separator) {
  if (record.contains('"')) return SplitCells(record, separator).size();
  return static_cast<size_t>(std::ranges::count(record, separator)) + 1;
}

bool EndsWithinQuotes(std::string_view record, char separator) {
  if (!record.contains('"') || LastQuoteCannotOpen(record, separator)) return false;
  CellSplitter splitter(record, separator);
  while (!splitter.done()) splitter.Next();
  return splitter.unclosed();
}

std::string UnquoteCell(std::string_view cell) { return SplitCells(cell, '\0').front(); }

}  // namespace hedgerow

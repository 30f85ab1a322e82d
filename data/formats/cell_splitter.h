#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hedgerow {

// Cuts a record into cells by RFC 4180, without the spaces around them. As in spreadsheets, a quote
// is plain text unless it starts a cell, and so is a cell that goes on after its closing quote.
class CellSplitter {
 public:
  CellSplitter(std::string_view record, char separator) : rest_(record), separator_(separator) {}

  bool done() const { return done_; }
  // In a quoted cell, quotes are still doubled.
  std::string_view Next();

  // These two describe the cell last taken.
  bool has_doubled_quotes() const { return has_doubled_quotes_; }
  bool unclosed() const { return unclosed_; }

 private:
  size_t SkipSpaces(size_t from) const;
  std::string_view TakeUpTo(size_t end, std::string_view cell);

  std::string_view rest_;
  char separator_;
  bool done_ = false;
  bool has_doubled_quotes_ = false;
  bool unclosed_ = false;
};

// Appends the cell with each pair of quotes as one.
void AppendUndoubled(std::string_view cell, std::string& out);

// It stops at one more cell than a table may have.
std::vector<std::string> SplitCells(std::string_view record, char separator);

size_t CountCells(std::string_view record, char separator);

// Whether the record ends within a quoted cell, so that the next line belongs to it.
bool EndsWithinQuotes(std::string_view record, char separator);

// The text of a single cell.
std::string UnquoteCell(std::string_view cell);

}  // namespace hedgerow

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/formats/format.h"
#include "data/line_reader.h"

namespace hedgerow {

// The records of delimited text: its lines, joined by a line feed where a quoted cell spans them.
class DelimitedLines {
 public:
  explicit DelimitedLines(const FileRequest& request);

  // Until this is called, a quote may follow any of the separators that the options allow.
  void SetSeparator(char separator) { separators_ = separator; }
  const std::string& separators() const { return separators_; }

  // These work as a RecordReader's do.
  std::optional<std::string_view> Take();
  bool ended() const { return lines_.ended(); }
  void Refill() { lines_.Refill(); }
  int64_t number() const { return first_line_; }
  LineReader& lines() { return lines_; }
  const LineReader& lines() const { return lines_; }

 private:
  bool LeavesQuoteOpen(std::string_view text) const;

  LineReader lines_;
  std::string separators_;
  int64_t first_line_ = 0;
  bool within_quotes_ = false;
  std::string joined_;
};

// Whether a record has nothing but spaces, quotes and these separators.
bool IsEmptyRow(std::string_view record, std::string_view separators);

// Whether the record is like `sep=;`, which spreadsheets accept as a first line.
inline bool NamesSeparator(std::string_view record) {
  return record.size() == 5 && record.starts_with("sep=");
}

// What stands before the separator that the record ends in, spaces apart. Nothing if there is none.
std::optional<std::string_view> BeforeLastSeparator(std::string_view record, char separator);

}  // namespace hedgerow

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "data/formats/format.h"
#include "data/line_reader.h"

namespace hedgerow {

// The records of delimited text: its lines, joined by a line feed where a quoted cell spans them.
// Those of the dialects in dialects.h come rewritten, with tabs for a bare separator.
class DelimitedLines {
 public:
  explicit DelimitedLines(const FileRequest& request);

  // Until one of these is called, a quote may follow any of the separators that the options allow.
  void SetLayout(char separator, size_t width);
  void SetBareSeparator(std::string_view separator);
  const std::string& separators() const { return separators_; }
  // Until then, the first line for which `find` gives a bare separator also sets that one.
  void WatchForBareSeparator(std::function<std::string_view(std::string_view line)> find) {
    find_bare_separator_ = std::move(find);
  }

  // These work as a RecordReader's do.
  std::optional<std::string_view> Take();
  LineRun TakeRun(int64_t most, FunctionRef<bool(std::string_view line)> wanted);
  bool ended() const { return lines_.ended(); }
  void Refill() { lines_.Refill(); }
  int64_t number() const { return first_line_; }
  // Whether the record last taken has several lines.
  bool is_joined() const { return is_joined_; }
  LineReader& lines() { return lines_; }
  const LineReader& lines() const { return lines_; }

 private:
  // These two take a record's first line and a later one. They give the record if it is whole.
  std::optional<std::string_view> Begin(std::string_view line);
  std::optional<std::string_view> GoOn(std::string_view line);
  bool LeavesQuoteOpen(std::string_view text) const;
  bool IsQuoteLone(std::optional<std::string_view> next) const;
  std::string_view WithPlainQuotes();

  LineReader lines_;
  std::string separators_;
  std::string_view bare_separator_;
  std::function<std::string_view(std::string_view)> find_bare_separator_;
  bool has_layout_ = false;
  // The table's number of columns. Until it is known, the cells between the last line's tabs.
  size_t width_ = 0;

  int64_t first_line_ = 0;
  bool within_quotes_ = false;
  bool is_joined_ = false;
  std::string joined_;
  std::string rewritten_;
  // A line that was taken to look ahead. It lasts until `lines_` is used again.
  std::optional<std::string_view> ahead_;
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

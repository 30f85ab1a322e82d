#include "data/formats/delimited_lines.h"

#include <algorithm>

#include "data/formats/cell_splitter.h"
#include "data/formats/separators.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"

namespace hedgerow {

DelimitedLines::DelimitedLines(const FileRequest& request)
    : lines_(OpenDataFile(request.file_system, request.file, request.access),
             request.options.encoding, limits::kDataLineBytes, request.file.meter.get()),
      separators_(AllowedSeparators(request.options)) {}

bool DelimitedLines::LeavesQuoteOpen(std::string_view text) const {
  return std::ranges::any_of(separators_,
                             [&](char separator) { return EndsWithinQuotes(text, separator); });
}

std::optional<std::string_view> DelimitedLines::Take() {
  while (const std::optional<std::string_view> line = lines_.Take()) {
    if (!within_quotes_) {
      first_line_ = lines_.number();
      if (!LeavesQuoteOpen(*line)) return line;
      joined_ = *line;
      within_quotes_ = true;
      continue;
    }
    joined_.append("\n").append(*line);
    Require(std::ssize(joined_) <= limits::kDataLineBytes, lines_.name(), ":", first_line_,
            ": a quote opens here and is not closed within the limit of ", limits::kDataLineBytes,
            " bytes");
    // This line alone, as if the quote had opened just before it.
    within_quotes_ = LeavesQuoteOpen(StrCat("\" ", *line));
    if (!within_quotes_) return joined_;
  }
  Require(!within_quotes_ || !ended(), lines_.name(), ":", first_line_,
          ": a quote opens here and is never closed; the file may be truncated");
  return std::nullopt;
}

bool IsEmptyRow(std::string_view record, std::string_view separators) {
  return std::ranges::all_of(record, [&](char byte) {
    return byte == ' ' || byte == '\t' || byte == '"' || separators.find(byte) != separators.npos;
  });
}

std::optional<std::string_view> BeforeLastSeparator(std::string_view record, char separator) {
  while (separator != ' ' && record.ends_with(' ')) record.remove_suffix(1);
  if (!record.ends_with(separator)) return std::nullopt;
  return record.substr(0, record.size() - 1);
}

}  // namespace hedgerow

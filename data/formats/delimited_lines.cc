#include "data/formats/delimited_lines.h"

#include <algorithm>

#include "data/formats/cell_splitter.h"
#include "data/formats/dialects.h"
#include "data/formats/separators.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"

namespace hedgerow {

DelimitedLines::DelimitedLines(const FileRequest& request)
    : lines_(OpenDataFile(request.file_system, request.file, request.access),
             request.options.encoding, limits::kDataLineBytes, request.file.meter.get()),
      separators_(AllowedSeparators(request.options)) {
  if (separators_ == kHiveSeparator) SetBareSeparator(kHiveSeparator);
}

void DelimitedLines::SetLayout(char separator, size_t width) {
  separators_ = separator;
  width_ = width;
  has_layout_ = true;
}

void DelimitedLines::SetBareSeparator(std::string_view separator) {
  bare_separator_ = separator;
  separators_ = '\t';
}

bool DelimitedLines::LeavesQuoteOpen(std::string_view text) const {
  return std::ranges::any_of(separators_,
                             [&](char separator) { return EndsWithinQuotes(text, separator); });
}

// Much TSV is written without quoting, and may still have a cell that starts with a quote. That
// shows in a line that is a whole row as it stands, and is followed by another or by nothing.
bool DelimitedLines::IsQuoteLone(std::optional<std::string_view> next) const {
  const size_t cells = CountBareCells(joined_, "\t");
  if (is_joined_ || cells == 1 || !separators_.contains('\t')) return false;
  if (next && (CountBareCells(*next, "\t") != cells || (cells == 2 && next->starts_with('\t'))))
    return false;
  // A row may end in one more separator.
  if (width_ > 1) return cells >= width_;
  return EndsWithinQuotes(joined_, '\t') && (!next || !next->contains('"'));
}

std::string_view DelimitedLines::WithPlainQuotes() {
  within_quotes_ = false;
  RewriteBareLine(joined_, "\t", rewritten_);
  return rewritten_;
}

std::optional<std::string_view> DelimitedLines::Begin(std::string_view line) {
  first_line_ = lines_.number();
  is_joined_ = false;
  if (!has_layout_ && bare_separator_.empty() && find_bare_separator_) {
    if (const std::string_view found = find_bare_separator_(line); !found.empty())
      SetBareSeparator(found);
  }
  if (!bare_separator_.empty()) {
    RewriteBareLine(line, bare_separator_, rewritten_);
    return rewritten_;
  }
  if (line.contains('"')) {
    if (RewriteBackslashes(line, separators_, false, rewritten_)) line = rewritten_;
    within_quotes_ = LeavesQuoteOpen(line);
  }
  if (within_quotes_) {
    joined_ = line;
    return std::nullopt;
  }
  if (!has_layout_ && !line.empty()) width_ = CountBareCells(line, "\t");
  return line;
}

std::optional<std::string_view> DelimitedLines::GoOn(std::string_view line) {
  if (!is_joined_ && !line.empty() && IsQuoteLone(line)) {
    ahead_ = line;
    return WithPlainQuotes();
  }
  if (RewriteBackslashes(line, separators_, true, rewritten_)) line = rewritten_;
  // Blank lines do not yet show whether the quote is a lone one.
  is_joined_ = is_joined_ || !line.empty();
  joined_.append("\n").append(line);
  Require(std::ssize(joined_) <= limits::kDataLineBytes, lines_.name(), ":", first_line_,
          ": a quote opens here and is not closed within the limit of ", limits::kDataLineBytes,
          " bytes");
  // This line alone, as if the quote had opened just before it.
  within_quotes_ = line.empty() || LeavesQuoteOpen(StrCat("\" ", line));
  return within_quotes_ ? std::nullopt : std::optional<std::string_view>(joined_);
}

std::optional<std::string_view> DelimitedLines::Take() {
  while (const std::optional<std::string_view> line =
             ahead_ ? std::exchange(ahead_, std::nullopt) : lines_.Take()) {
    if (const auto record = within_quotes_ ? GoOn(*line) : Begin(*line)) return record;
  }
  if (!within_quotes_ || !ended()) return std::nullopt;
  Require(IsQuoteLone(std::nullopt), lines_.name(), ":", first_line_,
          ": a quote opens here and is never closed; the file may be truncated");
  return WithPlainQuotes();
}

LineRun DelimitedLines::TakeRun(int64_t most, FunctionRef<bool(std::string_view)> wanted) {
  if (!has_layout_ || !bare_separator_.empty() || within_quotes_ || ahead_) return {};
  const LineRun run = lines_.TakeRun(most, wanted);
  if (run.ends.empty()) return run;
  first_line_ = lines_.number();
  is_joined_ = false;
  return run;
}

bool IsEmptyRow(std::string_view record, std::string_view separators) {
  return std::ranges::all_of(record, [&](char byte) {
    return byte == ' ' || byte == '\t' || byte == '"' || separators.contains(byte);
  });
}

std::optional<std::string_view> BeforeLastSeparator(std::string_view record, char separator) {
  while (separator != ' ' && record.ends_with(' ')) record.remove_suffix(1);
  if (!record.ends_with(separator)) return std::nullopt;
  return record.substr(0, record.size() - 1);
}

}  // namespace hedgerow

// The serial stage of delimited text: finding the layout, and leaving out what is no example.
#include <algorithm>
#include <deque>
#include <utility>

#include "data/formats/cell_splitter.h"
#include "data/formats/criteo.h"
#include "data/formats/delimited.h"
#include "data/formats/delimited_lines.h"
#include "data/formats/header_finder.h"
#include "data/formats/partition_columns.h"
#include "data/formats/separators.h"
#include "data/record_chunk.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

// Refuses a line that lacks the separator with which the others end. As a parser's error, that may
// be skipped.
class UnendedLineParser final : public RecordParser {
 public:
  void Split(std::string_view /*record*/, Row& /*row*/) const override {
    Refuse("the first example has one column too many and ends in a separator, but this line does ",
           "not; mend the one or the other");
  }
};

class DelimitedReader final : public RecordReader {
 public:
  explicit DelimitedReader(const FileRequest& request)
      : request_(request), text_(request), headers_(request, CountFolderColumns(request)) {
    if (!MayHaveBareSeparator(request.options)) return;
    text_.WatchForBareSeparator([this](std::string_view line) {
      return BareSeparatorOf(
          line, request_.schema,
          {headers_.usual_columns().size(), headers_.unlabelled_columns().size()});
    });
  }

  std::optional<std::string_view> Take() override {
    if (after_empty_rows_) return TakeHeld();
    while (const std::optional<std::string_view> record = text_.Take()) {
      try {
        if (current_ != nullptr ? IsExample(*record) : IsFirstExample(*record)) {
          if (empty_rows_.empty()) return AsExample(*record);
          after_empty_rows_ = record;
          break;
        }
      } catch (const InputError&) {
        RethrowWithContext(StrCat(name(), ":", number()));
      }
      if (std::ssize(titles_) > kMostTitleLines) break;
    }
    if (after_empty_rows_) return TakeHeld();
    if (!empty_rows_.empty() && ended()) {
      request_.options.Note(StrCat("Warning: ", name(), ":", empty_rows_.front(),
                                   ": the rows with ",
                                   "only empty cells at the end are taken for no examples."));
      empty_rows_.clear();
    }
    if (current_ == nullptr && !titles_.empty() &&
        (ended() || std::ssize(titles_) > kMostTitleLines)) {
      WithContext(StrCat(name(), ":", first_title_line_), [&] { RefuseFirstLine(); });
    }
    return std::nullopt;
  }

  LineRun TakeRun(int64_t most) override {
    if (ends_with_separator_ != false || !empty_rows_.empty() || after_empty_rows_ ||
        (blank_line_ > 0 && !has_noted_blank_line_) || !titles_.empty()) {
      return {};
    }
    const char separator = current_->layout().separator;
    return text_.TakeRun(most, [&](std::string_view line) {
      return !IsEmptyRow(line, {&separator, 1}) && !NamesSeparator(line) && line != header_ &&
             !headers_.MayBeHeader(line, separator);
    });
  }

  const std::shared_ptr<const RecordParser>& parser() const override {
    return is_unended_ ? unended_parser_ : parser_;
  }
  bool ended() const override { return text_.ended(); }
  bool WaitReadable(int milliseconds) override { return text_.lines().WaitReadable(milliseconds); }
  void Refill() override { text_.Refill(); }
  const std::string& name() const override { return text_.lines().name(); }
  int64_t number() const override { return empty_row_number_.value_or(text_.number()); }
  int64_t position() const override { return text_.lines().position(); }

 private:
  // The empty rows that were held back, and then the example that followed them.
  std::string_view TakeHeld() {
    if (empty_rows_.empty()) {
      empty_row_number_.reset();
      return WithContext(StrCat(name(), ":", number()),
                         [&] { return AsExample(*std::exchange(after_empty_rows_, {})); });
    }
    empty_row_number_ = empty_rows_.front();
    empty_rows_.pop_front();
    is_unended_ = false;
    return empty_row_.assign(current_->layout().columns.size() - 1, current_->layout().separator);
  }

  // Some programs end each row with a separator. The first sound example under a header tells.
  std::string_view AsExample(std::string_view record) {
    const DelimitedLayout& layout = current_->layout();
    if (text_.is_joined()) RequireNoSwallowedRows(record);
    if (blank_line_ > 0 && !has_noted_blank_line_) NoteBlankLine();
    is_unended_ = false;
    if (ends_with_separator_ == false) return record;
    const std::optional<std::string_view> before = BeforeLastSeparator(record, layout.separator);
    if (!ends_with_separator_) {
      const size_t cells = CountCells(record, layout.separator);
      if (cells == layout.columns.size()) ends_with_separator_ = false;
      if (cells != layout.columns.size() + 1 || !before) return record;
      ends_with_separator_ = true;
    }
    is_unended_ = !before;
    return before.value_or(record);
  }

  // A file that is written without quoting may still have cells that start or end with a quote.
  void RequireNoSwallowedRows(std::string_view record) const {
    const DelimitedLayout& layout = current_->layout();
    // Prose may well have a comma or two on each line.
    if (layout.columns.size() < (layout.separator == '\t' ? 2 : 4)) return;
    const auto is_row = [&](const std::string& line) {
      return line.empty() ||
             std::ranges::count(line, layout.separator) + 1 == std::ssize(layout.columns);
    };
    Require(!std::ranges::all_of(Split(record, '\n'), is_row),
            "a quote makes one example of the lines up to ", text_.lines().number(),
            ", though each looks like one of its own; if the quote is part of its cell, double it ",
            "and put the cell in quotes");
  }

  void NoteBlankLine() {
    has_noted_blank_line_ = true;
    request_.options.Note(
        StrCat("Warning: ", name(), ":", blank_line_, ": blank lines are no ",
               "examples; in a file of one column, write an empty cell as \"\"."));
  }

  bool IsExample(std::string_view record) {
    const char separator = current_->layout().separator;
    if (IsEmptyRow(record, {&separator, 1})) return IsExampleThoughEmpty(record, separator);
    // Titles and headers occur again where files were joined.
    if (NamesSeparator(record) || (!titles_.empty() && IsTitleAgain(record))) return false;
    if (record == header_) {
      ends_with_separator_.reset();
      return false;
    }
    if (!headers_.MayBeHeader(record, separator)) return true;
    std::optional<DelimitedLayout> layout = headers_.LayoutUnder(record, {&separator, 1});
    if (!layout || !IsMostlyNames(layout->columns) || !HasAllColumns(*layout)) return true;
    UseHeader(record, std::move(*layout));
    return false;
  }

  // The same line as above the table, or one that starts with the same word and could be a title.
  bool IsTitleAgain(std::string_view record) const {
    if (std::ranges::contains(titles_, record)) return true;
    const DelimitedLayout& layout = current_->layout();
    const auto starts_alike = [&](std::string_view title) {
      const size_t end = std::min(title.find(' '), title.find(layout.separator));
      return end > 0 && end < title.size() && record.starts_with(title.substr(0, end + 1));
    };
    if (std::ranges::none_of(titles_, starts_alike) ||
        !MayBeTitle(SplitCells(record, layout.separator), layout.columns.size()) ||
        HasLabels(record, layout)) {
      return false;
    }
    NoteTitle(number(), record, "");
    return true;
  }

  void NoteTitle(int64_t line, std::string_view title, const std::string& more) const {
    request_.options.Note(StrCat(name(), ":", line, ": skipped the title ", Quoted{title}, more));
  }

  // Spreadsheets write an empty row as separators, and pandas writes a row of nulls so. In a file
  // without labels it may be the latter, and then needs its prediction. Under a header it is held
  // back until an example follows, as spreadsheets leave many at the end.
  bool IsExampleThoughEmpty(std::string_view record, char separator) {
    const std::vector<std::string>& columns = current_->layout().columns;
    if (columns.size() == 1) {
      const bool is_cell = record.contains('"');
      if (!is_cell && blank_line_ == 0) blank_line_ = number();
      return is_cell;
    }
    if (!lacks_labels_ || CountCells(record, separator) != columns.size()) return false;
    if (!header_.empty()) empty_rows_.push_back(number());
    return header_.empty();
  }

  // An example may hold a column's name here and there.
  bool IsMostlyNames(const std::vector<std::string>& cells) const {
    ColumnIndex names;
    for (const std::string& name : current_->layout().columns) names.Add(name, false);
    const auto is_name = [&](const std::string& cell) {
      return names.Find(cell) != ColumnIndex::kNone;
    };
    return std::ranges::count_if(cells, is_name) * 2 > std::ssize(cells);
  }

  bool HasAllColumns(const DelimitedLayout& layout) const {
    // While a file is sampled, no source is required, and a header has all the usual columns.
    bool sampling = true;
    for (int i = 0; i < request_.sources.size(); ++i) sampling &= !request_.sources.required(i);
    ColumnIndex usual;
    for (const std::string& name : headers_.usual_columns()) {
      if (sampling && !name.empty()) usual.Add(name, true);
    }
    try {
      (sampling ? usual : request_.sources).Match(layout.columns);
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  bool IsFirstExample(std::string_view record) {
    if (NamesSeparator(record)) return false;
    DelimitedLayout plain = LayoutWithoutHeader(record);
    const std::vector<std::string> cells = SplitCells(record, plain.separator);
    const bool fits = cells.size() == plain.columns.size();
    const bool is_unlabelled = headers_.LacksLabels(plain.columns);
    const bool wants_header = request_.options.header.value_or(request_.schema.header());
    if (IsEmptyRow(record, text_.separators()) &&
        (!fits || wants_header || (cells.size() == 1 ? !record.contains('"') : !is_unlabelled))) {
      return false;
    }
    // A title of one word may happen to be a column's name.
    std::optional<DelimitedLayout> named = headers_.LayoutUnder(record, text_.separators());
    if (named && (named->columns.size() > 1 || HasAllColumns(*named))) {
      UseHeader(record, std::move(*named));
      return false;
    }
    // An example may have as few cells filled as a title.
    const bool may_be_title = MayBeTitle(cells, plain.columns.size()) &&
                              !(is_unlabelled && fits ? !wants_header : HasLabels(record, plain));
    if (wants_header && !may_be_title && fits && TakesAsUnnamed(record, plain))
      return header_.empty();
    if (may_be_title || wants_header) {
      if (titles_.empty()) first_title_line_ = number();
      titles_.emplace_back(record);
      return false;
    }
    Use(std::move(plain));
    return true;
  }

  // A header is wanted, and this line has the usual number of cells but too few known names.
  bool TakesAsUnnamed(std::string_view record, const DelimitedLayout& plain) {
    if (request_.options.header == true && !request_.schema.header()) {
      UseHeader(record, plain);
      return true;
    }
    if (request_.options.header || !HasLabels(record, plain) ||
        plain.columns.size() < headers_.usual_columns().size()) {
      return false;
    }
    request_.options.Note(StrCat(name(), " has no header, so its columns are taken to be in the ",
                                 "order of the training file's."));
    Use(plain);
    return true;
  }

  bool HasLabels(std::string_view record, const DelimitedLayout& layout) const {
    const Features* features = request_.features;
    if (features == nullptr || !features->has_labels()) return false;
    try {
      RecordChunk padded;
      Row row(request_.sources);
      DelimitedParser(request_, layout).Split(padded.Hold(record), row);
      return features->KnowsLabels(row);
    } catch (const InputError&) {
      return false;
    }
  }

  // No layout was found, so the lines were no titles after all.
  [[noreturn]] void RefuseFirstLine() const {
    const std::string& line = titles_.front();
    RequireText(line);
    const DelimitedLayout plain = LayoutWithoutHeader(line);
    if (request_.options.header.value_or(request_.schema.header())) {
      WithContext(
          "the file has no header that names the model's columns (give --header=no if they are "
          "in the order of the training file's)",
          [&] { request_.sources.Match(SplitCells(line, plain.separator)); });
    }
    Row row(request_.sources);
    DelimitedParser(request_, plain).Split(RecordChunk().Hold(line), row);
    Refuse("the line ", Quoted{line}, " is neither a header nor an example");
  }

  DelimitedLayout LayoutWithoutHeader(std::string_view record) const {
    const std::vector<std::string>& usual = headers_.usual_columns();
    const std::vector<std::string>& unlabelled = headers_.unlabelled_columns();
    const char separator = ChooseSeparator(record, text_.separators(), request_.schema,
                                           {usual.size()}, unlabelled.size());
    if (unlabelled.size() < usual.size() && CountCells(record, separator) == unlabelled.size()) {
      return {separator, unlabelled, "the file's first example has"};
    }
    const std::vector<std::string>& all = headers_.all_columns();
    if (all.size() > usual.size() && CountCells(record, separator) == all.size() &&
        !BeforeLastSeparator(record, separator)) {
      return {separator, all, "the file's first example has"};
    }
    const bool is_criteo = request_.schema.format() == criteo::kFormat;
    return {separator, usual, is_criteo ? "a Criteo log has" : "the table has"};
  }

  void UseHeader(std::string_view record, DelimitedLayout layout) {
    header_ = record;
    ends_with_separator_.reset();
    headers_.Remember(SplitCells(record, layout.separator).front());
    if (current_ == nullptr || current_->layout().columns != layout.columns) Use(std::move(layout));
  }

  void Use(DelimitedLayout layout) {
    if (current_ == nullptr) CheckTitles(layout);
    text_.SetLayout(layout.separator, layout.columns.size());
    lacks_labels_ = headers_.LacksLabels(layout.columns);
    if (request_.file.sets_columns && request_.training) WarnOfNewColumn(layout);
    const auto parser = std::make_shared<DelimitedParser>(request_, std::move(layout));
    current_ = parser.get();
    parser_ = parser;
  }

  void WarnOfNewColumn(const DelimitedLayout& layout) const {
    if (request_.features != nullptr && request_.features->takes_others()) return;
    const auto found = std::ranges::find_if(layout.columns, [&](const std::string& column) {
      return !column.empty() && request_.sources.Find(column) == ColumnIndex::kNone &&
             !std::ranges::contains(headers_.all_columns(), column);
    });
    if (found == layout.columns.end()) return;
    request_.options.Note(StrCat("Warning: ", name(), ": the column ", Quoted{*found},
                                 " is left out, as the first file lacks it."));
  }

  // Examples above a header must not be lost for titles.
  void CheckTitles(const DelimitedLayout& layout) {
    if (titles_.empty()) return;
    const auto is_like_an_example = [&](const std::string& title) {
      const std::vector<std::string> cells = SplitCells(title, layout.separator);
      return cells.size() == layout.columns.size() && cells.size() > 2 &&
             !MayBeTitle(cells, cells.size());
    };
    Require(std::ranges::count_if(titles_, is_like_an_example) < 2,
            "there seem to be examples above this header, from line ", first_title_line_);
    NoteTitle(first_title_line_, titles_.front(),
              titles_.size() > 1 ? StrCat(" and ", titles_.size() - 1, " more") : "");
  }

  FileRequest request_;
  DelimitedLines text_;
  HeaderFinder headers_;
  std::shared_ptr<const RecordParser> parser_;
  const DelimitedParser* current_ = nullptr;
  // The latest, as the file has it.
  std::string header_;
  std::optional<bool> ends_with_separator_;
  std::shared_ptr<const RecordParser> unended_parser_ = std::make_shared<UnendedLineParser>();
  // Of the record last taken.
  bool is_unended_ = false;
  // The numbers of the rows that are held back, and of the one last taken.
  std::deque<int64_t> empty_rows_;
  std::optional<int64_t> empty_row_number_;
  std::string empty_row_;
  std::optional<std::string_view> after_empty_rows_;
  bool lacks_labels_ = false;
  // The first in a file of one column, where it may have been meant as a cell.
  int64_t blank_line_ = 0;
  bool has_noted_blank_line_ = false;
  std::vector<std::string> titles_;
  int64_t first_title_line_ = 0;
};

}  // namespace

std::unique_ptr<RecordReader> OpenDelimited(const FileRequest& request) {
  return std::make_unique<DelimitedReader>(request);
}

}  // namespace hedgerow

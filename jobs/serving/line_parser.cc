#include "jobs/serving/line_parser.h"

#include <algorithm>

#include "data/cells.h"
#include "data/formats/cell_splitter.h"
#include "data/formats/delimited_lines.h"
#include "data/formats/header_finder.h"
#include "data/formats/jsonl_parser.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "proto/schema.pb.h"

namespace hedgerow::serve {
namespace {

size_t CountCells(std::string_view line, char separator) {
  if (line.find('"') != line.npos) return SplitCells(line, separator).size();
  return static_cast<size_t>(std::ranges::count(line, separator)) + 1;
}

bool IsJsonObject(std::string_view line) {
  line = TrimCell(line);
  return line.starts_with('{') && line.ends_with('}') &&
         TrimCell(line.substr(1)).find_first_of("\"}") == 0;
}

// A line feed may stand only between quotes.
void RequireOneRecord(std::string_view line, char separator) {
  const size_t end = line.find('\n');
  Require(end == line.npos || EndsWithinQuotes(line.substr(0, end), separator),
          "it has several lines; send each as a row of its own");
}

// Any column may be left out, but an object with none but unknown ones is for another model.
void RequireAKnownColumn(const Row& row, const Sources& sources) {
  if (row.others().empty()) return;
  for (int source = 0; source < sources.size(); ++source) {
    if (row[source].form() != Cell::Form::kAbsent) return;
  }
  Refuse("it has ", Quoted{row.others().front().name}, ", but no column that the model reads");
}

}  // namespace

LineParser::LineParser(const proto::DataSchema& schema, const Features& features,
                       const FileOptions& options)
    : features_(&features) {
  const DataFormat& format = FormatNamed(schema.format());
  // A format makes its parser as it opens a file, and an empty one tells it nothing.
  const DataFile no_lines{"/dev/null", 0};
  const FileRequest request{LocalFileSystem(), no_lines,      schema,   features.sources(),
                            options,           Access::kRead, &features};
  if (format.family == DataFormat::Family::kTable) {
    json_ = MakeJsonParser(features.sources(), {});
    if (format.name != "jsonl") AddDialects(request);
  } else if (format.family != DataFormat::Family::kImages) {
    slots_ = format.open(request)->parser();
  }
}

void LineParser::AddDialects(const FileRequest& request) {
  const HeaderFinder names(request);
  const auto parser = [&](char separator, const std::vector<std::string>& columns) {
    return std::make_shared<DelimitedParser>(
        request, DelimitedLayout{separator, columns, "the model's table has"});
  };
  std::string separators(kUsualSeparators);
  // Of two that fit a line equally, the first is taken.
  if (request.schema.format() == "csv") std::swap(separators[0], separators[separators.find(',')]);
  if (request.schema.file_separator().size() == 1)
    separators.insert(0, request.schema.file_separator());
  if (request.options.separator) separators = *request.options.separator;
  for (const char separator : separators) {
    Dialect& dialect = dialects_.emplace_back(
        Dialect{separator, parser(separator, names.usual_columns()), nullptr});
    if (names.unlabelled_columns().size() < names.usual_columns().size())
      dialect.unlabelled = parser(separator, names.unlabelled_columns());
  }
}

// May take a separator from the end of the line, where some programs write one.
const RecordParser& LineParser::ChooseDelimited(std::string_view& line) const {
  const Dialect* best = &dialects_.front();
  size_t most_cells = 0;
  const auto fits = [](const std::shared_ptr<const DelimitedParser>& parser, size_t cells) {
    return parser && parser->layout().columns.size() == cells;
  };
  for (const Dialect& dialect : dialects_) {
    const size_t cells = CountCells(line, dialect.separator);
    // A line of one cell does not show the separator.
    const bool shows = cells > 1 && (fits(dialect.usual, cells) || fits(dialect.unlabelled, cells));
    if (shows || cells > most_cells) std::tie(best, most_cells) = std::pair(&dialect, cells);
    if (shows) break;
  }
  RequireOneRecord(line, best->separator);
  if (fits(best->unlabelled, most_cells)) return *best->unlabelled;
  if (fits(best->usual, most_cells - 1))
    line = BeforeLastSeparator(line, best->separator).value_or(line);
  return *best->usual;
}

void LineParser::Parse(std::string_view line, BatchBuilder& builder) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  Require(!line.empty(), "it is empty");
  Require(std::ssize(line) <= limits::kDataLineBytes, "it has ", line.size(),
          " bytes, past the limit of ", limits::kDataLineBytes);
  const RecordParser* parser = json_.get();
  if (slots_) {
    Require(line.find('\n') == line.npos, "it has several lines; send each as a row of its own");
    parser = slots_.get();
  } else if (!dialects_.empty() && !IsJsonObject(line)) {
    parser = &ChooseDelimited(line);
  }
  if (parser == nullptr)
    Refuse("the model reads images, which have no lines; send the input 'image'");
  parser->Parse(padded_.Hold(line), builder);
  if (parser == json_.get() && !features_->takes_others())
    RequireAKnownColumn(builder.row(), features_->sources());
}

}  // namespace hedgerow::serve

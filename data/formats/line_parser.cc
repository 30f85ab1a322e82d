#include "data/formats/line_parser.h"

#include <algorithm>

#include "data/cells.h"
#include "data/formats/cell_splitter.h"
#include "data/formats/delimited_lines.h"
#include "data/formats/dialects.h"
#include "data/formats/header_finder.h"
#include "data/formats/jsonl_parser.h"
#include "data/formats/separators.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "proto/schema.pb.h"

namespace hedgerow {
namespace {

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
void RequireAKnownColumn(const Row& row, const ColumnIndex& sources) {
  if (row.others().empty()) return;
  for (int source = 0; source < sources.size(); ++source) {
    if (row[source].form() != Cell::Form::kAbsent) return;
  }
  Refuse("it has ", Quoted{row.others().front().name}, ", but no column that the model reads");
}

}  // namespace

LineParser::LineParser(const proto::DataSchema& schema, const Features& features,
                       const FileOptions& options)
    : schema_(&schema), features_(&features), joiner_(options, features.sources(), &features) {
  const DataFormat& format = FormatNamed(schema.format());
  const ReadRequest request{schema, joiner_.sources(), options, Access::kRead, &features};
  if (format.line_parser != nullptr) {
    slots_ = format.line_parser(request);
  } else if (format.family == DataFormat::Family::kTable) {
    json_ = MakeJsonParser(joiner_.sources(), {});
    if (format.name != "jsonl") AddDialects(request);
  }
}

void LineParser::AddDialects(const ReadRequest& request) {
  separators_ = AllowedSeparators({.separator = request.options.separator});
  if (!request.options.separator) separators_ += schema_->file_separator();
  for (const std::string_view bare : kBareSeparators) {
    if (!separators_.ends_with(bare)) continue;
    bare_separator_ = bare;
    separators_ = kUsualSeparators;
  }
  const HeaderFinder names(request);
  for (const char separator : separators_) {
    const auto parser = [&](const std::vector<std::string>& columns) {
      return std::make_unique<DelimitedParser>(
          request, DelimitedLayout{separator, columns, "the model's table has"});
    };
    dialects_.push_back({parser(names.usual_columns()), parser(names.unlabelled_columns())});
  }
}

// It may rewrite the line by the standard, and remove a separator from its end, where some programs
// write one.
const RecordParser& LineParser::ChooseDelimited(std::string_view& line) {
  const size_t usual = dialects_.front().usual->layout().columns.size();
  const size_t unlabelled = dialects_.front().unlabelled->layout().columns.size();
  const bool is_bare = !bare_separator_.empty() && line.contains(bare_separator_);
  if (is_bare) RewriteBareLine(line, bare_separator_, rewritten_);
  if (is_bare || RewriteBackslashes(line, separators_, false, rewritten_)) line = rewritten_;
  const char separator =
      is_bare ? '\t' : ChooseSeparator(line, separators_, *schema_, {usual, unlabelled});
  RequireOneRecord(line, separator);
  const Dialect& dialect = dialects_[separators_.find(separator)];
  const size_t cells = CountCells(line, separator);
  if (cells == unlabelled) return *dialect.unlabelled;
  if (cells == usual + 1) line = BeforeLastSeparator(line, separator).value_or(line);
  return *dialect.usual;
}

void LineParser::Parse(std::string_view line, BatchBuilder& builder) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  Require(!line.empty(), "it is empty");
  Require(std::ssize(line) <= limits::kDataLineBytes, "it has ", line.size(),
          " bytes, past the limit of ", limits::kDataLineBytes);
  const RecordParser* parser = json_.get();
  if (slots_) {
    Require(!line.contains('\n'), "it has several lines; send each as a row of its own");
    parser = slots_.get();
  } else if (!dialects_.empty() && !IsJsonObject(line)) {
    parser = &ChooseDelimited(line);
  }
  if (parser == nullptr) {
    Require(FormatNamed(schema_->format()).family != DataFormat::Family::kImages,
            "the model reads images, which have no lines; send the input 'image'");
    Refuse("the format ", Quoted{schema_->format()}, " has no lines; send the columns as inputs");
  }
  joiner_.Parse(*parser, padded_.Hold(line), builder);
  if (parser == json_.get() && !features_->takes_others())
    RequireAKnownColumn(builder.row(), features_->sources());
}

}  // namespace hedgerow

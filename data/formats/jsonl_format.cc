// JSON Lines: one object on each line.

#include <algorithm>
#include <atomic>
#include <set>

#include "data/cells.h"
#include "data/formats/delimited.h"
#include "data/formats/format.h"
#include "data/formats/forwarding_reader.h"
#include "data/formats/jsonl_parser.h"
#include "data/record_chunk.h"
#include "data/row.h"
#include "framework/base/error.h"
#include "proto/schema.pb.h"

namespace hedgerow {
namespace {

constexpr std::string_view kArrayRemedy = "jq -c '.[]' FILE puts its objects on a line each";
constexpr std::string_view kPandasRemedy =
    "in pandas, save it with to_json(path, orient=\"records\", lines=True)";

void RequireObjectOnLine(std::string_view line) {
  Require(!line.starts_with('['), "the file is a JSON array, and not an object on each line; ",
          kArrayRemedy, ", or ", kPandasRemedy);
  Require(!line.starts_with('{') ||
              !(line.ends_with('{') || line.ends_with('[') || line.ends_with(',')),
          "the object goes on past its line, as in pretty-printed JSON; jq -c . FILE puts each ",
          "object on one line");
}

// Warns of the first name, and of no later one.
std::function<void(std::string_view)> NoteOnce(const FileOptions& options,
                                               std::string_view remark) {
  return [&options, remark, noted = std::make_shared<std::atomic<bool>>()](std::string_view name) {
    if (noted->load(std::memory_order_relaxed) || noted->exchange(true)) return;
    options.Note(
        StrCat("Warning: the key ", Quoted{name}, " ", remark, "; all such keys are left out."));
  };
}

[[noreturn]] void RefuseLateKey(std::string_view name) {
  Refuse("the key ", Quoted{name}, " was not on the first lines, which set the model's columns; ",
         "name it in --categorical, --dense or --list to read it, or in --ignore to leave it out");
}

JsonListeners JsonListenersFor(const FileRequest& request) {
  if (!request.training) return {};
  for (const auto& column : request.schema.column()) {
    if (column.source() == kOtherSources) return {};
  }
  JsonListeners listeners = {
      .other = NoteOnce(request.options, "is not among the model's columns"),
      .unreadable = NoteOnce(request.options, "holds an array of objects or arrays")};
  if (request.file.sets_columns) listeners.other = RefuseLateKey;
  return listeners;
}

// A bad line is refused or skipped in its turn.
bool SplitIfGood(const RecordParser& parser, std::string_view line, Row& row) {
  row.Clear();
  try {
    parser.Split(line, row);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// Finds the required sources that no line of a file has. It parses lines only until it has met them
// all, which is mostly on the first.
class AbsentKeys {
 public:
  explicit AbsentKeys(const ColumnIndex& sources)
      : sources_(&sources), parser_(MakeJsonParser(sources, {})), row_(sources) {
    for (int source = 0; source < sources.size(); ++source) {
      if (sources.required_of_file(source)) absent_.push_back(source);
    }
  }

  void See(std::string_view line) {
    if (absent_.empty()) return;
    if (!SplitIfGood(*parser_, padded_.Hold(line), row_)) return;
    std::erase_if(absent_, [&](int source) { return RowHas(source); });
    if (!has_line_) {
      for (const Row::Other& other : row_.others()) spare_.emplace_back(other.name);
    }
    has_line_ = true;
  }

  // Empty if there are none.
  std::string Complaint() const {
    if (absent_.empty() || !has_line_) return {};
    const std::string& name = sources_->name(absent_.front());
    return StrCat("the column ", Quoted{name}, " is missing",
                  absent_.size() > 1 ? StrCat(", with ", absent_.size() - 1, " more") : "",
                  ": no line has that key, even as null",
                  spare_.empty() ? "" : Suggest(name, spare_));
  }

 private:
  // A null object stands for all of its members.
  bool RowHas(int source) const {
    if (row_[source].form() != Cell::Form::kAbsent) return true;
    const std::string_view name = sources_->name(source);
    for (size_t dot = name.find('.'); dot != std::string_view::npos;
         dot = name.find('.', dot + 1)) {
      if (IsNull(name.substr(0, dot))) return true;
    }
    return false;
  }

  bool IsNull(std::string_view name) const {
    const auto other = std::ranges::find(row_.others(), name, &Row::Other::name);
    const int source = sources_->Find(name);
    if (source == ColumnIndex::kNone && other == row_.others().end()) return false;
    const Cell& cell = source == ColumnIndex::kNone ? other->cell : row_[source];
    return cell.form() == Cell::Form::kText && cell.text().empty();
  }

  const ColumnIndex* sources_;
  std::shared_ptr<const RecordParser> parser_;
  Row row_;
  RecordChunk padded_;
  std::vector<int> absent_;
  // The first line's keys that are no source's.
  std::vector<std::string> spare_;
  bool has_line_ = false;
};

class JsonLinesReader final : public ForwardingReader {
 public:
  explicit JsonLinesReader(const FileRequest& request)
      : ForwardingReader(
            OpenLines(request, MakeJsonParser(request.sources, JsonListenersFor(request)))),
        options_(&request.options),
        training_(request.training) {
    if (request.features != nullptr) absent_keys_.emplace(request.sources);
  }

  std::optional<std::string_view> Take() override {
    const std::optional<std::string_view> line = has_line_ ? ForwardingReader::Take() : TakeFirst();
    if (line && absent_keys_) absent_keys_->See(*line);
    if (!line && absent_keys_ && ended()) ReportAbsentKeys();
    return line;
  }

 private:
  // A wrong layout is the whole file's fault, and so is no bad line that may be skipped.
  std::optional<std::string_view> TakeFirst() {
    std::optional<std::string_view> line;
    try {
      line = ForwardingReader::Take();
    } catch (const InputError& too_long) {
      Refuse(too_long.what(), "; if the file is one JSON array, ", kArrayRemedy, "; ",
             kPandasRemedy);
    }
    if (!line) return line;
    has_line_ = true;
    WithContext(StrCat(name(), ":", number()), [&] { RequireObjectOnLine(Trim(*line)); });
    return line;
  }

  // One of many training files may well lack a rare key.
  void ReportAbsentKeys() {
    const std::string complaint = absent_keys_->Complaint();
    absent_keys_.reset();
    if (complaint.empty()) return;
    Require(training_, name(), ": ", complaint);
    options_->Note(StrCat("Warning: ", name(), ": ", complaint));
  }

  const FileOptions* options_;
  bool training_;
  std::optional<AbsentKeys> absent_keys_;
  bool has_line_ = false;
};

// As pandas lays out a table by default, and with the `orient` index, split or table.
bool StartsLikeDataFrame(std::string_view line) {
  if (line.starts_with(R"({"columns":[)") || line.starts_with(R"({"schema":{"fields")")) {
    return true;
  }
  const std::vector<std::string> parts = Split(line.substr(0, 1024), '"');
  return parts.size() > 3 && parts[2] == ":{" && (IsDigits(parts[1]) || IsDigits(parts[3]));
}

// Refuses a whole table in one object, which would be read as one example with a column for each
// cell.
void RequireNoDataFrame(const FileRequest& request) {
  JsonLinesReader reader(request);
  const std::optional<std::string_view> first = ReadRecord(reader);
  if (!first || !StartsLikeDataFrame(*first) || ReadRecord(reader)) return;
  Refuse(reader.name(), ": the file is one JSON object that holds a whole table, and not an ",
         "object on each line; ", kPandasRemedy);
}

bool HasJsonMagic(std::string_view bytes) {
  return bytes.starts_with("{\"") || bytes.starts_with("[{");
}

// Also JSON under a comment or laid out wrongly, which then gets a message of its own.
bool HasJsonLines(const std::vector<std::string>& lines) {
  const auto first = std::ranges::find_if_not(lines, IsCommentLine);
  if (first == lines.end()) return false;
  const std::string_view line = Trim(*first);
  if (!line.starts_with('{') && !line.starts_with('[')) return false;
  const std::string_view rest = Trim(line.substr(1));
  const std::string_view next = line.front() == '{' ? "\"'}" : "{[]";
  return rest.empty() || next.contains(rest.front());
}

std::unique_ptr<RecordReader> OpenJsonLines(const FileRequest& request) {
  return std::make_unique<JsonLinesReader>(request);
}

// A sample shows no key that cannot be read, and the user may still name one, such as to ignore it.
void DescribeJsonLines(const FileRequest& request, const std::vector<std::string>& expected,
                       proto::DataSchema& schema) {
  RequireNoDataFrame(request);
  if (expected.empty()) return;
  std::set<std::string> unreadable;
  const auto parser = MakeJsonParser(request.sources, {.unreadable = [&](std::string_view name) {
                                       if (std::ranges::contains(expected, name))
                                         unreadable.emplace(name);
                                     }});
  JsonLinesReader reader(request);
  Row row(request.sources);
  RecordChunk padded;
  constexpr int kLines = 1000;
  constexpr int64_t kBytes = 8 << 20;
  for (int64_t lines = 0, bytes = 0; lines < kLines && bytes < kBytes; ++lines) {
    const std::optional<std::string_view> line = ReadRecord(reader);
    if (!line) break;
    bytes += std::ssize(*line);
    SplitIfGood(*parser, padded.Hold(*line), row);
  }
  for (const std::string& name : unreadable) {
    proto::DataSchema::Column& entry = *schema.add_column();
    entry.set_name(name);
    entry.set_role(proto::DataSchema::Column::IGNORE);
  }
}

HEDGEROW_REGISTER_FORMAT("jsonl", {.family = DataFormat::Family::kTable,
                                   .has_magic = HasJsonMagic,
                                   .has_lines = HasJsonLines,
                                   .priority = 2,
                                   .open = OpenJsonLines,
                                   .describe = DescribeJsonLines});

}  // namespace
}  // namespace hedgerow

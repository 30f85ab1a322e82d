// Parquet. The helper program hedgerow-parquet reads the files, since Arrow's libraries can clash
// with ours.

#include <algorithm>

#include "data/features/features.h"
#include "data/formats/format.h"
#include "data/formats/helper_process.h"
#include "data/formats/parquet_stream.h"
#include "data/formats/parquet_wire.h"
#include "framework/base/error.h"
#include "proto/schema.pb.h"

namespace hedgerow {
namespace {

// A Parquet file starts and ends with one of these.
constexpr std::string_view kPlainParquet = "PAR1";
constexpr std::string_view kEncryptedParquet = "PARE";
constexpr int64_t kMarkBytes = 4;

bool HasParquetMark(std::string_view bytes) {
  return bytes.starts_with(kPlainParquet) || bytes.starts_with(kEncryptedParquet);
}

void RequireWholeParquet(const FileRequest& request) {
  const std::string& path = request.file.path;
  Require(request.file.size.has_value(), path == kStandardInputPath ? "standard input" : path,
          ": Parquet cannot be read from a pipe, as its index is at its end; name the file itself");
  const std::unique_ptr<ReadableFile> file = request.file_system.Open(path);
  const int64_t size = file->Size().value_or(0);
  Require(size > 0, path, " holds no examples");
  std::string mark(static_cast<size_t>(std::min(size, kMarkBytes)), 0);
  file->ReadAt(0, mark);
  Require(HasParquetMark(mark), path, " does not start as a Parquet file does; if it is one that ",
          "was compressed as a whole, decompress it first");
  file->ReadAt(size - kMarkBytes, mark);
  Require(mark != kEncryptedParquet, path, ": the Parquet file is encrypted");
  Require(mark == kPlainParquet && size > kMarkBytes, path,
          ": the Parquet file has no index at its end; it is truncated, or still being written");
}

std::unique_ptr<ReadableFile> StartParquetHelper(const std::string& path,
                                                 const std::optional<std::string>& choice) {
  const std::optional<std::string> program = FindHelper(parquet_wire::kProgram);
  if (!program) {
    throw Error(StrCat(path, ": Parquet needs the helper program ", parquet_wire::kProgram,
                       ", which this Hedgerow lacks; tools/build.sh builds it, without --cpu"));
  }
  std::vector<std::string> command = {*program, std::string(parquet_wire::kVersion)};
  if (choice) command.push_back(*choice);
  return StartHelper(std::move(command), path);
}

ParquetContents ParquetContentsOf(const FileRequest& request) {
  RequireWholeParquet(request);
  return ReadParquetContents(StartParquetHelper(request.file.path, std::nullopt));
}

std::string WhyUnreadable(const std::string& path, const ParquetColumn& column) {
  return StrCat(path, ": column ", Quoted{column.name}, " has the type ",
                Quoted{column.unreadable_type}, ", which cannot be read");
}

// The columns that a schema ignores are sources too.
bool IsIgnored(const FileRequest& request, int source) {
  if (request.features == nullptr || request.sources.required(source)) return false;
  const std::vector<int>& head = request.features->head_sources();
  return std::ranges::find(head, source) == head.end();
}

bool HasParquetMagic(std::string_view bytes) {
  // A header of text, such as PARENT_ID, has no control byte next.
  const auto is_binary = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); };
  return HasParquetMark(bytes) && std::ranges::any_of(bytes.substr(kMarkBytes, 4), is_binary);
}

std::unique_ptr<RecordReader> OpenParquet(const FileRequest& request) {
  const std::string& path = request.file.path;
  const ParquetContents contents = ParquetContentsOf(request);
  const std::vector<int> sources =
      WithContext(path, [&] { return request.sources.Match(NamesOf(contents.columns)); });
  const bool wants_others = request.features == nullptr ||
                            std::ranges::any_of(request.schema.column(), [](const auto& column) {
                              return column.source() == kOtherSources;
                            });

  std::string choice(sources.size(), '0');
  std::vector<ParquetTarget> targets;
  for (size_t i = 0; i < sources.size(); ++i) {
    const ParquetColumn& column = contents.columns[i];
    const bool readable = column.unreadable_type.empty();
    const bool wanted = sources[i] == ColumnIndex::kNone ? wants_others && readable
                                                         : !IsIgnored(request, sources[i]);
    if (!wanted) continue;
    if (!readable) Refuse(WhyUnreadable(path, column));
    choice[i] = '1';
    targets.push_back({column.name, sources[i], static_cast<int32_t>(i + 1)});
  }
  return ReadParquetRows(StartParquetHelper(path, choice), std::move(targets), contents.rows,
                         *request.file.size);
}

void DescribeParquet(const FileRequest& request, const std::vector<std::string>& expected,
                     proto::DataSchema& schema) {
  schema.set_header(true);
  for (const ParquetColumn& column : ParquetContentsOf(request).columns) {
    schema.add_file_column(column.name);
    if (column.unreadable_type.empty()) continue;
    proto::DataSchema::Column& entry = *schema.add_column();
    entry.set_name(column.name);
    entry.set_role(proto::DataSchema::Column::IGNORE);
    if (std::ranges::find(expected, column.name) != expected.end()) continue;
    request.options.Note(
        StrCat("Warning: ", WhyUnreadable(request.file.path, column), "; it is left out."));
  }
}

HEDGEROW_REGISTER_FORMAT("parquet", {.family = DataFormat::Family::kTable,
                                     .has_magic = HasParquetMagic,
                                     .open = OpenParquet,
                                     .describe = DescribeParquet});

}  // namespace
}  // namespace hedgerow

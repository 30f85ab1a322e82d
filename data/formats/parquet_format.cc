// Parquet. The helper program hedgerow-parquet reads the files, since Arrow's libraries can clash
// with ours.

#include <algorithm>
#include <filesystem>
#include <utility>

#include "data/formats/format.h"
#include "data/formats/helper_process.h"
#include "data/formats/parquet_stream.h"
#include "data/formats/parquet_wire.h"
#include "framework/base/error.h"
#include "framework/checkpoint/file_format.h"
#include "proto/schema.pb.h"

namespace hedgerow {
namespace {

namespace wire = parquet_wire;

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

// One file in the hands of a helper, which goes back to its pool afterwards.
class ParquetFile {
 public:
  struct Reply {
    wire::Kind kind;
    std::shared_ptr<char[]> bytes;
    std::string_view body;
  };

  explicit ParquetFile(const FileRequest& request)
      : path_(request.file.path), pool_(request.options.helpers) {
    RequireWholeParquet(request);
    WithContext(path_, [&] {
      if (pool_) helper_ = pool_->Take();
      if (!helper_) helper_ = StartParquetHelper();
      if (helper_->owes_reply) ReceiveAny();
      // The helper cannot open what a path such as /dev/stdin means to this process.
      std::error_code ignored;
      Ask(wire::Kind::kOpen, std::filesystem::canonical(path_, ignored).string());
      const Reply reply = Receive(wire::Kind::kContents);
      ParquetContents contents = DecodeParquetContents(reply.body);
      rows_ = contents.rows;
      int64_t leaf = 0;
      for (TypedColumn& column : contents.columns) {
        const int64_t first = std::exchange(leaf, leaf + column.leaves());
        if (IsUnnamedIndex(column)) continue;
        leaves_.push_back(first);
        columns_.push_back(std::move(column));
      }
    });
  }
  ParquetFile(ParquetFile&&) = default;
  ~ParquetFile() {
    if (pool_ && helper_ && helper_->is_running() && is_sound_) pool_->Keep(std::move(helper_));
  }

  const std::string& path() const { return path_; }
  int64_t rows() const { return rows_; }
  // Their names and types.
  const std::vector<TypedColumn>& columns() const { return columns_; }

  // Starts to read the columns at these places.
  void Read(const std::vector<size_t>& places) {
    std::string leaves;
    for (const size_t place : places) leaves += checkpoint::BytesOf(leaves_[place]);
    WithContext(path_, [&] { Ask(wire::Kind::kRead, leaves); });
  }
  bool WaitReadable(int milliseconds) const { return helper_->WaitReadable(milliseconds); }
  // The helper decodes the batch after it meanwhile.
  Reply NextBatch() {
    Reply reply = Receive(wire::Kind::kBatch);
    if (reply.kind == wire::Kind::kBatch) Ask(wire::Kind::kNext, "");
    return reply;
  }

 private:
  static std::unique_ptr<HelperProcess> StartParquetHelper() {
    const std::optional<std::string> program = FindHelper(wire::kProgram);
    if (!program) {
      throw Error(StrCat("Parquet needs the helper program ", wire::kProgram,
                         ", which this Hedgerow lacks; tools/build.sh builds it, without --cpu"));
    }
    return std::make_unique<HelperProcess>(std::vector{*program, std::string(wire::kVersion)});
  }

  void Ask(wire::Kind kind, const std::string& body) {
    helper_->Send(static_cast<char>(kind) + checkpoint::BytesOf(std::ssize(body)) + body);
    helper_->owes_reply = true;
  }

  Reply ReceiveAny() {
    is_sound_ = false;
    std::array<char, 1 + sizeof(uint64_t)> head{};
    helper_->Receive(head);
    uint64_t size = 0;
    std::memcpy(&size, &head[1], sizeof size);
    Require(size <= wire::kMostBytes, "a few of its rows take more than the limit of ",
            wire::kMostBytes, " bytes");
    Reply reply{static_cast<wire::Kind>(head[0]), std::make_unique_for_overwrite<char[]>(size), {}};
    reply.body = {reply.bytes.get(), size};
    helper_->Receive({reply.bytes.get(), size});
    helper_->owes_reply = false;
    is_sound_ = true;
    return reply;
  }

  // Throws the helper's messages.
  Reply Receive(wire::Kind expected) {
    Reply reply = ReceiveAny();
    if (reply.kind == expected || reply.kind == wire::Kind::kEnd) return reply;
    // Arrow's part of it may quote the file.
    constexpr size_t kLongestMessage = 400;
    std::string text(Trim(reply.body.substr(0, kLongestMessage)));
    std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
    is_sound_ = false;
    Require(reply.kind != wire::Kind::kBadFile, text);
    throw Error(text);
  }

  std::string path_;
  std::shared_ptr<HelperPool> pool_;
  std::unique_ptr<HelperProcess> helper_;
  bool is_sound_ = true;
  int64_t rows_ = 0;
  std::vector<TypedColumn> columns_;
  // The first of each column.
  std::vector<int64_t> leaves_;
};

class ParquetReader final : public ColumnRecords {
 public:
  ParquetReader(ParquetFile file, const FileRequest& request)
      : ColumnRecords(file.path(), file.columns(), request),
        file_(std::move(file)),
        file_bytes_(request.file.size.value_or(0)),
        spells_times_(request.schema.key_rule() == proto::DataSchema::AS_WRITTEN),
        is_salted_(request.features == nullptr) {
    file_.Read(wanted());
  }

  bool ended() const override { return has_ended_; }
  bool WaitReadable(int milliseconds) override { return file_.WaitReadable(milliseconds); }

  void Refill() override {
    WithContext(name(), [&] {
      const ParquetFile::Reply reply = file_.NextBatch();
      has_ended_ = reply.kind == wire::Kind::kEnd;
      if (has_ended_) return;
      ColumnBatch batch = DecodeParquetBatch(reply.body);
      const auto matches = [&](const TypedColumn& column, size_t place) {
        return column.unreadable_type().empty() &&
               column.is_list() == file_.columns()[place].is_list();
      };
      if (!std::ranges::equal(batch.columns, wanted(), matches)) {
        throw Error(StrCat(wire::kProgram, " sent other columns than were asked for"));
      }
      // The keys of such a model were made of that spelling.
      if (spells_times_) std::ranges::for_each(batch.columns, &TypedColumn::SpellTimesInIso);
      batch.memory = reply.bytes;
      const uint64_t salt = is_salted_ ? SaltOf(batch) : 0;
      Begin(std::move(batch), salt);
    });
  }

  int64_t position() const override {
    if (number() >= file_.rows()) return file_bytes_;
    const double share = static_cast<double>(number()) / static_cast<double>(file_.rows());
    return static_cast<int64_t>(share * static_cast<double>(file_bytes_));
  }

 private:
  // A hash of the first row. A very short file's holdout goes by the hash of its records.
  static uint64_t SaltOf(const ColumnBatch& batch) {
    std::string text;
    std::string room;
    for (const TypedColumn& column : batch.columns) {
      if (batch.rows > 0 && !column.is_list()) column.At(0, room).AppendTo(text += '\t');
    }
    return checkpoint::Checksum(text);
  }

  ParquetFile file_;
  int64_t file_bytes_;
  bool spells_times_;
  bool is_salted_;
  bool has_ended_ = false;
};

bool HasParquetMagic(std::string_view bytes) {
  // A header of text, such as PARENT_ID, has no control byte next.
  const auto is_binary = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); };
  return HasParquetMark(bytes) && std::ranges::any_of(bytes.substr(kMarkBytes, 4), is_binary);
}

std::unique_ptr<RecordReader> OpenParquet(const FileRequest& request) {
  return std::make_unique<ParquetReader>(ParquetFile(request), request);
}

void DescribeParquet(const FileRequest& request, const std::vector<std::string>& expected,
                     proto::DataSchema& schema) {
  DescribeColumns(request.file.path, ParquetFile(request).columns(), request.options, expected,
                  schema);
}

HEDGEROW_REGISTER_FORMAT("parquet", {.family = DataFormat::Family::kTable,
                                     .has_magic = HasParquetMagic,
                                     .open = OpenParquet,
                                     .describe = DescribeParquet});

}  // namespace
}  // namespace hedgerow

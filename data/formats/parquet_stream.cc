#include "data/formats/parquet_stream.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "data/features/batch_builder.h"
#include "data/formats/parquet_wire.h"
#include "data/row.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "kernels/cpu/text_scan.h"

namespace hedgerow {
namespace {

namespace wire = parquet_wire;

// Takes the parts of a frame from its front.
class WireCursor {
 public:
  explicit WireCursor(std::string_view bytes) : rest_(bytes) {}

  static void Expect(bool condition) {
    if (!condition) throw Error(StrCat("the output of ", wire::kProgram, " is garbled"));
  }

  std::string_view Bytes(size_t size) {
    Expect(size <= rest_.size());
    const std::string_view bytes(rest_.data(), size);
    rest_.remove_prefix(size);
    return bytes;
  }
  template <typename T>
  T Read() {
    T value{};
    std::memcpy(&value, Bytes(sizeof(T)).data(), sizeof(T));
    return value;
  }
  std::string_view Text() { return Bytes(Read<wire::Word>()); }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

struct WireFrame {
  wire::Kind kind;
  std::string_view body;
};

class WireReader {
 public:
  explicit WireReader(std::unique_ptr<ReadableFile> stream) : stream_(std::move(stream)) {}

  // The next frame, if all of it is read. Throws the helper's messages, and gives nothing for kEnd.
  std::optional<WireFrame> Take() {
    WireCursor cursor({buffer_.data() + begin_, end_ - begin_});
    if (ended_ || cursor.rest().size() < kHeadBytes) return std::nullopt;
    const auto kind = cursor.Read<wire::Kind>();
    const auto size = cursor.Read<wire::Word>();
    Expect(size <= limits::kDataLineBytes);
    if (cursor.rest().size() < size) return std::nullopt;
    begin_ += kHeadBytes + size;
    const WireFrame frame = {kind, cursor.Bytes(size)};
    if (kind == wire::Kind::kBadFile) Refuse(Message(frame.body));
    if (kind == wire::Kind::kFailure) throw Error(Message(frame.body));
    ended_ = kind == wire::Kind::kEnd;
    return ended_ ? std::nullopt : std::optional(frame);
  }

  void Refill() {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    buffer_.resize(std::max(buffer_.size(), end_ + kReadBytes + cpu::kTextPadding));
    const int64_t bytes = stream_->Read(std::span(buffer_).subspan(end_, kReadBytes));
    Expect(bytes > 0);
    end_ += bytes;
  }

  void Expect(bool condition) const {
    if (!condition) WithContext(stream_->name(), [] { WireCursor::Expect(false); });
  }

  bool ended() const { return ended_; }
  ReadableFile& stream() const { return *stream_; }

 private:
  static constexpr size_t kHeadBytes = sizeof(wire::Kind) + sizeof(wire::Word);
  static constexpr size_t kReadBytes = size_t{256} << 10;

  // Arrow's part of it may quote the file.
  std::string Message(std::string_view body) const {
    constexpr size_t kMostBytes = 400;
    std::string text(Trim(body.substr(0, kMostBytes)));
    std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
    return StrCat(stream_->name(), ": ", text);
  }

  std::unique_ptr<ReadableFile> stream_;
  std::vector<char> buffer_ = std::vector<char>(cpu::kTextPadding);
  // The bytes that are read and not yet taken.
  size_t begin_ = 0;
  size_t end_ = 0;
  bool ended_ = false;
};

class ParquetParser final : public RecordParser {
 public:
  explicit ParquetParser(std::vector<ParquetTarget> targets) : targets_(std::move(targets)) {}

  void Split(std::string_view record, Row& row) const override {
    WireCursor cursor(record);
    for (const ParquetTarget& target : targets_) {
      Cell& cell =
          target.source == ColumnIndex::kNone ? row.Named(target.name) : row[target.source];
      cell.column = target.column;
      const auto word = cursor.Read<wire::Word>();
      if (word < wire::kListBit) {
        cell.Set(cursor.Bytes(word));
        continue;
      }
      cell.BeginList();
      for (wire::Word i = wire::kListBit; i < word; ++i) cell.Add(cursor.Text());
    }
    WireCursor::Expect(cursor.rest().empty());
  }

 private:
  std::vector<ParquetTarget> targets_;
};

class ParquetReader final : public RecordReader {
 public:
  ParquetReader(std::unique_ptr<ReadableFile> stream, std::vector<ParquetTarget> targets,
                int64_t file_rows, int64_t file_bytes)
      : frames_(std::move(stream)),
        parser_(std::make_shared<ParquetParser>(std::move(targets))),
        file_rows_(file_rows),
        file_bytes_(file_bytes) {}

  std::optional<std::string_view> Take() override {
    const std::optional<WireFrame> frame = frames_.Take();
    if (!frame) return std::nullopt;
    frames_.Expect(frame->kind == wire::Kind::kRow);
    ++number_;
    return frame->body;
  }
  const std::shared_ptr<const RecordParser>& parser() const override { return parser_; }

  bool ended() const override { return frames_.ended(); }
  bool WaitReadable(int milliseconds) override {
    return frames_.stream().WaitReadable(milliseconds);
  }
  void Refill() override { frames_.Refill(); }

  const std::string& name() const override { return frames_.stream().name(); }
  int64_t number() const override { return number_; }
  int64_t position() const override {
    if (number_ >= file_rows_) return file_bytes_;
    const double share = static_cast<double>(number_) / static_cast<double>(file_rows_);
    return static_cast<int64_t>(share * static_cast<double>(file_bytes_));
  }

 private:
  WireReader frames_;
  std::shared_ptr<const RecordParser> parser_;
  int64_t file_rows_;
  int64_t file_bytes_;
  int64_t number_ = 0;
};

void AddToContents(const WireFrame& frame, ParquetContents& contents) {
  WireCursor cursor(frame.body);
  if (frame.kind == wire::Kind::kColumn) {
    contents.columns.push_back({std::string(cursor.Text()), std::string(cursor.Text())});
  } else {
    WireCursor::Expect(frame.kind == wire::Kind::kRowCount);
    contents.rows = cursor.Read<int64_t>();
  }
  WireCursor::Expect(cursor.rest().empty());
}

}  // namespace

ParquetContents ReadParquetContents(std::unique_ptr<ReadableFile> stream) {
  WireReader frames(std::move(stream));
  ParquetContents contents;
  while (!frames.ended()) {
    frames.Refill();
    while (const std::optional<WireFrame> frame = frames.Take()) {
      WithContext(frames.stream().name(), [&] { AddToContents(*frame, contents); });
    }
  }
  return contents;
}

std::unique_ptr<RecordReader> ReadParquetRows(std::unique_ptr<ReadableFile> stream,
                                              std::vector<ParquetTarget> targets, int64_t file_rows,
                                              int64_t file_bytes) {
  return std::make_unique<ParquetReader>(std::move(stream), std::move(targets), file_rows,
                                         file_bytes);
}

}  // namespace hedgerow

// Peeking at streams, as file_list.h declares it.
#include "data/file_list.h"

namespace hedgerow {

// A stream, opened at its first use, and the bytes that have been peeked at.
class PeekBuffer {
 public:
  std::unique_ptr<ReadableFile> stream;
  std::string start;
  bool ended = false;
};

namespace {

class PeekedFile final : public ReadableFile {
 public:
  PeekedFile(std::shared_ptr<PeekBuffer> replay, Access access)
      : peeked_(std::move(replay)), access_(access) {}

  const std::string& name() const override { return peeked_->stream->name(); }
  std::optional<int64_t> Size() const override { return std::nullopt; }
  void ReadAt(int64_t offset, std::span<char> out) const override {
    peeked_->stream->ReadAt(offset, out);
  }
  bool WaitReadable(int milliseconds) override {
    return offset_ < peeked_->start.size() || peeked_->ended ||
           peeked_->stream->WaitReadable(milliseconds);
  }

  int64_t Read(std::span<char> out) override {
    size_t bytes = 0;
    if (offset_ < peeked_->start.size()) {
      bytes = peeked_->start.copy(out.data(), out.size(), offset_);
    } else if (!peeked_->ended) {
      bytes = static_cast<size_t>(peeked_->stream->Read(out));
      peeked_->ended = bytes == 0;
      if (access_ == Access::kPeek) peeked_->start.append(out.data(), bytes);
    }
    offset_ += bytes;
    return static_cast<int64_t>(bytes);
  }

 private:
  std::shared_ptr<PeekBuffer> peeked_;
  Access access_;
  size_t offset_ = 0;
};

}  // namespace

void AllowPeeking(DataFile& file) {
  if (!file.size && !file.peeked) file.peeked = std::make_shared<PeekBuffer>();
}

std::unique_ptr<ReadableFile> OpenDataFile(FileSystem& file_system, const DataFile& file,
                                           Access access) {
  const auto open = [&] {
    return file.path == kStandardInputPath ? file_system.OpenStandardInput()
                                           : file_system.Open(file.path);
  };
  if (!file.peeked) return open();
  if (!file.peeked->stream) file.peeked->stream = open();
  return std::make_unique<PeekedFile>(file.peeked, access);
}

}  // namespace hedgerow

// Peeking at streams, as file_list.h declares it.
#include "data/file_list.h"

namespace hedgerow {

// A stream, opened at its first use, and the bytes that have been peeked at.
class Replay {
 public:
  std::unique_ptr<ReadableFile> stream;
  std::string start;
  bool ended = false;
};

namespace {

class ReplayedFile final : public ReadableFile {
 public:
  ReplayedFile(std::shared_ptr<Replay> replay, Access access)
      : replay_(std::move(replay)), access_(access) {}

  const std::string& name() const override { return replay_->stream->name(); }
  std::optional<int64_t> Size() const override { return std::nullopt; }
  void ReadAt(int64_t offset, std::span<char> out) const override {
    replay_->stream->ReadAt(offset, out);
  }
  bool WaitReadable(int milliseconds) override {
    return offset_ < replay_->start.size() || replay_->ended ||
           replay_->stream->WaitReadable(milliseconds);
  }

  int64_t Read(std::span<char> out) override {
    size_t bytes = 0;
    if (offset_ < replay_->start.size()) {
      bytes = replay_->start.copy(out.data(), out.size(), offset_);
    } else if (!replay_->ended) {
      bytes = static_cast<size_t>(replay_->stream->Read(out));
      replay_->ended = bytes == 0;
      if (access_ == Access::kPeek) replay_->start.append(out.data(), bytes);
    }
    offset_ += bytes;
    return static_cast<int64_t>(bytes);
  }

 private:
  std::shared_ptr<Replay> replay_;
  Access access_;
  size_t offset_ = 0;
};

}  // namespace

void AllowPeeking(DataFile& file) {
  if (!file.size && !file.replay) file.replay = std::make_shared<Replay>();
}

std::unique_ptr<ReadableFile> OpenDataFile(FileSystem& file_system, const DataFile& file,
                                           Access access) {
  const auto open = [&] {
    return file.path == kStandardInputPath ? file_system.OpenStandardInput()
                                           : file_system.Open(file.path);
  };
  if (!file.replay) return open();
  if (!file.replay->stream) file.replay->stream = open();
  return std::make_unique<ReplayedFile>(file.replay, access);
}

}  // namespace hedgerow

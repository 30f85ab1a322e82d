#include "data/line_reader.h"

#include <algorithm>
#include <cstring>

#include "data/file_list.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

// Few enough to stay in the second-level cache between the read and the copy into a batch.
constexpr int64_t kReadBytes = 65536;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

}  // namespace

LineReader::LineReader(FileSystem& file_system, const std::string& path, int64_t max_line_bytes)
    : LineReader(OpenDataFile(file_system, {path, std::nullopt}, Access::kRead), "",
                 max_line_bytes) {}

LineReader::LineReader(std::unique_ptr<ReadableFile> file, const std::string& encoding,
                       int64_t max_line_bytes, ContentMeter* meter)
    : bytes_(std::move(file), encoding, meter),
      max_line_bytes_(max_line_bytes),
      buffer_(kReadBytes) {}

int64_t LineReader::Find(char byte, int64_t from) const {
  const size_t at = std::string_view(buffer_.data(), end_).find(byte, from);
  return at == std::string_view::npos ? end_ : static_cast<int64_t>(at);
}

std::optional<std::string_view> LineReader::Take() {
  if (after_carriage_return_ && begin_ < end_) {
    after_carriage_return_ = false;
    if (buffer_[begin_] == '\n') ++begin_;
  }
  if (line_feed_ < begin_) line_feed_ = Find('\n', begin_);
  if (carriage_return_ < begin_) carriage_return_ = Find('\r', begin_);
  const int64_t line_end = std::min(line_feed_, carriage_return_);
  if (line_end - begin_ > max_line_bytes_) {
    Refuse(name(), ":", line_number_ + 1, ": the line is longer than the limit of ",
           max_line_bytes_, " bytes");
  }
  if (line_end == end_ && (!ended() || begin_ == end_)) return std::nullopt;

  std::string_view line(buffer_.data() + begin_, line_end - begin_);
  after_carriage_return_ = carriage_return_ < line_feed_;
  begin_ = std::min(line_end + 1, end_);
  ++line_number_;
  // On any line, as files may have been joined.
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

void LineReader::Refill() {
  const int64_t kept = end_ - begin_;
  if (begin_ > 0) std::memmove(buffer_.data(), buffer_.data() + begin_, kept);
  begin_ = 0;
  end_ = kept;
  if (std::ssize(buffer_) < kept + kReadBytes) buffer_.resize(kept + kReadBytes);
  end_ += bytes_.Read(std::span(buffer_).subspan(kept, kReadBytes));
  line_feed_ = Find('\n', kept);
  carriage_return_ = Find('\r', kept);
}

}  // namespace hedgerow

#include "data/byte_stream.h"

#include "data/content_meter.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

constexpr size_t kInputBytes = 32768;

}  // namespace

ByteStream::ByteStream(std::unique_ptr<ReadableFile> file, ContentMeter* meter)
    : file_(std::move(file)), meter_(meter), buffer_(kInputBytes) {}

int64_t ByteStream::Read(std::span<char> out) {
  if (meter_ == nullptr) return ReadContent(out);
  if (ended_) return 0;
  const std::string_view read(out.data(), ReadContent(out));
  const int64_t bytes = WithContext(name(), [&] { return meter_->Add(read, ended_); });
  ended_ = meter_->ended();
  return bytes;
}

int64_t ByteStream::ReadContent(std::span<char> out) {
  if (needs_input_ && format_known_ && !compressed()) {
    const int64_t bytes = ReadFile(out);
    ended_ = file_ended_;
    return bytes;
  }
  if (needs_input_) ReadInput();
  if (!format_known_ && !file_ended_ && MayBeginMagicNumber(input_)) return 0;
  return WithContext(name(), [&] { return Decode(out); });
}

int64_t ByteStream::ReadFile(std::span<char> out) {
  const int64_t bytes = file_->Read(out);
  file_position_ += bytes;
  file_ended_ = bytes == 0;
  return bytes;
}

void ByteStream::ReadInput() {
  // What is left can only be the start of a magic number, at the front of the buffer.
  const size_t kept = input_.size();
  input_ = {buffer_.data(), kept + ReadFile(std::span(buffer_).subspan(kept))};
}

int64_t ByteStream::Decode(std::span<char> out) {
  if (!format_known_) decompressor_ = DecompressorFor(input_);
  format_known_ = true;
  int64_t bytes = 0;
  if (compressed()) {
    bytes = decompressor_->Decompress(input_, out);
  } else {
    bytes = static_cast<int64_t>(input_.copy(out.data(), out.size()));
    input_.remove_prefix(bytes);
  }
  // A decompressor that filled `out` may hold more.
  const bool drained = input_.empty() && bytes < std::ssize(out);
  ended_ = drained && file_ended_;
  needs_input_ = drained && !file_ended_;
  Require(!ended_ || !compressed() || decompressor_->complete(),
          "the compressed data ends too soon; the file is truncated");
  return bytes;
}

}  // namespace hedgerow

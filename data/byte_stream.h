#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/decompressor.h"
#include "framework/io/file_system.h"

namespace hedgerow {

class ContentMeter;

// The bytes of a file, decompressed if it starts as a gzip or zstd file does.
class ByteStream {
 public:
  // The meter, if any, is given all that is read, and may end the stream early. It must outlive
  // this object.
  explicit ByteStream(std::unique_ptr<ReadableFile> file, ContentMeter* meter = nullptr);

  // Reads from the file at most once, so it may give 0 bytes before the end.
  int64_t Read(std::span<char> out);
  // Waits up to that long, and says whether Read would now return without waiting.
  bool WaitReadable(int milliseconds) { return !needs_input_ || file_->WaitReadable(milliseconds); }
  bool ended() const { return ended_; }

  const std::string& name() const { return file_->name(); }
  bool compressed() const { return decompressor_ != nullptr; }
  // How many bytes of the file Read has used up.
  int64_t position() const { return file_position_ - std::ssize(input_); }

 private:
  int64_t ReadContent(std::span<char> out);
  int64_t ReadFile(std::span<char> out);
  void ReadInput();
  int64_t Decode(std::span<char> out);

  std::unique_ptr<ReadableFile> file_;
  ContentMeter* meter_;
  int64_t file_position_ = 0;
  bool file_ended_ = false;

  std::vector<char> buffer_;
  std::string_view input_;  // the part of buffer_ that is yet to be decoded
  bool needs_input_ = true;
  bool format_known_ = false;
  std::unique_ptr<Decompressor> decompressor_;
  bool ended_ = false;
};

}  // namespace hedgerow

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "executor/data/byte_stream.h"

namespace hedgerow {

// Cuts a text file into lines, which end at LF, CRLF, CR or the end of the file. Taking lines and
// reading are separate calls, so that the caller decides when to wait for a pipe.
class LineReader {
 public:
  LineReader(FileSystem& file_system, const std::string& path, int64_t max_line_bytes);

  // The next line among the bytes read so far, without its end or a byte-order mark. It lasts until
  // Refill. Refuses a line past the limit as soon as that many bytes of it are read.
  std::optional<std::string_view> Take();

  // Once Take has given nothing: whether the file is used up, and otherwise how to read on.
  bool ended() const { return bytes_.ended(); }
  bool WaitReadable(int milliseconds) { return bytes_.WaitReadable(milliseconds); }
  void Refill();

  const std::string& name() const { return bytes_.name(); }
  // Of the line last taken, from 1.
  int64_t line_number() const { return line_number_; }
  // The bytes of the file up to the end of that line; roughly, if it is compressed.
  int64_t position() const { return bytes_.position() - (bytes_.compressed() ? 0 : end_ - begin_); }

 private:
  int64_t Find(char byte, int64_t from) const;

  ByteStream bytes_;
  int64_t max_line_bytes_;
  std::vector<char> buffer_;
  // The bytes that are read and not yet taken.
  int64_t begin_ = 0;
  int64_t end_ = 0;
  // The next LF and the next CR, or end_. Keeping them means that no byte is searched twice.
  int64_t line_feed_ = 0;
  int64_t carriage_return_ = 0;
  bool after_carriage_return_ = false;
  int64_t line_number_ = 0;
};

}  // namespace hedgerow

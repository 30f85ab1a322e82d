#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/text_stream.h"

namespace hedgerow {

// Cuts a text file into lines, which end at LF, CRLF, CR or the end of the file. Its
// calls are those of a RecordReader.
class LineReader {
 public:
  LineReader(FileSystem& file_system, const std::string& path, int64_t max_line_bytes);
  // `encoding` is as in FileOptions, and `meter` as for a ByteStream.
  LineReader(std::unique_ptr<ReadableFile> file, const std::string& encoding,
             int64_t max_line_bytes, ContentMeter* meter = nullptr);

  // A line, without its end or a byte-order mark. Refuses one past the limit as soon as that many
  // bytes of it are read.
  std::optional<std::string_view> Take();

  bool ended() const { return bytes_.ended(); }
  bool WaitReadable(int milliseconds) { return bytes_.WaitReadable(milliseconds); }
  void Refill();
  const std::string& name() const { return bytes_.name(); }
  int64_t number() const { return line_number_; }
  int64_t position() const { return bytes_.position() - (bytes_.verbatim() ? end_ - begin_ : 0); }

 private:
  int64_t Find(char byte, int64_t from) const;

  TextStream bytes_;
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

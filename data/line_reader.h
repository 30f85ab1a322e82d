#pragma once

#include <iconv.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "data/byte_stream.h"
#include "data/line_run.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// A file's text, converted to UTF-8 from the encoding that is given or that a byte-order mark
// names.
class TextStream {
 public:
  // `encoding` is as in FileOptions, and `meter` as for a ByteStream.
  TextStream(std::unique_ptr<ReadableFile> file, const std::string& encoding,
             ContentMeter* meter = nullptr);

  // Reads as a ByteStream does. `out` must have room for at least 64 bytes.
  int64_t Read(std::span<char> out);
  bool WaitReadable(int milliseconds) { return bytes_.WaitReadable(milliseconds); }
  bool ended() const { return bytes_.ended(); }
  const std::string& name() const { return bytes_.name(); }
  int64_t position() const { return bytes_.position(); }
  // Whether a byte that it gives is a byte of the file.
  bool verbatim() const { return !bytes_.compressed() && !converter_; }

 private:
  struct Close {
    void operator()(iconv_t converter) const { iconv_close(converter); }
  };

  void ConvertFrom(const std::string& encoding);
  int64_t Convert(std::span<char> out);

  ByteStream bytes_;
  bool encoding_known_ = false;
  std::string encoding_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, Close> converter_;
  // What is read and not yet given, such as half a character.
  std::string pending_;
  int64_t converted_ = 0;
};

// Cuts a text file into lines, which end at LF, CRLF, CR or the end of the file. Its
// calls are those of a RecordReader. Where runs are taken, it reads as much as the next one needs,
// and all threads share the reading and the search for line ends.
class LineReader {
 public:
  LineReader(FileSystem& file_system, const std::string& path, int64_t max_line_bytes);
  // `encoding` is as in FileOptions, and `meter` as for a ByteStream.
  LineReader(std::unique_ptr<ReadableFile> file, const std::string& encoding,
             int64_t max_line_bytes, ContentMeter* meter = nullptr);

  // A line, without its end or a byte-order mark. Refuses one past the limit as soon as that many
  // bytes of it are read.
  std::optional<std::string_view> Take();
  // Up to `most` lines, for as long as they end in a bare LF, hold no double quote and are
  // `wanted`.
  LineRun TakeRun(int64_t most, FunctionRef<bool(std::string_view line)> wanted);

  bool ended() const { return bytes_.ended(); }
  bool WaitReadable(int milliseconds) { return bytes_.WaitReadable(milliseconds); }
  void Refill();
  const std::string& name() const { return bytes_.name(); }
  int64_t number() const { return line_number_; }
  int64_t position() const { return bytes_.position() - (bytes_.verbatim() ? end_ - begin_ : 0); }

 private:
  // What one task found in its part of the last read.
  struct Piece {
    std::vector<int64_t> line_feeds;
    int64_t carriage_return = 0;
    int64_t quote = 0;
  };

  int64_t Find(char byte, int64_t from, int64_t to) const;
  // The first line feed of the last read that is not before begin_, or end_.
  int64_t NextLineFeed();
  // Puts the bytes not yet taken at the front of a block that no run holds, with room for more.
  void MakeRoom(int64_t bytes);
  void Index(int64_t from);

  TextStream bytes_;
  int64_t max_line_bytes_;
  // The first is in use. Each of the others is held by a run, or spare.
  std::vector<std::shared_ptr<std::vector<char>>> blocks_;
  char* text_ = nullptr;
  // The bytes that are read and not yet taken.
  int64_t begin_ = 0;
  int64_t end_ = 0;
  // About how many more bytes the last run wanted.
  int64_t bytes_wanted_ = 0;
  std::vector<Piece> pieces_;
  size_t piece_ = 0;
  size_t line_feed_in_piece_ = 0;
  // The next LF and the next CR, or end_. Keeping them means that no byte is searched twice.
  int64_t line_feed_ = 0;
  int64_t carriage_return_ = 0;
  // The same for a double quote, but only a run seeks the next.
  int64_t quote_ = 0;
  std::vector<int64_t> run_ends_;
  bool after_carriage_return_ = false;
  int64_t line_number_ = 0;
};

}  // namespace hedgerow

#pragma once

#include <iconv.h>

#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include "data/byte_stream.h"

namespace hedgerow {

// A file's text as UTF-8. UTF-16 is recognised by its first two bytes.
class TextStream {
 public:
  // `encoding` is as in FileOptions, and `meter` as for a ByteStream.
  TextStream(std::unique_ptr<ReadableFile> file, const std::string& encoding,
             ContentMeter* meter = nullptr);

  // As ByteStream's. `out` has room for at least 64 bytes.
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

}  // namespace hedgerow

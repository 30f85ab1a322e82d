#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace hedgerow {

// Undoes one kind of compression. Archives joined with `cat` read as one.
class Decompressor {
 public:
  virtual ~Decompressor() = default;

  // Consumes a start of `in`, and returns the number of bytes written. It stops only when `in` is
  // empty, `out` is full or an archive ends. Refuses damaged data.
  virtual int64_t Decompress(std::string_view& in, std::span<char> out) = 0;
  // Whether the input may end here.
  virtual bool complete() const = 0;
};

// Whether DecompressorFor needs more than this start of a file to decide.
bool MayBeginMagicNumber(std::string_view start);

// Null for plain text. Refuses the formats and encodings that it knows and cannot read.
std::unique_ptr<Decompressor> DecompressorFor(std::string_view start);

}  // namespace hedgerow

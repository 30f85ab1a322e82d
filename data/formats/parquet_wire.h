#pragma once

#include <cstdint>
#include <string_view>

// How hedgerow talks to the helper program hedgerow-parquet, which it starts with kVersion as the
// one argument. The helper answers each request on its standard input with one reply on its
// standard output, and ends with its input.
//
// A message is its kind in one byte, and a text. A text is its size and then its bytes. Sizes and
// other numbers have 64 bits, in the machine's order. An array is
//
//   the texts of its format, its name and its type's name; 1 for a UUID, or 0; its length and
//   offset; a count and that many buffers, as texts; a count and that many children; and 1 and its
//   dictionary, or 0
//
// as in the Arrow C data interface.
namespace hedgerow::parquet_wire {

inline constexpr std::string_view kProgram = "hedgerow-parquet";
inline constexpr std::string_view kVersion = "2";
inline constexpr int64_t kMostBytes = int64_t{4} << 30;

enum class Kind : char {
  // The requests. A path, which kContents answers.
  kOpen = 'O',
  // The numbers of the leaf columns to read, or nothing to go on. kBatch or kEnd answers them.
  kRead = 'R',
  kNext = 'N',

  // The file's number of rows, and an empty struct with all its columns.
  kContents = 'C',
  // A struct with the columns that are read.
  kBatch = 'A',
  kEnd = 'E',
  // These may answer any request. A message, for a fault of the file and for any other.
  kBadFile = 'B',
  kFailure = 'F',
};

}  // namespace hedgerow::parquet_wire

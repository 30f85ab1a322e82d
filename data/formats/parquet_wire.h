#pragma once

#include <cstdint>
#include <string_view>

// What the helper program hedgerow-parquet writes. It has a Parquet file as its standard input.
//
//   hedgerow-parquet VERSION          a kColumn for each column, kRowCount, kEnd
//   hedgerow-parquet VERSION CHOICE   a kRow for each row, kEnd
//
// CHOICE has a '1' for each column that is wanted and a '0' for the others. kBadFile or kFailure
// may take the place of any frame, and is then the last.
//
// A frame is its kind in one byte, a word with the size of its body, and the body. A word has 32
// bits, in the machine's order. A text is a word with its size, then its bytes. A cell is a text,
// or a word with kListBit and a count, then that many texts.
namespace hedgerow::parquet_wire {

inline constexpr std::string_view kProgram = "hedgerow-parquet";
inline constexpr std::string_view kVersion = "1";

enum class Kind : char {
  // Two texts: the name and, only if its values cannot be read, the type.
  kColumn = 'C',
  // 64 bits.
  kRowCount = 'N',
  // A cell for each column that is wanted.
  kRow = 'R',
  kEnd = 'E',
  // A message, for a fault of the file and for any other.
  kBadFile = 'B',
  kFailure = 'F',
};

using Word = uint32_t;
inline constexpr Word kListBit = Word{1} << 31;

}  // namespace hedgerow::parquet_wire

#pragma once

#include <cstdint>

// Converts the usual cells of a line, several at a time and with no branch on their contents.
// Cell i is text[bounds[i] + 1, bounds[i + 1]), as FindSeparators leaves them, and the text is
// followed by kTextPadding bytes. There are between 8 and 64 cells. The result has bit i set for
// each cell that is not of the usual kind, whose output is left to the caller.
namespace hedgerow::cpu {

// Usual cells have up to 8 decimal digits. An empty one reads as 0.
uint64_t ParseDigitCells(const char* text, const int32_t* bounds, int64_t cells, float* values);

// What HashWordCells needs to know of a namespace, given its HashName.
uint64_t WordSalt(uint64_t namespace_hash);

// Usual cells are empty, or are 8 ASCII bytes that each have bit 4 or 6, as letters and digits do
// and signs and points do not. Gives their TextKey, from the WordSalt of each cell's namespace and
// its key for the empty text.
uint64_t HashWordCells(const char* text, const int32_t* bounds, int64_t cells,
                       const uint64_t* salts, const uint64_t* empty_keys, uint64_t* keys);

}  // namespace hedgerow::cpu

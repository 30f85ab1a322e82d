#pragma once

#include <cstdint>

// The byte-level parts of parsing text. All of them may read, and ignore, up to kTextPadding bytes
// past the end of the text.
namespace hedgerow::cpu {

inline constexpr int64_t kTextPadding = 64;

// Counts the bytes of text[0, size) that equal `separator`, and writes the positions of the first
// `limit` of them. `positions` has room for limit + kTextPadding entries.
int64_t FindSeparators(const char* text, int64_t size, char separator, int64_t limit,
                       int32_t* positions);

// The position of the first byte that is not plain, or `size`. Plain bytes are tabs, line feeds and
// ASCII from '#' up: no space, quote, other control byte or part of a longer character.
int64_t FindUnusualByte(const char* text, int64_t size);

struct TextCensus {
  int64_t quotes = 0;
  // Tabs count as printable.
  bool printable_ascii = true;
};

// This one needs no padding.
TextCensus TakeCensus(const char* text, int64_t size);

}  // namespace hedgerow::cpu

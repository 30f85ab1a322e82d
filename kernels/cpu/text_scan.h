#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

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

// Reads 0 to 8 decimal digits, with no branch on their number; none reads as 0. Returns false for
// any other text.
inline bool ParseShortDigits(const char* text, int64_t size, uint32_t& value) {
  static_assert(std::endian::native == std::endian::little);
  if (size > 8) return false;
  uint64_t digits = 0;
  std::memcpy(&digits, text, sizeof(digits));
  // Shifting drops the bytes past the end and leaves leading zeros. Two shifts, as 64 is too many.
  const auto half_shift = static_cast<unsigned>(32 - 4 * size);
  digits = (digits ^ 0x3030303030303030ULL) << half_shift << half_shift;
  const uint64_t above_nine = (digits | (digits + 0x0606060606060606ULL)) & 0xf0f0f0f0f0f0f0f0ULL;
  digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ffULL;
  digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffffULL;
  value = static_cast<uint32_t>(digits * 10000 + (digits >> 32));
  return above_nine == 0;
}

}  // namespace hedgerow::cpu

#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

// Short texts, eight bytes at a time, so that no branch depends on the exact length. Nothing past a
// text's end is read.
namespace hedgerow::cpu {

inline constexpr uint64_t kOneInEachByte = 0x0101010101010101;

// The first eight bytes, or all if they are fewer, with the first lowest and zeros above.
[[gnu::always_inline]] inline uint64_t FirstWord(const char* text, size_t size) {
  const auto load = [text]<typename Word>(Word word, size_t at) -> uint64_t {
    std::memcpy(&word, text + at, sizeof(word));
    return uint64_t{word} << 8 * at;
  };
  if (size >= 8) return load(uint64_t{}, 0);
  if (size >= 4) return load(uint32_t{}, 0) | load(uint32_t{}, size - 4);
  if (size == 0) return 0;
  return load(uint8_t{}, 0) | load(uint8_t{}, size / 2) | load(uint8_t{}, size - 1);
}

// The place of the first byte that is one of kBytes, which are not 0, or else the size.
template <char... kBytes>
[[gnu::always_inline]] inline size_t FindAnyOf(std::string_view text) {
  const auto zeros = [](uint64_t word) {
    return (word - kOneInEachByte) & ~word & 0x80 * kOneInEachByte;
  };
  for (size_t at = 0; at < text.size(); at += 8) {
    const uint64_t word = FirstWord(text.data() + at, text.size() - at);
    if (const uint64_t found = (zeros(word ^ kBytes * kOneInEachByte) | ...); found != 0)
      return at + std::countr_zero(found) / 8;
  }
  return text.size();
}

[[gnu::always_inline]] inline bool SameText(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  return a.size() > 8 ? a == b : FirstWord(a.data(), a.size()) == FirstWord(b.data(), a.size());
}

// Reads 1 to 19 decimal digits, and is false for any other text. It returns no optional, as GCC
// passes those through memory in a way that stalls the processor.
[[gnu::always_inline]] inline bool ParseDigits(std::string_view text, uint64_t& number) {
  if (text.empty() || text.size() > 19) return false;
  number = 0;
  uint64_t faults = 0;
  for (size_t at = 0, size = (text.size() - 1) % 8 + 1; at < text.size(); at += size, size = 8) {
    // The shift makes leading zeros. Each step then joins neighbouring groups of digits.
    uint64_t word = (FirstWord(text.data() + at, size) ^ '0' * kOneInEachByte) << (64 - 8 * size);
    faults |= word | (word + 0x76 * kOneInEachByte);
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    number = number * 100'000'000 + ((word * 10'000 + (word >> 32)) & 0xffffffff);
  }
  return (faults & 0x80 * kOneInEachByte) == 0;
}

}  // namespace hedgerow::cpu

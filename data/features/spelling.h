#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

// The one spelling of a value, from which its key is made. Frozen: saved models hold those keys.
namespace hedgerow {

// False only for text that is its own Spelling: ASCII with no sign, point or other punctuation.
[[gnu::always_inline]] inline bool MayBeRespelt(std::string_view text) {
  // A byte's top bit ends up set if it was, or if the byte has neither bit 6 nor bit 4.
  const auto marks = [&]<typename Word>(Word word, size_t at) -> uint64_t {
    std::memcpy(&word, text.data() + at, sizeof(word));
    const uint64_t wide = word;
    return (wide | ~(wide << 1 | wide << 3)) & static_cast<Word>(0x8080808080808080);
  };
  const size_t size = text.size();
  // A shorter text is a whole character or is no float's text.
  if (size < 2) return false;
  if (size < 4) return (marks(uint16_t{}, 0) | marks(uint16_t{}, size - 2)) != 0;
  if (size < 8) return (marks(uint32_t{}, 0) | marks(uint32_t{}, size - 4)) != 0;
  uint64_t found = marks(uint64_t{}, size - 8);
  for (size_t at = 0; at + 8 < size; at += 8) found |= marks(uint64_t{}, at);
  return found != 0;
}

// A whole number is spelt as std::to_chars spells an integer, so a typed integer, or a whole float
// below kExactInADouble, has the key of those digits. Other text is spelt in NFC. The result views
// `text` or `room`. Nothing for a float's text that is too large to be exact.
std::optional<std::string_view> Spelling(std::string_view text, std::string& room);

// What a message says of a text that has no Spelling, after the name of its place.
std::string InexactComplaint(std::string_view text);

}  // namespace hedgerow

#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace hedgerow {

// The number before a slot's values in Paddle's MultiSlot format.
inline std::optional<uint32_t> ParseSlotCount(std::string_view token) {
  uint32_t count = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), count);
  if (error != std::errc() || end != token.end()) return std::nullopt;
  return count;
}

struct SlotOutline {
  uint32_t count = 0;
  std::string_view last_value;
};

// The slots of a MultiSlot line, or none if its counts do not add up.
std::vector<SlotOutline> OutlineSlots(std::string_view line);

}  // namespace hedgerow

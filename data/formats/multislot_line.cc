#include "data/formats/multislot_line.h"

#include "data/formats/tokens.h"

namespace hedgerow {

std::vector<SlotOutline> OutlineSlots(std::string_view line) {
  std::vector<SlotOutline> slots;
  for (Tokens tokens(line); !tokens.done(); tokens.Advance()) {
    const std::optional<uint32_t> count = ParseSlotCount(tokens.token());
    if (!count) return {};
    for (uint32_t value = 0; value < *count; ++value) {
      tokens.Advance();
      if (tokens.done()) return {};
    }
    slots.push_back({*count, tokens.token()});
  }
  return slots;
}

}  // namespace hedgerow

#include "data/formats/tokens.h"

#include "data/cells.h"

namespace hedgerow {

void Tokens::RequireUnusualId(std::string_view part, std::string_view what) const {
  if (ParseId(part)) return;
  Reject(": its ", what, " ", Quoted{part}, " is not a whole number of 64 bits");
}

float Tokens::ParseValue(std::string_view part, std::string_view what) const {
  const std::optional<float> value = ParseNumber(part);
  if (!value) Reject(": its ", what, " ", Quoted{part}, " is not a finite number");
  return *value;
}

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

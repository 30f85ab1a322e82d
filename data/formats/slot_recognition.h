#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hedgerow {

// The name of the slot format that a file's first lines are in, or nothing. Several have the same
// tokens, so they are told apart in one place.
std::string_view RecogniseSlots(const std::vector<std::string>& lines);

// A format's `has_lines`.
template <const std::string_view& kName>
bool HasSlotLines(const std::vector<std::string>& lines) {
  return RecogniseSlots(lines) == kName;
}

inline constexpr std::string_view kLibSvm = "libsvm";
inline constexpr std::string_view kLibFfm = "libffm";
inline constexpr std::string_view kVowpalWabbit = "vw";
inline constexpr std::string_view kMultiSlot = "multislot";
inline constexpr std::string_view kSlotFeasign = "slot_feasign";
inline constexpr std::string_view kFeasignSlot = "feasign_slot";

// The slot that holds the label in `feasign:slot`.
inline constexpr std::string_view kLabelSlot = "1";

}  // namespace hedgerow

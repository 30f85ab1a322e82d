#pragma once

// The names by which passes and tools know the parts of pruning.
namespace hedgerow {

inline constexpr const char* kPruningHook = "pruning";
// Begins the name of the mask, and of each slice of a schedule's state.
inline constexpr const char* kPruningStatePrefix = "pruning.";

}  // namespace hedgerow

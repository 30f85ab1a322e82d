#pragma once

#include <cstdint>
#include <optional>

namespace hedgerow {

// The part of a model's state that belongs to no variable.
struct RunState {
  // All random numbers of a run derive from it.
  uint64_t seed = 1;
  // The training steps that are complete.
  uint64_t step = 0;
  // The latest day that a time column of the data has shown, counted from 1970.
  std::optional<int64_t> latest_day = std::nullopt;
};

}  // namespace hedgerow

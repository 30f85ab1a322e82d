#pragma once

#include <cstdint>

namespace hedgerow {

// The part of a model's state that belongs to no variable.
struct RunState {
  // All random numbers of a run derive from it.
  uint64_t seed = 1;
  // The training steps that are complete.
  uint64_t step = 0;
};

}  // namespace hedgerow

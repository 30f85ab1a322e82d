#pragma once

#include <cstdint>
#include <span>

#include "framework/tensor/parameter.h"

// The pruning mask of a dense parameter: a slice of state that is 1 where a weight is kept, and 0
// where it is pruned. These functions work on the host.
namespace hedgerow {

inline constexpr const char* kPruningMask = "pruning.mask";

StateSpec MaskSpec();

// Null if the parameter has no mask.
const float* FindMask(const Parameter& parameter);

struct MaskCount {
  int64_t size = 0;
  int64_t kept = 0;

  double PrunedShare() const {
    return size == 0 ? 0 : static_cast<double>(size - kept) / static_cast<double>(size);
  }
};

// Counts the weights of all the parameters together. One without a mask keeps every weight that it
// stores.
MaskCount CountKept(std::span<Parameter* const> parameters);
inline MaskCount CountKept(Parameter& parameter) {
  Parameter* const one = &parameter;
  return CountKept({&one, 1});
}

// Keeps the round(size x (1 - ratio)) largest magnitudes of all the parameters together, and zeroes
// the other weights and their optimizer state. The earlier parameter wins a tie. It adds any mask
// that is missing, never revives a weight, and changes nothing that is pruned that far already.
void PruneTogether(std::span<Parameter* const> parameters, double ratio);

// The type of the pruning hook.
inline constexpr const char* kPruningHook = "pruning";
// Begins the name of the mask, and of each slice of a schedule's state.
inline constexpr const char* kPruningStatePrefix = "pruning.";

}  // namespace hedgerow

#pragma once

#include <cstdint>

#include "kernels/cuda/fault.h"
#include "kernels/cuda/table.h"

namespace hedgerow::gpu {

// Copies the keys of a deduplication, and counts them: they are those of the first `capacity` that
// `offsets` gives any occurrences.
void TakeKeys(const uint64_t* keys, const int32_t* offsets, int64_t capacity, uint64_t* copy,
              int32_t* count);

// Raises the first of the keys that has no row. `first` is scratch.
void RaiseFirstMissing(Keys keys, float* const* rows, uint32_t* first, FaultCell* fault);

}  // namespace hedgerow::gpu

#pragma once

#include <cstdint>

#include "kernels/cuda/fault.h"

namespace hedgerow::gpu {

// If an element is not finite, raises 2 x step, plus 1 if any is a NaN.
void RaiseIfNotFinite(const float* x, int64_t n, uint64_t step, FaultCell* fault);

}  // namespace hedgerow::gpu

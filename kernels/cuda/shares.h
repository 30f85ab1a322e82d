#pragma once

#include <cstdint>

#include "kernels/math/dropout.h"

// What a rank does to its share of a batch, so that the shares add up to the whole.
namespace hedgerow::gpu {

void WeighShare(const float* x, int64_t n, double weight, float* out);

// The same with the weight *own / *total, or 0 if this share has no weight.
void WeighShare(const float* x, int64_t n, const float* own, const float* total, float* out);

// x[0] is the batch's element `first`.
void DropFromShare(const float* x, int64_t n, math::DropoutMask mask, int64_t first, float* out);

}  // namespace hedgerow::gpu

#pragma once

#include <cstdint>
#include <vector>

#include "kernels/cpu/binary.h"

namespace hedgerow::cpu {

enum class ReduceOp : uint8_t { kSum, kMax };

// Reduces `x` over the axes along which `out_dims` would be broadcast to `x_dims`. The order of
// additions depends only on the dimensions. Reducing no elements gives 0. `scratch` only grows.
void Reduce(ReduceOp op, const float* x, Dims x_dims, float* out, Dims out_dims,
            std::vector<float>& scratch);

// Whether no element is NaN or infinite.
bool AllFinite(const float* x, int64_t n);

}  // namespace hedgerow::cpu

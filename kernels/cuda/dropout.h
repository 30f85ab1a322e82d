#pragma once

#include <cstdint>

#include "kernels/math/dropout.h"

namespace hedgerow::gpu {

void Drop(const math::DropoutMask& mask, const float* x, int64_t n, float* out);

}  // namespace hedgerow::gpu

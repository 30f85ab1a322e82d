#pragma once

#include "kernels/math/window.h"

namespace hedgerow::cpu {

// out = the math::PoolWindow of each window of each plane of x.
void Pool2d(const math::Pooling& pooling, const float* x, float* out);

// Writes all of x_grad. Overlapping windows add to it in row-major order.
void Pool2dGrad(const math::Pooling& pooling, const float* x, const float* out_grad, float* x_grad);

}  // namespace hedgerow::cpu

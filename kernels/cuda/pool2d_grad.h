#pragma once

#include "kernels/math/window.h"

namespace hedgerow::gpu {

// As cpu::Pool2dGrad. cuDNN's would need the forward output, and does not say which of equal maxima
// gets the gradient.
void Pool2dGrad(const math::Pooling& pooling, const float* x, const float* out_grad, float* x_grad);

}  // namespace hedgerow::gpu

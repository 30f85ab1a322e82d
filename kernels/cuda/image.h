#pragma once

#include "kernels/gpu/array.h"
#include "kernels/math/window.h"

namespace hedgerow::gpu {

// A convolution and its gradients, for any shape. `bias` may be null. Its memory only grows.
class Convolver {
 public:
  static void Forward(const math::Convolution& shape, const float* x, const float* filter,
                      const float* bias, float* out);
  void InputGradient(const math::Convolution& shape, const float* filter, const float* out_grad,
                     float* x_grad);
  void FilterGradient(const math::Convolution& shape, const float* x, const float* out_grad,
                      float* filter_grad);

 private:
  // Scratch for dilated filters, or their gradient, with zeros in the gaps.
  Array<float> spread_;
};

// As cpu::Pool2dGrad. cuDNN's would need the forward output, and does not say which of equal maxima
// gets the gradient.
void Pool2dGrad(const math::Pooling& pooling, const float* x, const float* out_grad, float* x_grad);

}  // namespace hedgerow::gpu

// The CPU's kernels stand in for cuBLASLt and cuDNN. Like those, they refuse an empty array.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "kernels/cpu/conv.h"
#include "kernels/cpu/pool2d.h"
#include "kernels/cpu/softmax.h"
#include "kernels/cuda/primitives.h"

namespace hedgerow::gpu {
namespace {

void RequireNotEmpty(int64_t size) {
  if (size <= 0) throw std::logic_error("a library was given an empty array");
}

cpu::Convolver ConvolverOf(const math::Convolution& shape) {
  RequireNotEmpty(shape.images);
  cpu::Convolver convolver;
  convolver.Prepare(shape);
  return convolver;
}

cpu::Convolver GradientConvolverOf(const math::Convolution& shape) {
  if (shape.window.y.dilation != 1 || shape.window.x.dilation != 1) {
    throw std::logic_error("a library was asked for the gradient of a dilated window");
  }
  return ConvolverOf(shape);
}

}  // namespace

void LibraryGemm(cpu::Matrix a, cpu::Matrix b, int64_t m, int64_t n, int64_t k, float* c,
                 const float* bias) {
  RequireNotEmpty(std::min({m, n, k}));
  cpu::Gemm(a, b, m, n, k, c, {.bias = bias});
}

// So that the padding for them is tested.
bool UsesTensorCores() { return true; }

void Convolve(const math::Convolution& shape, const float* x, const float* filter, float* out) {
  ConvolverOf(shape).Forward(x, filter, nullptr, out);
}

void ConvolveInputGrad(const math::Convolution& shape, const float* filter, const float* out_grad,
                       float* x_grad) {
  GradientConvolverOf(shape).InputGradient(filter, out_grad, x_grad);
}

void ConvolveFilterGrad(const math::Convolution& shape, const float* x, const float* out_grad,
                        float* filter_grad) {
  GradientConvolverOf(shape).FilterGradient(x, out_grad, filter_grad);
}

void Pool2d(const math::Pooling& pooling, const float* x, float* out) {
  RequireNotEmpty(pooling.planes);
  cpu::Pool2d(pooling, x, out);
}

void Softmax(const float* x, int64_t rows, int64_t classes, float* out) {
  RequireNotEmpty(rows);
  cpu::Softmax(x, rows, classes, out);
}

void LogSoftmax(const float* x, int64_t rows, int64_t classes, float* out) {
  RequireNotEmpty(rows);
  for (int64_t row = 0; row < rows; ++row, x += classes, out += classes) {
    const double largest = *std::max_element(x, x + classes);
    double sum = 0;
    for (int64_t j = 0; j < classes; ++j) sum += std::exp(x[j] - largest);
    for (int64_t j = 0; j < classes; ++j)
      out[j] = static_cast<float>(x[j] - largest - std::log(sum));
  }
}

void SoftmaxGrad(const float* out, const float* out_grad, int64_t rows, int64_t classes,
                 float* x_grad) {
  RequireNotEmpty(rows);
  cpu::SoftmaxGrad(out, out_grad, rows, classes, x_grad);
}

}  // namespace hedgerow::gpu

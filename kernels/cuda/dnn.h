#pragma once

#include <cstdint>

#include "kernels/math/window.h"

// What we take from cuDNN. vendor/ defines these, and so does the tests' simulator. None takes an
// empty batch, and each gives the same bits on every run.
namespace hedgerow::gpu {

void Convolve(const math::Convolution& shape, const float* x, const float* filter, float* out);
// cuDNN does not promise these two for a dilated window, so they take none.
void ConvolveInputGrad(const math::Convolution& shape, const float* filter, const float* out_grad,
                       float* x_grad);
void ConvolveFilterGrad(const math::Convolution& shape, const float* x, const float* out_grad,
                        float* filter_grad);

void Pool2d(const math::Pooling& pooling, const float* x, float* out);

void Softmax(const float* x, int64_t rows, int64_t classes, float* out);
void LogSoftmax(const float* x, int64_t rows, int64_t classes, float* out);
void SoftmaxGrad(const float* out, const float* out_grad, int64_t rows, int64_t classes,
                 float* x_grad);

}  // namespace hedgerow::gpu

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/cpu/gemm.h"
#include "kernels/gpu/gpu.h"
#include "kernels/math/window.h"

// What our kernels take from NVIDIA's libraries. vendor/ defines these, and so does the tests'
// simulator.
namespace hedgerow::gpu {

// From CUDA and CUB.

// For each GPU that this process sees, bytes that no other GPU has, on any machine. Throws, with
// the cause, if CUDA cannot be used.
std::vector<std::string> ListGpus();

// Throws, with the cause, if there is no such GPU or it cannot run our kernels.
Gpu& OpenGpu(int index);

// A stable sort of n < 2^31 pairs by the lowest `bits` bits of their keys.
void SortPairs(const uint32_t* keys, const int32_t* values, int64_t n, int bits,
               uint32_t* sorted_keys, int32_t* sorted_values);

// out[i] = in[0] + ... + in[i]. `out` may be `in`.
void InclusiveSum(const int32_t* in, int64_t n, int32_t* out);

// From cuBLASLt.

// As cpu::Gemm, but no dimension is 0. `bias` may be null.
void LibraryGemm(cpu::Matrix a, cpu::Matrix b, int64_t m, int64_t n, int64_t k, float* c,
                 const float* bias);

// Whether the current queue multiplies on tensor cores, whose fastest kernels need every row of
// every matrix to be a multiple of 16 bytes.
bool UsesTensorCores();

// From cuDNN. None of these takes an empty batch, and each gives the same bits on every run.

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

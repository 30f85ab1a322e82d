#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "kernels/cpu/binary.h"
#include "kernels/cpu/unary.h"
#include "kernels/gpu/gpu.h"
#include "kernels/math/random.h"

namespace hedgerow::gpu {

// In each of these, a NaN stays one.

HEDGEROW_DEVICE float Relu(float x) { return x <= 0 ? 0 : x; }
HEDGEROW_DEVICE float Sigmoid(float x) { return 1 / (1 + expf(-x)); }
HEDGEROW_DEVICE float Larger(float x, float y) { return x > y || std::isnan(x) ? x : y; }
HEDGEROW_DEVICE float Smaller(float x, float y) { return x < y || std::isnan(x) ? x : y; }

// Functions named as in kernels/cpu have the same contracts.

void Unary(cpu::UnaryOp op, const float* x, int64_t n, float* out);
void UnaryGrad(cpu::UnaryOp op, const float* saved, const float* out_grad, int64_t n,
               float* x_grad);
void Affine(const float* x, float scale, float shift, int64_t n, float* out);

void Binary(cpu::BinaryOp op, const float* x, cpu::Dims x_dims, const float* y, cpu::Dims y_dims,
            float* out, cpu::Dims out_dims);
// Repeats x / divisor to fill `out_dims`.
void Broadcast(const float* x, cpu::Dims x_dims, float* out, cpu::Dims out_dims, float divisor = 1);

void FillFloats(float value, int64_t n, float* out);

// out = the sum of one or more arrays of n floats, added from the first to the last.
void AddArrays(std::span<const float* const> terms, int64_t n, float* out);

void ApplyMask(const float* x, const float* mask, int64_t n, float* out);

void Drop(const math::DropoutMask& mask, const float* x, int64_t n, float* out);

}  // namespace hedgerow::gpu

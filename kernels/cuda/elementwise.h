#pragma once

#include <cstdint>
#include <span>

#include "kernels/cpu/binary.h"
#include "kernels/cpu/unary.h"
#include "kernels/math/dropout.h"

// Functions named as in kernels/cpu have the same contracts.
namespace hedgerow::gpu {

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

#pragma once

#include <cstdint>

namespace hedgerow::cpu {

enum class UnaryOp : uint8_t { kRelu, kSigmoid, kTanh, kExp, kLog, kSqrt, kSquare, kAbs, kNeg };

// Whether the derivative is computed from the function's result, and not from its argument.
constexpr bool DerivesFromOutput(UnaryOp op) {
  return op != UnaryOp::kLog && op != UnaryOp::kSquare && op != UnaryOp::kAbs;
}

// In all of these, the output may be one of the inputs, and NaN stays NaN.

void Unary(UnaryOp op, const float* x, int64_t n, float* out);

// `saved` is the forward output or input, as DerivesFromOutput says.
void UnaryGrad(UnaryOp op, const float* saved, const float* out_grad, int64_t n, float* x_grad);

// out = scale x + shift
void Affine(const float* x, float scale, float shift, int64_t n, float* out);

// out = ln(1 + max(x, 0)), for finite x.
void LogOfCount(const float* x, int64_t n, float* out);

}  // namespace hedgerow::cpu

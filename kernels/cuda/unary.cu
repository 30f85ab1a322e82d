#include "kernels/cuda/activations.h"
#include "kernels/cuda/elementwise.h"
#include "kernels/cuda/map.h"

namespace hedgerow::gpu {
namespace {

using cpu::UnaryOp;

HEDGEROW_DEVICE float UnaryValue(UnaryOp op, float x) {
  switch (op) {
    case UnaryOp::kRelu:
      return Relu(x);
    case UnaryOp::kSigmoid:
      return Sigmoid(x);
    case UnaryOp::kTanh:
      return tanhf(x);
    case UnaryOp::kExp:
      return expf(x);
    case UnaryOp::kLog:
      return logf(x);
    case UnaryOp::kSqrt:
      return sqrtf(x);
    case UnaryOp::kSquare:
      return x * x;
    case UnaryOp::kAbs:
      return fabsf(x);
    case UnaryOp::kNeg:
      break;
  }
  return -x;
}

HEDGEROW_DEVICE float UnaryGradient(UnaryOp op, float saved, float gradient) {
  switch (op) {
    case UnaryOp::kRelu:
      return saved > 0 ? gradient : 0;
    case UnaryOp::kSigmoid:
      return gradient * (saved * (1 - saved));
    case UnaryOp::kTanh:
      return gradient * fmaf(-saved, saved, 1);
    case UnaryOp::kExp:
      return gradient * saved;
    case UnaryOp::kLog:
      return gradient / saved;
    case UnaryOp::kSqrt:
      return gradient / (saved + saved);
    case UnaryOp::kSquare:
      return gradient * (saved + saved);
    case UnaryOp::kAbs:
      return saved == 0 ? 0 : gradient * copysignf(1, saved);
    case UnaryOp::kNeg:
      break;
  }
  return -gradient;
}

}  // namespace

void Unary(UnaryOp op, const float* x, int64_t n, float* out) {
  Map(n, out, HEDGEROW_BODY(int64_t /*i*/, float value) { return UnaryValue(op, value); }, x);
}

void UnaryGrad(UnaryOp op, const float* saved, const float* out_grad, int64_t n, float* x_grad) {
  // ReLU is in every hidden layer, so it gets a kernel of its own.
  if (op == UnaryOp::kRelu) {
    const auto gate = HEDGEROW_BODY(int64_t /*i*/, float value, float gradient) {
      return UnaryGradient(UnaryOp::kRelu, value, gradient);
    };
    return Map(n, x_grad, gate, saved, out_grad);
  }
  const auto chain = HEDGEROW_BODY(int64_t /*i*/, float value, float gradient) {
    return UnaryGradient(op, value, gradient);
  };
  Map(n, x_grad, chain, saved, out_grad);
}

void Affine(const float* x, float scale, float shift, int64_t n, float* out) {
  Map(n, out, HEDGEROW_BODY(int64_t /*i*/, float value) { return value * scale + shift; }, x);
}

void FillFloats(float value, int64_t n, float* out) {
  Launch({n}, HEDGEROW_BODY(int64_t i) { out[i] = value; });
}

void Drop(const math::DropoutMask& mask, const float* x, int64_t n, float* out) {
  Map(n, out, HEDGEROW_BODY(int64_t i, float value) { return mask.Apply(i, value); }, x);
}

}  // namespace hedgerow::gpu

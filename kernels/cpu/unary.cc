#include "kernels/cpu/unary.h"

#include <cmath>
#include <limits>

#include "kernels/cpu/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/unary.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

HWY_INLINE Vector All(float value) { return hn::Set(Floats(), value); }

// Highway's maths holds only on finite arguments within stated ranges; these cover the rest.

HWY_INLINE Vector KeepNan(Vector x, Vector result) {
  return hn::IfThenElse(hn::Eq(x, x), result, x);
}

HWY_INLINE Vector FullRangeExp(Vector x) {
  return KeepNan(x, hn::Exp(Floats(), hn::Min(hn::Max(x, All(-110)), All(100))));
}

HWY_INLINE Vector FullRangeLog(Vector x) {
  Vector result = hn::IfThenElse(hn::Eq(x, All(kInfinity)), x, hn::Log(Floats(), x));
  result = hn::IfThenElse(hn::Eq(x, All(0)), All(-kInfinity), result);
  return hn::IfThenElse(hn::Ge(x, All(0)), result, All(std::nanf("")));
}

HWY_INLINE Vector FullRangeTanh(Vector x) {
  return KeepNan(x, hn::Tanh(Floats(), hn::Min(hn::Max(x, All(-20)), All(20))));
}

HWY_INLINE Vector Sigmoid(Vector x) {
  return hn::Div(All(1), hn::Add(All(1), FullRangeExp(hn::Neg(x))));
}

}  // namespace

void UnaryBlock(UnaryOp op, const float* x, int64_t n, float* out) {
  const auto map = [&](const auto& f) HWY_ATTR { Map(n, out, f, x); };
  switch (op) {
    case UnaryOp::kRelu:
      return map([](Vector v) HWY_ATTR { return hn::IfThenZeroElse(hn::Le(v, All(0)), v); });
    case UnaryOp::kSigmoid:
      return map([](Vector v) HWY_ATTR { return Sigmoid(v); });
    case UnaryOp::kTanh:
      return map([](Vector v) HWY_ATTR { return FullRangeTanh(v); });
    case UnaryOp::kExp:
      return map([](Vector v) HWY_ATTR { return FullRangeExp(v); });
    case UnaryOp::kLog:
      return map([](Vector v) HWY_ATTR { return FullRangeLog(v); });
    case UnaryOp::kSqrt:
      // Scalar, because Highway's portable target approximates square roots.
      for (int64_t i = 0; i < n; ++i) out[i] = std::sqrt(x[i]);
      return;
    case UnaryOp::kSquare:
      return map([](Vector v) HWY_ATTR { return hn::Mul(v, v); });
    case UnaryOp::kAbs:
      return map([](Vector v) HWY_ATTR { return hn::Abs(v); });
    case UnaryOp::kNeg:
      return map([](Vector v) HWY_ATTR { return hn::Neg(v); });
  }
}

void UnaryGradBlock(UnaryOp op, const float* saved, const float* out_grad, int64_t n,
                    float* x_grad) {
  const auto map = [&](const auto& f) HWY_ATTR { Map(n, x_grad, f, saved, out_grad); };
  switch (op) {
    case UnaryOp::kRelu:
      return map([](Vector y, Vector g)
                     HWY_ATTR { return hn::IfThenElseZero(hn::Gt(y, All(0)), g); });
    case UnaryOp::kSigmoid:
      return map([](Vector y, Vector g)
                     HWY_ATTR { return hn::Mul(g, hn::Mul(y, hn::Sub(All(1), y))); });
    case UnaryOp::kTanh:
      return map([](Vector y, Vector g)
                     HWY_ATTR { return hn::Mul(g, hn::NegMulAdd(y, y, All(1))); });
    case UnaryOp::kExp:
      return map([](Vector y, Vector g) HWY_ATTR { return hn::Mul(g, y); });
    case UnaryOp::kLog:
      return map([](Vector x, Vector g) HWY_ATTR { return hn::Div(g, x); });
    case UnaryOp::kSqrt:
      return map([](Vector y, Vector g) HWY_ATTR { return hn::Div(g, hn::Add(y, y)); });
    case UnaryOp::kSquare:
      return map([](Vector x, Vector g) HWY_ATTR { return hn::Mul(g, hn::Add(x, x)); });
    case UnaryOp::kAbs:
      return map([](Vector x, Vector g) HWY_ATTR {
        return hn::IfThenZeroElse(hn::Eq(x, All(0)), hn::Mul(g, hn::CopySign(All(1), x)));
      });
    case UnaryOp::kNeg:
      return map([](Vector /*y*/, Vector g) HWY_ATTR { return hn::Neg(g); });
  }
}

void AffineBlock(const float* x, float scale, float shift, int64_t n, float* out) {
  Map(n, out, [=](Vector v) HWY_ATTR { return hn::Add(hn::Mul(v, All(scale)), All(shift)); }, x);
}

void LogOfCountBlock(const float* x, int64_t n, float* out) {
  Map(n, out, [](Vector v) HWY_ATTR { return hn::Log1p(Floats(), hn::Max(v, All(0))); }, x);
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(UnaryBlock);
HWY_EXPORT(UnaryGradBlock);
HWY_EXPORT(AffineBlock);
HWY_EXPORT(LogOfCountBlock);

void Unary(UnaryOp op, const float* x, int64_t n, float* out) {
  ParallelBlocks(n, kTaskElements, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(UnaryBlock)(op, x + begin, end - begin, out + begin);
  });
}

void UnaryGrad(UnaryOp op, const float* saved, const float* out_grad, int64_t n, float* x_grad) {
  ParallelBlocks(n, kTaskElements, [&](int64_t begin, int64_t end) {
    const auto block = HWY_DYNAMIC_DISPATCH(UnaryGradBlock);
    block(op, saved + begin, out_grad + begin, end - begin, x_grad + begin);
  });
}

void Affine(const float* x, float scale, float shift, int64_t n, float* out) {
  ParallelBlocks(n, kTaskElements, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(AffineBlock)(x + begin, scale, shift, end - begin, out + begin);
  });
}

void LogOfCount(const float* x, int64_t n, float* out) {
  ParallelBlocks(n, kTaskElements, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(LogOfCountBlock)(x + begin, end - begin, out + begin);
  });
}

}  // namespace hedgerow::cpu
#endif

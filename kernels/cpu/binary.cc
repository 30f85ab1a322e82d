#include "kernels/cpu/binary.h"

#include <algorithm>

#include "kernels/cpu/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/binary.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// A step of 0 repeats one value; a step of 1 walks an array. At most one step is 0.
template <typename F>
HWY_INLINE void MapRun(const F& f, const float* x, int64_t x_step, const float* y, int64_t y_step,
                       int64_t n, float* out) {
  if (x_step == 0) {
    const float left = *x;
    Map(n, out, [&](Vector b) HWY_ATTR { return f(hn::Set(Floats(), left), b); }, y);
  } else if (y_step == 0) {
    const float right = *y;
    Map(n, out, [&](Vector a) HWY_ATTR { return f(a, hn::Set(Floats(), right)); }, x);
  } else {
    Map(n, out, f, x, y);
  }
}

// Min and max instructions drop a NaN in one operand, which would hide a diverged model.
HWY_INLINE Vector KeepNan(Vector a, Vector b, Vector result) {
  return hn::IfThenElse(hn::And(hn::Eq(a, a), hn::Eq(b, b)), result, hn::Add(a, b));
}

HWY_INLINE Vector OneWhere(hn::Mask<Floats> mask) {
  return hn::IfThenElseZero(mask, hn::Set(Floats(), 1));
}

}  // namespace

void BinaryRun(BinaryOp op, const float* x, int64_t x_step, const float* y, int64_t y_step,
               int64_t n, float* out) {
  const auto map = [&](const auto& f) HWY_ATTR { MapRun(f, x, x_step, y, y_step, n, out); };
  switch (op) {
    case BinaryOp::kAdd:
      return map([](Vector a, Vector b) HWY_ATTR { return hn::Add(a, b); });
    case BinaryOp::kSub:
      return map([](Vector a, Vector b) HWY_ATTR { return hn::Sub(a, b); });
    case BinaryOp::kMul:
      return map([](Vector a, Vector b) HWY_ATTR { return hn::Mul(a, b); });
    case BinaryOp::kDiv:
      return map([](Vector a, Vector b) HWY_ATTR { return hn::Div(a, b); });
    case BinaryOp::kMax:
      return map([](Vector a, Vector b) HWY_ATTR { return KeepNan(a, b, hn::Max(a, b)); });
    case BinaryOp::kMin:
      return map([](Vector a, Vector b) HWY_ATTR { return KeepNan(a, b, hn::Min(a, b)); });
    case BinaryOp::kLess:
      return map([](Vector a, Vector b) HWY_ATTR { return OneWhere(hn::Lt(a, b)); });
    case BinaryOp::kEqual:
      return map([](Vector a, Vector b) HWY_ATTR { return OneWhere(hn::Eq(a, b)); });
    case BinaryOp::kSecond:
      return map([](Vector /*a*/, Vector b) HWY_ATTR { return b; });
  }
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(BinaryRun);

void Binary(BinaryOp op, const float* x, Dims x_dims, const float* y, Dims y_dims, float* out,
            Dims out_dims) {
  const BroadcastPlan plan = PlanBroadcast(x_dims, y_dims, out_dims);
  const BroadcastPlan::Axis inner = plan.axes[0];
  const BroadcastPlan::Axis next = plan.axes[1];
  const auto run = HWY_DYNAMIC_DISPATCH(BinaryRun);
  ParallelBlocks(plan.elements, kTaskElements, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      int64_t x_at = 0;
      int64_t y_at = 0;
      int64_t rest = begin;
      for (size_t i = 0; i < plan.rank; ++i) {
        const BroadcastPlan::Axis& axis = plan.axes[i];
        x_at += rest % axis.extent * axis.x_stride;
        y_at += rest % axis.extent * axis.y_stride;
        rest /= axis.extent;
      }
      // Along the next axis it only adds, as dividing would take longer than a narrow row does.
      int64_t column = begin % inner.extent;
      for (int64_t row = begin / inner.extent % next.extent; row < next.extent && begin < end;
           ++row) {
        const int64_t n = std::min(end - begin, inner.extent - column);
        run(op, x + x_at, inner.x_stride, y + y_at, inner.y_stride, n, out + begin);
        begin += n;
        x_at += next.x_stride - column * inner.x_stride;
        y_at += next.y_stride - column * inner.y_stride;
        column = 0;
      }
    }
  });
}

void Binary(BinaryOp op, const float* x, const float* y, int64_t n, float* out) {
  const Dims dims(&n, 1);
  Binary(op, x, dims, y, dims, out, dims);
}

void MoveTowards(const float* x, float share, int64_t n, float* average) {
  ParallelBlocks(n, kTaskElements, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) average[i] += share * (x[i] - average[i]);
  });
}

void Broadcast(const float* x, Dims x_dims, float* out, Dims out_dims) {
  Binary(BinaryOp::kSecond, out, out_dims, x, x_dims, out, out_dims);
}

namespace {

int64_t ExtentFromEnd(Dims dims, size_t i) {
  return i < dims.size() ? dims[dims.size() - 1 - i] : 1;
}

}  // namespace

BroadcastPlan PlanBroadcast(Dims x_dims, Dims y_dims, Dims out_dims) {
  BroadcastPlan plan;
  int64_t x_stride = 1;
  int64_t y_stride = 1;
  for (size_t i = 0; i < out_dims.size(); ++i) {
    const int64_t extent = ExtentFromEnd(out_dims, i);
    if (extent == 1) continue;
    const int64_t x_extent = ExtentFromEnd(x_dims, i);
    const int64_t y_extent = ExtentFromEnd(y_dims, i);
    const BroadcastPlan::Axis axis{extent, x_extent == 1 ? 0 : x_stride,
                                   y_extent == 1 ? 0 : y_stride};
    BroadcastPlan::Axis& inner = plan.axes[plan.rank > 0 ? plan.rank - 1 : 0];
    if (plan.rank > 0 && axis.x_stride == inner.x_stride * inner.extent &&
        axis.y_stride == inner.y_stride * inner.extent) {
      inner.extent *= extent;
    } else {
      plan.axes[plan.rank++] = axis;
    }
    x_stride *= x_extent;
    y_stride *= y_extent;
    plan.elements *= extent;
  }
  return plan;
}

}  // namespace hedgerow::cpu
#endif

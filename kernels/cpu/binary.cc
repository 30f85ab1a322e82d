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

// Covers columns from `at` on with vectors of that tag, as far as they fit. An operand whose step
// is 0 repeats one value.
template <bool kStepsX, bool kStepsY, typename Tag, typename F>
HWY_INLINE void MapWith(Tag tag, const F& f, const float* x, const float* y, int64_t& at, int64_t n,
                        float* out) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  for (; at + lanes <= n; at += lanes) {
    const auto a = kStepsX ? hn::LoadU(tag, x + at) : hn::Set(tag, *x);
    const auto b = kStepsY ? hn::LoadU(tag, y + at) : hn::Set(tag, *y);
    hn::StoreU(f(tag, a, b), tag, out + at);
  }
}

// Rows are often narrow, so their ends go through narrower vectors and not through a buffer.
template <bool kStepsX, bool kStepsY, typename F>
HWY_INLINE void MapRows(const F& f, const BroadcastPlan::Axis rows, const float* x, const float* y,
                        int64_t n, float* out) {
  for (int64_t row = 0; row < rows.extent; ++row, out += n) {
    const float* a = x + row * rows.x_stride;
    const float* b = y + row * rows.y_stride;
    int64_t at = 0;
    MapWith<kStepsX, kStepsY>(Floats(), f, a, b, at, n, out);
    MapWith<kStepsX, kStepsY>(hn::CappedTag<float, 4>(), f, a, b, at, n, out);
    MapWith<kStepsX, kStepsY>(hn::CappedTag<float, 1>(), f, a, b, at, n, out);
  }
}

// Min and max instructions drop a NaN in one operand, which would hide a diverged model.
template <typename Lanes>
HWY_INLINE Lanes KeepNan(Lanes a, Lanes b, Lanes result) {
  return hn::IfThenElse(hn::And(hn::Eq(a, a), hn::Eq(b, b)), result, hn::Add(a, b));
}

}  // namespace

// The strides of `columns` are 0 or 1, and not both 0.
void BinaryRows(BinaryOp op, BroadcastPlan::Axis rows, BroadcastPlan::Axis columns, const float* x,
                const float* y, float* out) {
  const auto map = [&](const auto& f) HWY_ATTR {
    if (columns.x_stride == 0) return MapRows<false, true>(f, rows, x, y, columns.extent, out);
    if (columns.y_stride == 0) return MapRows<true, false>(f, rows, x, y, columns.extent, out);
    MapRows<true, true>(f, rows, x, y, columns.extent, out);
  };
  switch (op) {
    case BinaryOp::kAdd:
      return map([](auto, auto a, auto b) HWY_ATTR { return hn::Add(a, b); });
    case BinaryOp::kSub:
      return map([](auto, auto a, auto b) HWY_ATTR { return hn::Sub(a, b); });
    case BinaryOp::kMul:
      return map([](auto, auto a, auto b) HWY_ATTR { return hn::Mul(a, b); });
    case BinaryOp::kDiv:
      return map([](auto, auto a, auto b) HWY_ATTR { return hn::Div(a, b); });
    case BinaryOp::kMax:
      return map([](auto, auto a, auto b) HWY_ATTR { return KeepNan(a, b, hn::Max(a, b)); });
    case BinaryOp::kMin:
      return map([](auto, auto a, auto b) HWY_ATTR { return KeepNan(a, b, hn::Min(a, b)); });
    case BinaryOp::kLess:
      return map([](auto tag, auto a, auto b)
                     HWY_ATTR { return hn::IfThenElseZero(hn::Lt(a, b), hn::Set(tag, 1)); });
    case BinaryOp::kEqual:
      return map([](auto tag, auto a, auto b)
                     HWY_ATTR { return hn::IfThenElseZero(hn::Eq(a, b), hn::Set(tag, 1)); });
    case BinaryOp::kSecond:
      return map([](auto, auto, auto b) HWY_ATTR { return b; });
  }
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(BinaryRows);

void Binary(BinaryOp op, const float* x, Dims x_dims, const float* y, Dims y_dims, float* out,
            Dims out_dims) {
  const BroadcastPlan plan = PlanBroadcast(x_dims, y_dims, out_dims);
  const BroadcastPlan::Axis inner = plan.axes[0];
  const BroadcastPlan::Axis next = plan.axes[1];
  const auto run = HWY_DYNAMIC_DISPATCH(BinaryRows);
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
      // Whole rows as far as the next axis goes, or else a part of one.
      const int64_t column = begin % inner.extent;
      const int64_t n = std::min(end - begin, inner.extent - column);
      const int64_t rows =
          n < inner.extent ? 1 : std::min((end - begin) / n, next.extent - begin / n % next.extent);
      run(op, {rows, next.x_stride, next.y_stride}, {n, inner.x_stride, inner.y_stride}, x + x_at,
          y + y_at, out + begin);
      begin += rows * n;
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

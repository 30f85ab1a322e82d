#include "kernels/cpu/broadcast_plan.h"
#include "kernels/cuda/activations.h"
#include "kernels/cuda/elementwise.h"
#include "kernels/cuda/map.h"

namespace hedgerow::gpu {
namespace {

using cpu::BinaryOp;

HEDGEROW_DEVICE float BinaryValue(BinaryOp op, float x, float y) {
  switch (op) {
    case BinaryOp::kAdd:
      return x + y;
    case BinaryOp::kSub:
      return x - y;
    case BinaryOp::kMul:
      return x * y;
    case BinaryOp::kDiv:
      return x / y;
    case BinaryOp::kMax:
      return Larger(x, y);
    case BinaryOp::kMin:
      return Smaller(x, y);
    case BinaryOp::kLess:
      return x < y ? 1 : 0;
    case BinaryOp::kEqual:
      return x == y ? 1 : 0;
    case BinaryOp::kSecond:
      break;
  }
  return y;
}

// Runs body(where in the output, where in x, where in y) for each element.
template <typename Body>
struct Walker {
  cpu::BroadcastPlan plan;
  Body body;

  HEDGEROW_DEVICE void operator()(int64_t row, int64_t column) const {
    int64_t x_at = column * plan.axes[0].x_stride;
    int64_t y_at = column * plan.axes[0].y_stride;
    int64_t rest = row;
    for (size_t i = 1; i < cpu::kMaxRank; ++i) {
      if (i >= plan.rank) break;
      const int64_t outer = i + 1 < plan.rank ? rest / plan.axes[i].extent : 0;
      const int64_t index = rest - outer * plan.axes[i].extent;
      x_at += index * plan.axes[i].x_stride;
      y_at += index * plan.axes[i].y_stride;
      rest = outer;
    }
    body(row * plan.axes[0].extent + column, x_at, y_at);
  }
};

template <typename Body>
void LaunchWalk(const cpu::BroadcastPlan& plan, const Body& body) {
  if (plan.elements == 0) return;
  Launch({plan.elements / plan.axes[0].extent}, plan.axes[0].extent, Walker<Body>{plan, body});
}

struct AddInTurn {
  template <typename... Floats>
  HEDGEROW_DEVICE float operator()(int64_t /*i*/, Floats... terms) const {
    return (... + terms);
  }
};

}  // namespace

void Binary(BinaryOp op, const float* x, cpu::Dims x_dims, const float* y, cpu::Dims y_dims,
            float* out, cpu::Dims out_dims) {
  const cpu::BroadcastPlan plan = cpu::PlanBroadcast(x_dims, y_dims, out_dims);
  if (plan.rank <= 1 && plan.axes[0].x_stride == 1 && plan.axes[0].y_stride == 1) {
    const auto combine = HEDGEROW_BODY(int64_t /*i*/, float a, float b) {
      return BinaryValue(op, a, b);
    };
    return Map(plan.elements, out, combine, x, y);
  }
  LaunchWalk(
      plan, HEDGEROW_BODY(int64_t at, int64_t x_at, int64_t y_at) {
        out[at] = BinaryValue(op, x[x_at], y[y_at]);
      });
}

void Broadcast(const float* x, cpu::Dims x_dims, float* out, cpu::Dims out_dims, float divisor) {
  LaunchWalk(
      cpu::PlanBroadcast(x_dims, out_dims, out_dims),
      HEDGEROW_BODY(int64_t at, int64_t x_at, int64_t /*y_at*/) { out[at] = x[x_at] / divisor; });
}

void AddArrays(std::span<const float* const> terms, int64_t n, float* out) {
  const float* sum = terms[0];
  if (terms.size() == 1) Map(n, out, AddInTurn(), sum);
  for (size_t i = 1; i < terms.size(); i += 3, sum = out) {
    const size_t left = terms.size() - i;
    if (left == 1) Map(n, out, AddInTurn(), sum, terms[i]);
    if (left == 2) Map(n, out, AddInTurn(), sum, terms[i], terms[i + 1]);
    if (left >= 3) Map(n, out, AddInTurn(), sum, terms[i], terms[i + 1], terms[i + 2]);
  }
}

void ApplyMask(const float* x, const float* mask, int64_t n, float* out) {
  const auto keep = HEDGEROW_BODY(int64_t /*i*/, float value, float kept) {
    return kept != 0 ? value : 0.0F;
  };
  Map(n, out, keep, x, mask);
}

}  // namespace hedgerow::gpu

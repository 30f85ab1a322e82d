#include "kernels/cuda/elementwise.h"

#include <utility>

#include "kernels/cpu/binary.h"
#include "kernels/cuda/launch.h"

namespace hedgerow::gpu {
namespace {

template <typename Function, typename Indices>
struct Mapping;

template <typename Function, size_t... kInput>
struct Mapping<Function, std::index_sequence<kInput...>> {
  const float* inputs[sizeof...(kInput)];
  float* out;
  int64_t n;
  bool wide;
  Function function;

  HEDGEROW_DEVICE void operator()(int64_t pack) const {
    const int64_t first = pack * kWide;
    if (!wide || first + kWide > n) {
      for (int64_t i = first; i < first + kWide && i < n; ++i) {
        out[i] = function(i, inputs[kInput][i]...);
      }
      return;
    }
    const Pack<kWide> packs[] = {Load<kWide>(inputs[kInput] + first)...};
    Pack<kWide> result;
    for (int lane = 0; lane < kWide; ++lane) {
      result.lane[lane] = function(first + lane, packs[kInput].lane[lane]...);
    }
    Store(out + first, result);
  }
};

// out[i] = function(i, inputs[i]...) for i < n, a pack to a thread. `out` may be an input.
template <typename Function, typename... Floats>
void Map(int64_t n, float* out, const Function& function, const Floats*... inputs) {
  Launch({(n + kWide - 1) / kWide},
         Mapping<Function, std::index_sequence_for<Floats...>>{
             {inputs...}, out, n, IsAlignedForWidePacks({out, inputs...}, {}), function});
}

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

#include "kernels/cpu/binary.h"
#include "kernels/cuda/elementwise.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/reduce.h"

namespace hedgerow::gpu {
namespace {

enum class Fold : uint8_t { kSum, kWeightedSum, kMax };

// [outer, rows, width] -> [outer, groups, width]. Group g takes the rows g, g + groups and so on,
// so that neighbouring threads read neighbouring floats however narrow the rows are.
struct TreeLevel {
  const float* x;
  const float* weights;
  float* out;
  ReducedRun run;
  int64_t groups;
  ReduceFinish finish;
};

template <Fold kFold, int kLanes>
struct FoldGroup {
  // A thread starts this many loads before it uses the first.
  static constexpr int kLoads = kLanes == 1 ? 16 : 8;

  TreeLevel level;

  HEDGEROW_DEVICE void operator()(int64_t outer, int64_t part) const {
    const int64_t size = level.run.rows * level.run.width;
    const int64_t stride = level.groups * level.run.width;
    const int64_t first = part * kLanes;
    const float* x = level.x + outer * size;
    Pack<kLanes> total = Repeated(kFold == Fold::kMax ? -INFINITY : 0.0F);
    int64_t row = kFold == Fold::kWeightedSum ? first / level.run.width : 0;
    for (int64_t at = first; at < size; at += kLoads * stride, row += kLoads * level.groups) {
      Pack<kLanes> values[kLoads];
      Pack<kLanes> weights[kLoads] = {};
      for (int i = 0; i < kLoads; ++i) {
        // Past the end it loads the first again, so that no load waits for a branch.
        const int64_t ahead = at + i * stride < size ? i : 0;
        values[i] = Load<kLanes>(x + at + ahead * stride);
        if (kFold == Fold::kWeightedSum) weights[i] = WeightsOf(row + ahead * level.groups);
      }
      for (int i = 0; i < kLoads; ++i) {
        if (at + i * stride < size) Take(values[i], weights[i], total);
      }
    }
    Store(level.out + outer * stride + first, Finished(total));
  }

  static HEDGEROW_DEVICE Pack<kLanes> Repeated(float value) {
    Pack<kLanes> pack;
    for (float& lane : pack.lane) lane = value;
    return pack;
  }

  // A pack lies in one row, unless the rows are single floats.
  HEDGEROW_DEVICE Pack<kLanes> WeightsOf(int64_t row) const {
    return level.run.width == 1 ? Load<kLanes>(level.weights + row) : Repeated(level.weights[row]);
  }

  static HEDGEROW_DEVICE void Take(const Pack<kLanes>& values, const Pack<kLanes>& weights,
                                   Pack<kLanes>& total) {
    for (int i = 0; i < kLanes; ++i) {
      float& lane = total.lane[i];
      if (kFold == Fold::kSum) lane += values.lane[i];
      if (kFold == Fold::kWeightedSum) lane = fmaf(values.lane[i], weights.lane[i], lane);
      if (kFold == Fold::kMax) lane = Larger(lane, values.lane[i]);
    }
  }

  HEDGEROW_DEVICE Pack<kLanes> Finished(Pack<kLanes> total) const {
    for (float& lane : total.lane) {
      if (level.finish.divisor != 1) lane /= level.finish.divisor;
      if (level.finish.shift != nullptr) lane += *level.finish.shift;
      if (level.finish.relu) lane = Relu(lane);
    }
    return total;
  }
};

// Whether the reduction is so small that launching its kernels takes longer than moving its bytes.
bool IsSmall(ReducedRun run) { return run.outer * run.rows * run.width <= 1 << 16; }

int64_t GroupsOf(ReducedRun run) {
  const int64_t fan_in = IsSmall(run) ? 128 : 32;
  const int64_t groups = (run.rows + fan_in - 1) / fan_in;
  return groups > 1 && run.width == 1 ? (groups + kWide - 1) / kWide * kWide : groups;
}

template <Fold kFold>
void LaunchLevel(const TreeLevel& level) {
  const ReducedRun& run = level.run;
  const int64_t stride = level.groups * run.width;
  const int64_t width = run.width == 1 ? run.rows : run.width;
  if (!IsSmall(run) &&
      IsAlignedForWidePacks({level.x, level.weights, level.out}, {width, stride})) {
    Launch({run.outer}, stride / kWide, FoldGroup<kFold, kWide>{level});
  } else {
    Launch({run.outer}, stride, FoldGroup<kFold, 1>{level});
  }
}

}  // namespace

const float* Reducer::ReduceRun(cpu::ReduceOp op, const float* x, ReducedRun run,
                                const float* weights, float* out, ReduceFinish finish) {
  do {
    TreeLevel level{x, weights, out, run, GroupsOf(run), finish};
    if (level.groups > 1 || out == nullptr) {
      level.out = scratch_[level_++ % 2].Reserve(run.outer * level.groups * run.width);
      level.finish = {};
    }
    if (op == cpu::ReduceOp::kMax) {
      LaunchLevel<Fold::kMax>(level);
    } else if (weights != nullptr) {
      LaunchLevel<Fold::kWeightedSum>(level);
    } else {
      LaunchLevel<Fold::kSum>(level);
    }
    x = level.out;
    weights = nullptr;
    run.rows = level.groups;
  } while (run.rows > 1);
  return x;
}

void Reducer::Reduce(cpu::ReduceOp op, const float* x, cpu::Dims x_dims, float* out,
                     cpu::Dims out_dims, float divisor) {
  int64_t out_size = 1;
  for (const int64_t extent : out_dims) out_size *= extent;
  const cpu::BroadcastPlan plan = cpu::PlanBroadcast(x_dims, out_dims, x_dims);
  int64_t size = plan.elements;
  if (size == 0) return FillFloats(0, out_size, out);
  if (size == out_size) return Broadcast(x, x_dims, out, x_dims, divisor);
  level_ = 0;
  int64_t width = 1;
  for (size_t i = 0; i < plan.rank; ++i) {
    const int64_t extent = plan.axes[i].extent;
    if (plan.axes[i].y_stride != 0) {
      width *= extent;
      continue;
    }
    size /= extent;
    x = ReduceRun(op, x, {size / width, extent, width}, nullptr, size == out_size ? out : nullptr,
                  {divisor});
  }
}

void Reducer::WeightedSum(const float* x, ReducedRun run, const float* weights, float* out,
                          ReduceFinish finish) {
  level_ = 0;
  ReduceRun(cpu::ReduceOp::kSum, x, run, weights, out, finish);
}

}  // namespace hedgerow::gpu

#include "kernels/cpu/reduce.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/reduce.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vector_loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {

// out[j] = the reduction of x[i][j] over i, for rows >= 1 rows of `width`.
void ReduceRows(ReduceOp op, const float* HWY_RESTRICT x, int64_t rows, int64_t width,
                float* HWY_RESTRICT out) {
  if (op == ReduceOp::kSum && width == 1) {
    const int64_t lanes = LaneCount();
    Vector sum = hn::Zero(Floats());
    int64_t i = 0;
    for (; i + lanes <= rows; i += lanes) sum = hn::Add(sum, hn::LoadU(Floats(), x + i));
    float total = SumLanes(sum);
    for (; i < rows; ++i) total += x[i];
    *out = total;
    return;
  }
  std::copy_n(x, width, out);
  for (int64_t i = 1; i < rows; ++i) {
    const float* row = x + i * width;
    if (op == ReduceOp::kSum) {
      for (int64_t j = 0; j < width; ++j) out[j] += row[j];
    } else {
      for (int64_t j = 0; j < width; ++j) {
        out[j] = row[j] > out[j] || std::isnan(row[j]) ? row[j] : out[j];
      }
    }
  }
}

bool AllFiniteRun(const float* x, int64_t n) {
  constexpr uint32_t kExponent = 0x7f800000;
  uint32_t largest = 0;
  for (int64_t i = 0; i < n; ++i) {
    largest = std::max(largest, std::bit_cast<uint32_t>(x[i]) & kExponent);
  }
  return largest != kExponent;
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(ReduceRows);
HWY_EXPORT(AllFiniteRun);

namespace {

// Long axes are reduced as a tree with this fan-in, for accuracy and to make tasks.
constexpr int64_t kFanIn = 128;

int64_t ElementCount(Dims dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1}, std::multiplies<>());
}

// [outer, rows, width] -> [outer, ceil(rows / kFanIn), width]
void ReduceLevel(ReduceOp op, const float* x, int64_t outer, int64_t rows, int64_t width,
                 float* out) {
  const int64_t groups = BlockCount(rows, kFanIn);
  const auto reduce_rows = HWY_DYNAMIC_DISPATCH(ReduceRows);
  const int64_t grain = RowsPerTask(std::min(rows, kFanIn) * width);
  ParallelBlocks(outer * groups, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t first = i % groups * kFanIn;
      reduce_rows(op, x + (i / groups * rows + first) * width, std::min(kFanIn, rows - first),
                  width, out + i * width);
    }
  });
}

}  // namespace

void Reduce(ReduceOp op, const float* x, Dims x_dims, float* out, Dims out_dims,
            std::vector<float>& scratch) {
  const int64_t out_size = ElementCount(out_dims);
  int64_t size = ElementCount(x_dims);
  if (size == 0) {
    std::fill_n(out, out_size, 0.0F);
    return;
  }
  if (size == out_size) {
    ParallelBlocks(size, kTaskElements,
                   [=](int64_t begin, int64_t end) { std::copy(x + begin, x + end, out + begin); });
    return;
  }
  std::array<int64_t, kMaxRank> kept{};
  kept.fill(1);
  std::ranges::copy(out_dims, kept.begin() + (x_dims.size() - out_dims.size()));

  // Levels alternate between the two halves of the scratch. The first level is the largest.
  size_t half = 0;
  size_t level = 0;
  int64_t width = 1;
  for (size_t axis = x_dims.size(); axis > 0;) {
    if (kept[axis - 1] != 1) {
      width *= x_dims[--axis];
      continue;
    }
    int64_t rows = 1;
    while (axis > 0 && kept[axis - 1] == 1) rows *= x_dims[--axis];
    const int64_t outer = size / (rows * width);
    for (; rows > 1; rows = BlockCount(rows, kFanIn), ++level) {
      size = outer * BlockCount(rows, kFanIn) * width;
      if (level == 0 && size != out_size) {
        half = static_cast<size_t>(size);
        scratch.resize(std::max(scratch.size(), 2 * half));
      }
      float* target = size == out_size ? out : scratch.data() + level % 2 * half;
      ReduceLevel(op, x, outer, rows, width, target);
      x = target;
    }
  }
}

void SumProducts(const float* x, Dims x_dims, const float* y, Dims y_dims, Dims dims, float* out,
                 Dims out_dims) {
  if (std::ranges::equal(dims, out_dims))
    return Binary(BinaryOp::kMul, x, x_dims, y, y_dims, out, dims);
  if (ElementCount(dims) == 0) {
    std::fill_n(out, ElementCount(out_dims), 0.0F);
    return;
  }
  constexpr int64_t kTilesPerTask = 8;
  const int64_t row = ElementCount(dims.subspan(1));
  const int64_t tile = out_dims[0] == dims[0] ? RowsPerTask(kTilesPerTask * row) : dims[0];
  ParallelBlocks(dims[0], kTilesPerTask * tile, [&](int64_t begin, int64_t end) {
    thread_local AlignedFloats storage;
    thread_local std::vector<float> scratch;
    float* products = storage.Take(tile * row);
    for (int64_t first = begin; first < end; first += tile) {
      const auto start = [&](Dims of) {
        return of[0] == 1 ? 0 : first * ElementCount(of.subspan(1));
      };
      std::array<std::array<int64_t, kMaxRank>, 4> room;
      const auto cut = [&](Dims of, int i) {
        std::ranges::copy(of, room[i].begin());
        room[i][0] = std::min({of[0], tile, end - first});
        return Dims(room[i]).first(of.size());
      };
      const Dims own = cut(dims, 0);
      Binary(BinaryOp::kMul, x + start(x_dims), cut(x_dims, 1), y + start(y_dims), cut(y_dims, 2),
             products, own);
      Reduce(ReduceOp::kSum, products, own, out + start(out_dims), cut(out_dims, 3), scratch);
    }
  });
}

bool AllFinite(const float* x, int64_t n) { return HWY_DYNAMIC_DISPATCH(AllFiniteRun)(x, n); }

}  // namespace hedgerow::cpu
#endif

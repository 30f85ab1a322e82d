#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/cpu/keyed_gemm.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/processor.h"
#include "kernels/cpu/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/keyed_gemm_grad.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/arithmetic-inl.h"
#include "kernels/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

// The gradients of this many groups are summed, and then multiplied while they are in cache.
constexpr int64_t kGroupsAtOnce = 48;
// The rows and the vectors of a tile of each gradient. A field's width is the short side of both.
constexpr int64_t kWeightRows = 4;
constexpr int64_t kWeightVectors = 3;
constexpr int64_t kInputRows = 6;
constexpr int64_t kInputVectors = hn::MaxLanes(Floats()) < kMaxLanes ? 2 : 1;

constexpr int64_t RoundedUp(int64_t count, int64_t unit) { return BlockCount(count, unit) * unit; }

// The rows of each group in a block: those of group g are order[offsets[g]...offsets[g + 1]).
struct Members {
  Members(const int32_t* groups, int64_t rows) {
    for (int64_t i = 0; i < rows; ++i) {
      const int64_t group = groups != nullptr ? groups[i] : i;
      count = std::max(count, group + 1);
      ++offsets[group];
    }
    std::partial_sum(offsets, offsets + count + 1, offsets);
    for (auto i = static_cast<int32_t>(rows) - 1; i >= 0; --i) {
      order[--offsets[groups != nullptr ? groups[i] : i]] = i;
    }
  }

  int64_t count = 0;
  int32_t offsets[kKeyedRows + 1] = {};
  int32_t order[kKeyedRows] = {};
};

// out[g - first] = the sum of the rows of group g, each of n floats. The rows come from far away,
// so each is fetched while an earlier one is added.
HWY_NOINLINE void SumMembers(const float* rows, int64_t n, const Members& members, int64_t first,
                             int64_t last, float* out, int64_t out_stride) {
  constexpr int64_t kAhead = 2;
  const Floats tag;
  const int64_t step = 2 * LaneCount();
  const int64_t whole = n / step * step;
  const int64_t end = members.offsets[members.count];
  for (int64_t g = first; g < last; ++g, out += out_stride) {
    for (int64_t at = members.offsets[g]; at < members.offsets[g + 1]; ++at) {
      const float* row = rows + members.order[at] * n;
      const float* next = rows + members.order[std::min(at + kAhead, end - 1)] * n;
      const bool adds = at > members.offsets[g];
      const auto take = [&](int64_t j) HWY_ATTR {
        const Vector own = hn::LoadU(tag, row + j);
        hn::StoreU(adds ? hn::Add(hn::LoadU(tag, out + j), own) : own, tag, out + j);
      };
      for (int64_t j = 0; j < whole; j += step) {
        Prefetch(next + j);
        take(j);
        take(j + LaneCount());
      }
      for (int64_t j = whole; j < n; ++j) out[j] = adds ? out[j] + row[j] : row[j];
    }
  }
}

// out[height, n] += inputs[count, height] transposed x sums[count, n], in whole tiles.
HWY_NOINLINE void AddWeightGradient(const float* inputs, const float* sums, int64_t count,
                                    int64_t height, int64_t n, float* out) {
  const Floats tag;
  for (int64_t j = 0; j < n; j += kWeightVectors * LaneCount()) {
    for (int64_t i = 0; i < height; i += kWeightRows) {
      const auto add = [&](Vector sum, int64_t row, int64_t column) HWY_ATTR {
        float* to = out + (i + row) * n + j + column;
        hn::StoreU(hn::Add(hn::LoadU(tag, to), sum), tag, to);
      };
      ForTile<InFloats, kWeightRows, kWeightVectors>({inputs + i, 1, height}, {sums + j, n, 1},
                                                     count, add);
    }
  }
}

// out[count, width] = sums[count, n] x weights[n, width], in whole tiles.
HWY_NOINLINE void FindInputGradient(StridedMatrix sums, const float* weights, int64_t count,
                                    int64_t n, int64_t width, float* out) {
  for (int64_t j = 0; j < width; j += kInputVectors * LaneCount()) {
    for (int64_t i = 0; i < count; i += kInputRows) {
      const auto store = [&](Vector sum, int64_t row, int64_t column) HWY_ATTR {
        hn::StoreU(sum, Floats(), out + (i + row) * width + j + column);
      };
      ForTile<InFloats, kInputRows, kInputVectors>(sums.From(i, 0), {weights + j, width, 1}, n,
                                                   store);
    }
  }
}

}  // namespace

// Writes the run's part of both gradients. That of a must start as zeros, or be null.
void DifferentiateRun(const float* a, const ColumnRun& run, const float* b, const float* c_grad,
                      int64_t m, int64_t n, int64_t k, KeyedGradients out) {
  // The scratch memory is padded to whole tiles. What the padding holds reaches no result.
  const int64_t height = RoundedUp(run.width, kWeightRows);
  const int64_t width = RoundedUp(run.width, kInputVectors * LaneCount());
  const int64_t stride = RoundedUp(n, kWeightVectors * LaneCount());
  thread_local AlignedFloats scratch;
  float* const sums = scratch.Take((kGroupsAtOnce + height) * stride + n * width +
                                   kGroupsAtOnce * (width + height));
  float* const b_grad = sums + kGroupsAtOnce * stride;
  float* const weights = b_grad + height * stride;
  float* const a_grad = weights + n * width;
  float* const inputs = a_grad + kGroupsAtOnce * width;
  if (out.a != nullptr) Transpose(b + run.first * n, n, run.width, n, weights, width);
  std::fill_n(b_grad, height * stride, 0.0F);
  for (int64_t row = 0; row < m; row += kKeyedRows) {
    const Members members(run.groups != nullptr ? run.groups + row : nullptr,
                          std::min(kKeyedRows, m - row));
    for (int64_t first = 0; first < members.count; first += kGroupsAtOnce) {
      const int64_t count = std::min(kGroupsAtOnce, members.count - first);
      const auto place = [&](int64_t g) {
        return (row + members.order[members.offsets[first + g]]) * k + run.first;
      };
      for (int64_t g = 0; g < count; ++g) CopyFew(a + place(g), run.width, inputs + g * height);
      SumMembers(c_grad + row * n, n, members, first, first + count, sums, stride);
      AddWeightGradient(inputs, sums, count, height, stride, b_grad);
      if (out.a == nullptr) continue;
      FindInputGradient({sums, stride, 1}, weights, count, n, width, a_grad);
      for (int64_t g = 0; g < count; ++g) CopyFew(a_grad + g * width, run.width, out.a + place(g));
    }
  }
  for (int64_t i = 0; i < run.width; ++i) {
    std::copy_n(b_grad + i * stride, n, out.b + (run.first + i) * n);
  }
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(DifferentiateRun);

namespace {

// Plain products skip the zeros of a ReLU's gradient, which sums over groups mostly lose. So they
// are the faster unless the groups leave at most half of the work.
bool GroupsPay(const std::vector<ColumnRun>& runs, int64_t m, int64_t k) {
  int64_t work = 0;
  for (const ColumnRun& run : runs) {
    for (int64_t row = 0; row < m; row += kKeyedRows) {
      const int64_t rows = std::min(kKeyedRows, m - row);
      int32_t last = run.groups != nullptr ? 0 : static_cast<int32_t>(rows) - 1;
      for (int64_t i = 0; run.groups != nullptr && i < rows; ++i) {
        last = std::max(last, run.groups[row + i]);
      }
      work += (last + 1) * run.width;
    }
  }
  return 2 * work <= m * k;
}

}  // namespace

void KeyedGemmGrad(const float* a, const KeyedColumns& keyed, const float* b, const float* c_grad,
                   int64_t m, int64_t n, int64_t k, KeyedGradients out) {
  const std::vector<ColumnRun> runs = RunsOf(keyed, m, k);
  if (!GroupsPay(runs, m, k)) {
    Gemm({a, true}, {c_grad}, k, n, m, out.b);
    Gemm({c_grad}, {b, true}, m, k, n, out.a);
    return;
  }
  ParallelBlocks(m * k, kTaskElements,
                 [&](int64_t begin, int64_t end) { std::fill(out.a + begin, out.a + end, 0.0F); });
  ParallelFor(std::ssize(runs), [&](int64_t i) {
    const bool needs_input = runs[i].groups != nullptr || out.of_all_columns;
    HWY_DYNAMIC_DISPATCH(DifferentiateRun)(a, runs[i], b, c_grad, m, n, k,
                                           {out.b, needs_input ? out.a : nullptr});
  });
}

}  // namespace hedgerow::cpu
#endif

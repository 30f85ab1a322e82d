#include "kernels/cpu/in_batch_softmax.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/unary.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/in_batch_softmax.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/small_product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hedgerow::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kScoreRows = 32;
// Each task has its own gradient of the items, which is then added to the others.
constexpr int64_t kFewestTaskRows = 4 * kScoreRows;
constexpr int64_t kMostTasks = 32;

// Turns a row of scores into the gradient of its loss times `factor`, and returns that loss.
HWY_INLINE float DifferentiateRow(int64_t label, float factor, int64_t n, float* row) {
  const Floats tag;
  const int64_t lanes = LaneCount();
  Vector most = hn::Load(tag, row);
  for (int64_t j = lanes; j < n; j += lanes) most = hn::Max(most, hn::Load(tag, row + j));
  most = hn::MaxOfLanes(tag, most);
  Map(n, row, [&](Vector score) HWY_ATTR { return hn::Sub(score, most); }, row);
  const float shortfall = -row[label];
  Unary(UnaryOp::kExp, row, n, row);
  Vector sums = hn::Zero(tag);
  for (int64_t j = 0; j < n; j += lanes) sums = hn::Add(sums, hn::Load(tag, row + j));
  const float sum = SumLanes(sums);
  const float of_label = (row[label] / sum - 1) * factor;
  Map(
      n, row, [&](Vector power) HWY_ATTR { return hn::Mul(power, hn::Set(tag, factor / sum)); },
      row);
  row[label] = of_label;
  return std::log(sum) + shortfall;
}

// For each example, the next one with its key, in a ring.
std::vector<int64_t> LinkEqualKeys(const uint64_t* keys, int64_t n) {
  std::vector<std::pair<uint64_t, int64_t>> sorted(n);
  for (int64_t i = 0; i < n; ++i) sorted[i] = {keys[i], i};
  std::ranges::sort(sorted);
  std::vector<int64_t> next(n);
  for (int64_t i = 0, first = 0; i < n; ++i) {
    if (sorted[i].first != sorted[first].first) first = i;
    const bool is_last = i + 1 == n || sorted[i + 1].first != sorted[i].first;
    next[sorted[i].second] = sorted[is_last ? first : i + 1].second;
  }
  return next;
}

// Adds up the tasks' matrices of `n` rows, which lie one after another.
void AddParts(PaddedMatrix parts, int64_t tasks, int64_t n, int64_t width, float* out) {
  ParallelBlocks(n, RowsPerTask(tasks * width), [&](int64_t begin, int64_t end) HWY_ATTR {
    for (int64_t task = 1; task < tasks; ++task) {
      Map((end - begin) * parts.stride, parts[begin],
          [](Vector a, Vector b) HWY_ATTR { return hn::Add(a, b); }, parts[begin],
          parts[task * PaddedRows(n) + begin]);
    }
    for (int64_t i = begin; i < end; ++i) CopyFew(parts[i], width, out + i * width);
  });
}

}  // namespace

void ScoreInBatch(const InBatchScores& x, float* losses, float* queries_grad, float* items_grad) {
  const int64_t n = x.examples;
  const int64_t width = x.width;
  // Rows of an odd number of cache lines do not crowd into the same sets of the cache.
  const int64_t columns = (BlockCount(n, kMaxLanes) | 1) * kMaxLanes;
  const int64_t task_rows = std::max(kFewestTaskRows, BlockCount(n, kMostTasks));
  const int64_t tasks = BlockCount(n, task_rows);
  thread_local AlignedFloats shared;
  const auto [items, turned, corrections, parts] = TakeMatrices(
      shared, {{n, width}, {width, columns}, {1, columns}, {tasks * PaddedRows(n), width}});
  Pad({x.items, width, 1}, n, width, items);
  Pad({x.items, 1, width}, width, n, turned);
  std::fill(std::copy_n(x.corrections, n, corrections.data), corrections[1], -INFINITY);
  const std::vector<int64_t> same_key = LinkEqualKeys(x.keys, n);

  ParallelBlocks(n, task_rows, [&](int64_t begin, int64_t end) HWY_ATTR {
    thread_local AlignedFloats own;
    const auto [queries, scores] = TakeMatrices(own, {{kScoreRows, width}, {kScoreRows, columns}});
    const PaddedMatrix part{parts[begin / task_rows * PaddedRows(n)], parts.stride};
    for (int64_t first = begin; first < end; first += kScoreRows) {
      const int64_t rows = std::min(kScoreRows, end - first);
      Pad({x.queries + first * width, width, 1}, rows, width, queries);
      SmallProduct(queries.View(), turned, rows, width, {corrections.data, 0}, scores);
      for (int64_t i = first; i < first + rows; ++i) {
        float* row = scores[i - first];
        for (int64_t j = same_key[i]; j != i; j = same_key[j]) row[j] = -INFINITY;
        losses[i] = DifferentiateRow(i, x.factors[i], columns, row);
      }
      if (items_grad != nullptr) {
        SmallProduct(scores.View().Transposed(), queries, n, rows,
                     first > begin ? part : PaddedMatrix(), part);
      }
      if (queries_grad == nullptr) continue;
      SmallProduct(scores.View(), items, rows, n, {}, queries);
      for (int64_t i = 0; i < rows; ++i)
        CopyFew(queries[i], width, queries_grad + (first + i) * width);
    }
  });
  if (items_grad != nullptr) AddParts(parts, tasks, n, width, items_grad);
}

}  // namespace hedgerow::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hedgerow::cpu {

HWY_EXPORT(ScoreInBatch);

void InBatchSoftmax(const InBatchScores& x, float* losses, float* queries_grad, float* items_grad) {
  if (x.examples > 0) HWY_DYNAMIC_DISPATCH(ScoreInBatch)(x, losses, queries_grad, items_grad);
}

}  // namespace hedgerow::cpu
#endif

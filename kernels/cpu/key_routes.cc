#include "kernels/cpu/key_routes.h"

#include <algorithm>
#include <numeric>

#include "kernels/cpu/binary.h"
#include "kernels/cpu/parallel.h"
#include "kernels/math/hash.h"

namespace hedgerow::cpu {

void SortByOwner(const uint64_t* keys, const int32_t* offsets, int64_t n, KeyRequest* requests,
                 int32_t* places, std::span<int64_t> counts) {
  const uint64_t ranks = counts.size();
  std::ranges::fill(counts, 0);
  for (int64_t i = 0; i < n; ++i) ++counts[math::ShardOf(keys[i], ranks)];
  // Each count becomes the next free place in its rank's range, and so finishes at that range's
  // end.
  std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), int64_t{0});
  for (int64_t i = 0; i < n; ++i) {
    const int64_t at = counts[math::ShardOf(keys[i], ranks)]++;
    requests[at] = {keys[i], offsets[i + 1] - offsets[i]};
    places[at] = static_cast<int32_t>(i);
  }
  std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
}

void KeysOfRequests(std::span<const KeyRequest> requests, uint64_t* keys) {
  std::ranges::transform(requests, keys, &KeyRequest::key);
}

int64_t SumOccurrences(std::span<const KeyRequest> requests, const int32_t* index, int64_t keys,
                       int32_t* offsets) {
  // The sums are unsigned, so that an overflow wraps around and is not undefined.
  auto* sums = reinterpret_cast<uint32_t*>(offsets);
  std::fill_n(sums, keys + 1, 0);
  int64_t total = 0;
  for (size_t i = 0; i < requests.size(); ++i) {
    sums[index[i] + 1] += static_cast<uint32_t>(requests[i].occurrences);
    total += requests[i].occurrences;
  }
  std::partial_sum(sums, sums + keys + 1, sums);
  return total;
}

void ScatterRows(const float* rows, int64_t width, const int32_t* places, int64_t n, float* out) {
  ParallelBlocks(n, RowsPerTask(width), [&](int64_t begin, int64_t end) {
    if (width == 1) {
      for (int64_t i = begin; i < end; ++i) out[places[i]] = rows[i];
      return;
    }
    for (int64_t i = begin; i < end; ++i) {
      std::copy_n(rows + i * width, width, out + places[i] * width);
    }
  });
}

void AddRuns(const float* addends, int runs, int64_t n, float* out) {
  for (int run = 1; run < runs; ++run) {
    Binary(BinaryOp::kAdd, run == 1 ? addends : out, addends + run * n, n, out);
  }
}

}  // namespace hedgerow::cpu

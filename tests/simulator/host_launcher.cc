// Runs kernels' bodies one thread after another, in an order that differs with every launch.
#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/primitives.h"
#include "kernels/math/hash.h"

namespace hedgerow::gpu {

void detail::RunOnHost(int64_t threads, FunctionRef<void(int64_t)> body) {
  // A launch outside a queue would fail on a real GPU.
  CurrentQueue();
  thread_local uint64_t launches = 0;
  const uint64_t salt = math::Mix(++launches);
  const uint64_t mask = std::bit_ceil(static_cast<uint64_t>(threads)) - 1;
  const int half = std::popcount(mask) / 2 + 1;
  // Multiplying by an odd number, and folding the high bits down, both permute [0, mask].
  for (uint64_t i = 0; i <= mask; ++i) {
    const uint64_t mixed = (i * (salt | 1) + (salt >> 32)) & mask;
    const auto thread = static_cast<int64_t>(mixed ^ (mixed >> half));
    if (thread < threads) body(thread);
  }
}

void SortPairs(const uint32_t* keys, const int32_t* values, int64_t n, int bits,
               uint32_t* sorted_keys, int32_t* sorted_values) {
  std::vector<int64_t> order(n);
  std::iota(order.begin(), order.end(), 0);
  const uint64_t mask = (uint64_t{1} << bits) - 1;
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return (keys[a] & mask) < (keys[b] & mask); });
  for (int64_t i = 0; i < n; ++i) {
    sorted_keys[i] = keys[order[i]];
    sorted_values[i] = values[order[i]];
  }
}

void InclusiveSum(const int32_t* in, int64_t n, int32_t* out) { std::partial_sum(in, in + n, out); }

}  // namespace hedgerow::gpu

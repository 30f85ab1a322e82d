#include "kernels/cpu/prune.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <vector>

#include "kernels/cpu/parallel.h"

namespace hedgerow::cpu {

int64_t KeptCount(int64_t size, double ratio) {
  return static_cast<int64_t>(std::round(static_cast<double>(size) * (1 - ratio)));
}

void NarrowMask(const float* weights, int64_t size, int64_t keep, float* mask) {
  // Magnitude bits above the inverted index give a total order, NaN included.
  std::vector<uint64_t> ranks;
  for (int64_t i = 0; i < size; ++i) {
    if (mask[i] == 0) continue;
    const uint64_t magnitude = std::bit_cast<uint32_t>(std::fabs(weights[i]));
    ranks.push_back(magnitude << 32 | ~static_cast<uint32_t>(i));
  }
  if (keep >= std::ssize(ranks)) return;
  const auto first_pruned = ranks.begin() + keep;
  std::nth_element(ranks.begin(), first_pruned, ranks.end(), std::greater<>());
  for (auto rank = first_pruned; rank != ranks.end(); ++rank) {
    mask[~static_cast<uint32_t>(*rank)] = 0;
  }
}

void ApplyMask(const float* x, const float* mask, int64_t size, float* out) {
  ParallelBlocks(size, kTaskElements, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const float value = x[i];
      out[i] = mask[i] == 0 ? 0.0F : value;
    }
  });
}

}  // namespace hedgerow::cpu

#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/hash.h"

// Identifying the items of a batch, and sampling them as negatives, for the CPU and GPUs.
namespace hedgerow::math {

// One key for the keys [begin, end), which depends on their order. Frozen: saved tables hold it.
HEDGEROW_HOST_DEVICE uint64_t HashOfKeys(const uint64_t* keys, int64_t begin, int64_t end) {
  uint64_t hash = 0;
  for (int64_t i = begin; i < end; ++i) hash = Mix(hash + kGoldenStride) ^ keys[i];
  return hash;
}

// Minus the logarithm of an item's chance to be in a batch, but for a constant.
HEDGEROW_HOST_DEVICE float SamplingCorrection(const float* counts, int64_t item) {
  return counts == nullptr ? 0.0F : -log1pf(fmaxf(counts[item], 0.0F));
}

// What is added to the score of `example` with the item of `other`.
HEDGEROW_HOST_DEVICE float InBatchOffset(const uint64_t* keys, int64_t example, int64_t other,
                                         float correction) {
  return other != example && keys[other] == keys[example] ? -INFINITY : correction;
}

}  // namespace hedgerow::math

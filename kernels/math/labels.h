#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "kernels/math/hash.h"
#include "kernels/math/host_device.h"

namespace hedgerow::math {

// What the losses accept as labels and weights, and make of them.

HEDGEROW_HOST_DEVICE bool IsProbability(float label) { return label >= 0 && label <= 1; }

HEDGEROW_HOST_DEVICE bool IsTarget(float label) { return label >= -FLT_MAX && label <= FLT_MAX; }

HEDGEROW_HOST_DEVICE bool IsClass(int64_t label, int64_t classes) {
  return label >= 0 && label < classes;
}
HEDGEROW_HOST_DEVICE bool IsClass(float label, int64_t classes) {
  return label >= 0 && label < static_cast<double>(classes) &&
         label == static_cast<float>(static_cast<int64_t>(label));
}

// The probability that a class should get: `smoothing` is shared among all, and the label's class
// has the rest.
HEDGEROW_HOST_DEVICE float SmoothedTarget(bool is_label, int64_t classes, float smoothing) {
  return smoothing / static_cast<float>(classes) + (is_label ? 1 - smoothing : 0);
}

HEDGEROW_HOST_DEVICE bool IsWeight(float weight) { return weight >= 0 && weight <= FLT_MAX; }

// A weight of 0 silences even a loss that has overflowed, but not a NaN, which shows a divergence.
HEDGEROW_HOST_DEVICE float Weighed(float value, float weight) {
  return weight == 0 && !std::isnan(value) ? 0 : value * weight;
}

// The weighted mean. If the total weight is 0, every term is 0 already and the sum is returned as
// it is.
HEDGEROW_HOST_DEVICE float PerUnitWeight(float sum, float weight) {
  return weight > 0 ? sum / weight : sum;
}

// Identifying the items of a batch, and sampling them as negatives, for the CPU and GPUs.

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

#pragma once

#include <cfloat>
#include <cstdint>

#include "kernels/math/host_device.h"

// What the losses accept as labels and weights, and make of them.
namespace hedgerow::math {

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
  return weight == 0 && (value <= 0 || value > 0) ? 0 : value * weight;
}

// The weighted mean. If the total weight is 0, every term is 0 already and the sum is returned as
// it is.
HEDGEROW_HOST_DEVICE float PerUnitWeight(float sum, float weight) {
  return weight > 0 ? sum / weight : sum;
}

}  // namespace hedgerow::math

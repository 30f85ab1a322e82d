#pragma once

#include <cstdint>

#include "kernels/math/host_device.h"

// What the losses accept as labels, and make of them.
namespace hedgerow::math {

HEDGEROW_HOST_DEVICE bool IsProbability(float label) { return label >= 0 && label <= 1; }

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

}  // namespace hedgerow::math

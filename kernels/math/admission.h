#pragma once

#include <cstdint>

#include "kernels/math/host_device.h"

namespace hedgerow::math {

// Counts stop at the largest 32-bit value instead of wrapping.
HEDGEROW_HOST_DEVICE constexpr uint32_t AddCount(uint32_t count, uint32_t more) {
  const uint32_t sum = count + more;
  return sum < count ? UINT32_MAX : sum;
}

// Decides when a key earns a row.
struct Admission {
  uint32_t count_filter = 1;

  // Whether a key that has now occurred `count` times gets a row.
  HEDGEROW_HOST_DEVICE constexpr bool Admits(uint32_t count) const { return count >= count_filter; }
};

}  // namespace hedgerow::math

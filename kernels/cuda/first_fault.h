#pragma once

#include <cstdint>

#include "kernels/cuda/extent.h"

namespace hedgerow::gpu {

// Whether i is the lowest index that is bad, so that just one thread raises a fault, and the one
// that the CPU would name. Good input pays for a single test, and no index is passed over twice.
template <typename IsBad>
HEDGEROW_DEVICE bool IsFirstBad(int64_t i, const IsBad& is_bad) {
  if (!is_bad(i)) return false;
  while (--i >= 0) {
    if (is_bad(i)) return false;
  }
  return true;
}

}  // namespace hedgerow::gpu

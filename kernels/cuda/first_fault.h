#pragma once

#include <cstdint>

#include "kernels/cuda/extent.h"

namespace hedgerow::gpu {

// Whether i is the lowest bad index. Then only one thread raises the fault, and it names the index
// that the CPU would. Good input costs a single test, and no index is scanned twice.
template <typename IsBad>
HEDGEROW_DEVICE bool IsFirstBad(int64_t i, const IsBad& is_bad) {
  if (!is_bad(i)) return false;
  while (--i >= 0) {
    if (is_bad(i)) return false;
  }
  return true;
}

}  // namespace hedgerow::gpu

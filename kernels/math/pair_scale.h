#pragma once

#include <cstdint>

#include "kernels/math/host_device.h"

namespace hedgerow::math {

// The factor for the pairs of a bag, so that each of its items weighs as if it had `partners`
// others. It is exactly 1 where it has that many.
HEDGEROW_HOST_DEVICE float PairScale(float partners, int64_t items) {
  return items < 2 ? 1 : partners / static_cast<float>(items - 1);
}

}  // namespace hedgerow::math

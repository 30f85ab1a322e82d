#pragma once

#include <cstdint>

#include "kernels/math/random.h"

namespace hedgerow::math {

// Which elements one operator drops in one step.
class DropoutMask {
 public:
  // `rate` is in [0, 1).
  HEDGEROW_HOST_DEVICE DropoutMask(RandomStream stream, uint64_t step, double rate)
      : stream_(stream.Fork(step)),
        threshold_(static_cast<uint64_t>(rate * 0x1p64)),
        scale_(static_cast<float>(1 / (1 - rate))) {}

  // A NaN stays one even where it is dropped, so that it cannot hide.
  HEDGEROW_HOST_DEVICE float Apply(uint64_t index, float value) const {
    const int kept = stream_.Bits(index) >= threshold_ ? 1 : 0;
    // Adding zero turns -0 into 0.
    return value * (static_cast<float>(kept) * scale_) + 0.0F;
  }

 private:
  RandomStream stream_;
  uint64_t threshold_;
  float scale_;
};

}  // namespace hedgerow::math

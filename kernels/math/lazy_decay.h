#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/host_device.h"

// A step of decay takes a weight's magnitude x to max(0, scale x - shift). Any number of them is
// again of that form, so a row can catch up at once on all that it has missed.
namespace hedgerow::math {

// All steps of decay so far, as one.
struct DecayClock {
  double log_scale = 0;
  double shift = 0;

  // The clock after one more step. rate x l2 must be below 1.
  HEDGEROW_HOST_DEVICE DecayClock After(double rate, double l1, double l2) const {
    return {log_scale + log1p(-rate * l2), shift * (1 - rate * l2) + rate * l1};
  }
};

// The reading of the clock that a row keeps: each number as the sum of two floats.
struct DecayStamp {
  static constexpr int kFloats = 4;
  float parts[kFloats];

  HEDGEROW_HOST_DEVICE static DecayStamp Of(DecayClock clock) {
    const auto log_scale = static_cast<float>(clock.log_scale);
    const auto shift = static_cast<float>(clock.shift);
    return {{log_scale, static_cast<float>(clock.log_scale - log_scale), shift,
             static_cast<float>(clock.shift - shift)}};
  }

  HEDGEROW_HOST_DEVICE static DecayClock Read(const float* parts) {
    return {double{parts[0]} + parts[1], double{parts[2]} + parts[3]};
  }
};

// Applies the decay between the stamps `then` and `now` to a row's weights. `out` may be `weights`.
HEDGEROW_HOST_DEVICE void CatchUp(const float* weights, int64_t width, const float* then,
                                  const DecayStamp& now, float* out) {
  const DecayClock from = DecayStamp::Read(then);
  const DecayClock to = DecayStamp::Read(now.parts);
  const double scale = from.log_scale == to.log_scale ? 1 : exp(to.log_scale - from.log_scale);
  const double shift = fmax(to.shift - from.shift * scale, 0.0);
  for (int64_t i = 0; i < width; ++i) {
    const double scaled = weights[i] * scale;
    const double floor = scaled < -shift ? -shift : scaled;
    out[i] = static_cast<float>(scaled - (floor > shift ? shift : floor));
  }
}

}  // namespace hedgerow::math

#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/gaussian.h"
#include "kernels/math/hash.h"

namespace hedgerow::math {

// Random numbers addressed by counter. A draw depends only on the stream and the index, so the
// order of draws, the threads and the place that make them do not matter.
class RandomStream {
 public:
  HEDGEROW_HOST_DEVICE constexpr explicit RandomStream(uint64_t seed)
      : state_(Mix(seed + kGoldenStride)) {}

  // An independent stream for a table, a key or any other label.
  HEDGEROW_HOST_DEVICE constexpr RandomStream Fork(uint64_t label) const {
    return RandomStream(state_ ^ Mix(label));
  }

  HEDGEROW_HOST_DEVICE constexpr uint64_t Bits(uint64_t index) const {
    return Mix(state_ + (index + 1) * kGoldenStride);
  }

  // In [0, 1).
  HEDGEROW_HOST_DEVICE constexpr double Fraction(uint64_t index) const {
    return static_cast<double>(static_cast<int64_t>(Bits(index) >> 11)) * 0x1p-53;
  }

  // Between `low` and `high`.
  HEDGEROW_HOST_DEVICE constexpr float Uniform(uint64_t index, float low, float high) const {
    return static_cast<float>(low + Fraction(index) * (static_cast<double>(high) - low));
  }

  // Standard normal.
  HEDGEROW_HOST_DEVICE float Gaussian(uint64_t index) const {
    const uint64_t bits = Bits(index);
    return GaussianOfBits(static_cast<uint32_t>(bits >> 32), static_cast<uint32_t>(bits));
  }

  // Standard normal, redrawn until it lies within two standard deviations.
  HEDGEROW_HOST_DEVICE float TruncatedGaussian(uint64_t index) const {
    return Truncate(index, Gaussian(index));
  }

  // The same, for a caller that has already drawn Gaussian(index).
  HEDGEROW_HOST_DEVICE float Truncate(uint64_t index, float draw) const {
    for (uint64_t attempt = 1; fabsf(draw) > 2; ++attempt) draw = Fork(attempt).Gaussian(index);
    return draw;
  }

 private:
  uint64_t state_;
};

}  // namespace hedgerow::math

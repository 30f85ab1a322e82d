#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/math/hash.h"
#include "kernels/math/host_device.h"

namespace hedgerow::math {

// Normal variates come from correctly rounded arithmetic alone. The maths library's logarithm and
// sine are several times slower, do not vectorise, and differ in their last bits between devices.

// ln(x) for a positive normal x: with x = m 2^e and m near 1, ln(m) = 2 atanh((m - 1) / (m + 1)).
HEDGEROW_HOST_DEVICE float SeriesLog(float x) {
  constexpr int32_t kRootHalfBits = 0x3f3504f3;
  constexpr int32_t kExponentUnit = 1 << 23;
  constexpr float kLn2 = 0.69314718F;
  int32_t bits = 0;
  memcpy(&bits, &x, sizeof bits);
  const int32_t exponent = (bits - kRootHalfBits) >> 23;
  bits -= exponent * kExponentUnit;
  float m = 0;
  memcpy(&m, &bits, sizeof m);
  const float s = (m - 1) / (m + 1);
  const float t = s * s;
  return static_cast<float>(exponent) * kLn2 +
         s * (2 + t * (2.0F / 3 + t * (2.0F / 5 + t * (2.0F / 7))));
}

// sin(x) for |x| <= pi / 2, by its Taylor series.
HEDGEROW_HOST_DEVICE float SeriesSin(float x) {
  const float t = x * x;
  const float tail = -1.0F / 5040 + t * (1.0F / 362880 + t * (-1.0F / 39916800));
  return x * (1 + t * (-1.0F / 6 + t * (1.0F / 120 + t * tail)));
}

// The Box-Muller transform of two uniform words. Half a turn gives the sine all of its values.
HEDGEROW_HOST_DEVICE float GaussianOfBits(uint32_t radius_bits, uint32_t angle_bits) {
  constexpr float kPi = 3.14159265F;
  const float uniform = static_cast<float>(static_cast<int32_t>(radius_bits >> 8) + 1) * 0x1p-24F;
  const float angle = static_cast<float>(static_cast<int32_t>(angle_bits)) * (kPi * 0x1p-32F);
  return sqrtf(-2 * SeriesLog(uniform)) * SeriesSin(angle);
}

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

// The built-in initializers of a table's rows, an element at a time.
struct RowInit {
  enum class Kind : uint8_t { kConstant, kUniform, kGaussian, kTruncatedGaussian };

  Kind kind = Kind::kConstant;
  // The value; the ends of the range; or the mean and the standard deviation.
  float first = 0;
  float second = 0;

  HEDGEROW_HOST_DEVICE float At(RandomStream row, uint64_t i) const {
    if (kind == Kind::kConstant) return first;
    if (kind == Kind::kUniform) return row.Uniform(i, first, second);
    return first + second * (kind == Kind::kGaussian ? row.Gaussian(i) : row.TruncatedGaussian(i));
  }
};

}  // namespace hedgerow::math

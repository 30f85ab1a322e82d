#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/host_device.h"

// Pairs of vectors, for the CPU and GPUs.
namespace hedgerow::math {

// [examples, count, width]
struct Vectors {
  const float* data;
  int64_t examples;
  int64_t count;
  int64_t width;
};

HEDGEROW_HOST_DEVICE constexpr int64_t PairCount(int64_t count) { return count * (count - 1) / 2; }

// The position of the pair of two different vectors. Pairs run (1, 0), (2, 0), (2, 1), (3, 0) and
// so on.
HEDGEROW_HOST_DEVICE constexpr int64_t PairIndex(int64_t i, int64_t j) {
  return i > j ? PairCount(i) + j : PairCount(j) + i;
}

// The factor for the pairs of a bag. With a falloff of 1, each of its items then weighs as if it
// had `partners` others, and the factor is exactly 1 where it has that many.
struct PairScale {
  float partners;
  float falloff;

  HEDGEROW_HOST_DEVICE float Of(int64_t items) const {
    const auto others = static_cast<float>(items - 1);
    return items < 2 ? 1 : partners / (falloff == 1 ? others : powf(others, falloff));
  }
};

}  // namespace hedgerow::math

#pragma once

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

// The factor for the pairs of a bag, so that each of its items weighs as if it had `partners`
// others. It is exactly 1 where it has that many.
HEDGEROW_HOST_DEVICE float PairScale(float partners, int64_t items) {
  return items < 2 ? 1 : partners / static_cast<float>(items - 1);
}

}  // namespace hedgerow::math

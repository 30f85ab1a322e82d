#pragma once

#include <cstdint>

#include "kernels/math/host_device.h"
#include "kernels/math/random.h"

namespace hedgerow::math {

// Counts stop at the largest 32-bit value instead of wrapping.
HEDGEROW_HOST_DEVICE constexpr uint32_t AddCount(uint32_t count, uint32_t more) {
  const uint32_t sum = count + more;
  return sum < count ? UINT32_MAX : sum;
}

// A key's occurrences in one step, which take its count from `before` to `after`.
struct CountChange {
  uint64_t key;
  uint32_t day;
  uint32_t before;
  uint32_t after;
};

// Decides when a key earns a row.
struct Admission {
  uint32_t count_filter = 1;
  // The chance that one occurrence gives the key a row.
  double probability = 1;

  // `table` is the stream of the table's new rows.
  HEDGEROW_HOST_DEVICE constexpr bool Admits(RandomStream table, CountChange seen) const {
    if (seen.after < count_filter) return false;
    if (probability >= 1) return true;
    // The label keeps these draws apart from those of the row's initial values.
    constexpr uint64_t kLabel = 0x61646d6974;
    const RandomStream draws = table.Fork(kLabel).Fork(seen.key).Fork(seen.day);
    for (uint32_t count = seen.before; count < seen.after; ++count) {
      if (draws.Fraction(count) < probability) return true;
    }
    return false;
  }
};

}  // namespace hedgerow::math

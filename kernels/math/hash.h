#pragma once

#include <cstdint>

#include "kernels/math/host_device.h"

namespace hedgerow::math {

// A bijection in which every input bit reaches every output bit (SplitMix64's finaliser).
// Frozen: saved tables are laid out by it, and initial weights are drawn through it.
HEDGEROW_HOST_DEVICE constexpr uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

// 2^64 divided by the golden ratio: its multiples spread evenly over the 64-bit range.
inline constexpr uint64_t kGoldenStride = 0x9e3779b97f4a7c15ULL;

// Maps a uniform 64-bit value into [0, n), keeping the order of values.
HEDGEROW_HOST_DEVICE constexpr uint64_t ScaleToRange(uint64_t value, uint64_t n) {
  return static_cast<uint64_t>((static_cast<__uint128_t>(value) * n) >> 64);
}

HEDGEROW_HOST_DEVICE constexpr uint64_t ShardOf(uint64_t key, uint64_t shards) {
  return ScaleToRange(Mix(key), shards);
}

}  // namespace hedgerow::math

#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "framework/table/shard.h"

namespace hedgerow {

// Looks up a block of keys in the shards, with many cache misses in flight at once.
class Probe {
 public:
  static constexpr int64_t kMostKeys = 1024;

  // It also prefetches the start of each row, of which the caller will read `floats`.
  Probe(std::span<const Shard> shards, std::span<const uint64_t> keys, int64_t floats = 0);

  Slot operator[](int64_t i) const { return Slot(slots_[i]); }

 private:
  std::array<uint64_t, kMostKeys> slots_;
};

}  // namespace hedgerow

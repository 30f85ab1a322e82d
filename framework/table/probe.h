#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "framework/table/shard.h"

namespace hedgerow {

// What the shards hold for a block of keys, found with many cache misses in flight at once.
class Probe {
 public:
  static constexpr int64_t kMostKeys = 1024;

  // It also asks for the start of each row, of which `floats` will be read.
  Probe(std::span<const Shard> shards, std::span<const uint64_t> keys, int64_t floats = 0);

  Slot operator[](int64_t i) const { return Slot(slots_[i]); }

 private:
  std::array<uint64_t, kMostKeys> slots_;
};

}  // namespace hedgerow

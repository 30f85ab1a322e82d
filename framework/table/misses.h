#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "framework/table/probe.h"

namespace hedgerow {

// The keys of a batch that need a change to their shard's index. Each probing thread lists those of
// its block of the batch. They are then grouped by shard, so that each shard has one writer.
class Misses {
 public:
  struct Miss {
    uint64_t key;
    uint64_t slot;
    int32_t position;
    int32_t shard;
  };

  explicit Misses(std::span<Shard> shards) : shards_(shards) {}

  void Reset(int64_t keys, int64_t keys_per_block);

  // Call once for each block of the batch. The block starts at `first`, and `chosen` are the rising
  // positions of its misses.
  void List(int64_t first, std::span<const uint64_t> keys, const Probe& probe,
            std::span<const uint16_t> chosen);

  // Calls `insert` from several threads. A shard's keys come from one, in the order of the batch.
  void Insert(FunctionRef<void(Shard&, const Miss&)> insert);

 private:
  static constexpr int kGroups = 64;

  struct Block {
    std::vector<Miss> misses;
    // Those of the shards s with s % kGroups == g are at [starts[g], starts[g + 1]).
    std::array<uint16_t, kGroups + 1> starts = {};
  };

  std::span<Shard> shards_;
  int64_t keys_per_block_ = 1;
  int64_t used_blocks_ = 0;
  std::vector<Block> blocks_;  // never shrinks, and nor do their lists
};

}  // namespace hedgerow

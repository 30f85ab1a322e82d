#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "framework/registry/initializer.h"
#include "framework/table/table.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::benchmark {

// The usual table of a parameter server: shards of a robin-hood map to rows on the heap. It has our
// table's hash, number of shards and threads, and takes no locks.
template <int64_t kWidth>
class RobinRows {
 public:
  void Insert(std::span<const uint64_t> keys, const RowSource& source) {
    for (Shard& shard : shards_) shard.pending.clear();
    for (const uint64_t key : keys) shards_[math::ShardOf(key, kShards)].pending.push_back(key);
    const Shape row_shape{kWidth};
    cpu::ParallelFor(kShards, [&](int64_t i) {
      for (const uint64_t key : shards_[i].pending) {
        std::unique_ptr<Row>& row = shards_[i].rows[key];
        if (row != nullptr) continue;
        row = std::make_unique_for_overwrite<Row>();
        source.initializer->Fill(source.random.Fork(key), row_shape, row->data());
      }
    });
  }

  // An absent key reads as zeros.
  void Find(std::span<const uint64_t> keys, float* weights) const {
    constexpr int64_t kKeysPerTask = 512;
    cpu::ParallelBlocks(std::ssize(keys), kKeysPerTask, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const auto& rows = shards_[math::ShardOf(keys[i], kShards)].rows;
        const auto found = rows.find(keys[i]);
        std::ranges::copy(found != rows.end() ? *found->second : Row(), weights + i * kWidth);
      }
    });
  }

 private:
  static constexpr int64_t kShards = 64;
  using Row = std::array<float, kWidth>;

  // Its high bits pick the shard, and its low bits the bucket.
  struct Hash {
    size_t operator()(uint64_t key) const { return math::Mix(key); }
  };

  // Aligned, so that two threads never write to one cache line.
  struct alignas(64) Shard {
    tsl::robin_map<uint64_t, std::unique_ptr<Row>, Hash> rows;
    std::vector<uint64_t> pending;
  };

  std::array<Shard, kShards> shards_;
};

}  // namespace hedgerow::benchmark

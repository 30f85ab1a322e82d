#include "framework/table/misses.h"

#include <algorithm>
#include <numeric>

#include "kernels/cpu/parallel.h"

namespace hedgerow {

void Misses::Reset(int64_t keys, int64_t keys_per_block) {
  keys_per_block_ = keys_per_block;
  used_blocks_ = (keys + keys_per_block - 1) / keys_per_block;
  if (used_blocks_ > std::ssize(blocks_)) blocks_.resize(used_blocks_);
}

// A counting sort, which keeps the order within a group.
void Misses::List(int64_t first, std::span<const uint64_t> keys, const Probe& probe,
                  std::span<const uint16_t> chosen) {
  Block& block = blocks_[first / keys_per_block_];
  if (chosen.size() > block.misses.size()) block.misses.resize(chosen.size());
  const auto shard_of = [&](uint16_t i) { return math::ShardOf(keys[i], shards_.size()); };
  std::array<uint16_t, kGroups + 1> next = {};
  for (const uint16_t i : chosen) ++next[shard_of(i) % kGroups + 1];
  std::inclusive_scan(next.begin(), next.end(), next.begin());
  block.starts = next;
  for (const uint16_t i : chosen) {
    const uint64_t shard = shard_of(i);
    block.misses[next[shard % kGroups]++] = {
        keys[i], probe[i].bits(), static_cast<int32_t>(first + i), static_cast<int32_t>(shard)};
  }
}

void Misses::Insert(FunctionRef<void(Shard&, const Miss&)> insert) {
  constexpr int64_t kMissesPerTask = 128;
  const std::span<const Block> blocks = std::span(blocks_).first(used_blocks_);
  int64_t count = 0;
  for (const Block& block : blocks) count += block.starts.back();
  if (count == 0) return;
  const int64_t groups = std::min<int64_t>(kGroups, std::ssize(shards_));
  const int64_t tasks = count / kMissesPerTask + 1;
  cpu::ParallelBlocks(groups, (groups + tasks - 1) / tasks, [&](int64_t begin, int64_t end) {
    const auto for_each = [&](const auto& visit) {
      for (const Block& block : blocks) {
        for (int i = block.starts[begin]; i < block.starts[end]; ++i) {
          visit(shards_[block.misses[i].shard], block.misses[i]);
        }
      }
    };
    for_each([](const Shard& shard, const Miss& miss) { shard.index().Prefetch(miss.key); });
    for_each(insert);
  });
}

}  // namespace hedgerow

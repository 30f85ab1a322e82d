#pragma once

#include <cstdint>

#include "kernels/cuda/groups.h"
#include "kernels/cuda/launch.h"
#include "kernels/math/pooling.h"

namespace hedgerow::gpu {

// One thread's walk along a run of rows, for .cu files.

// Calls use(load(i)) for each i in [begin, end), in order, with several loads in flight.
template <int kLanes, typename LoadAt, typename Use>
HEDGEROW_DEVICE void ForEachInOrder(int64_t begin, int64_t end, const LoadAt& load,
                                    const Use& use) {
  constexpr int kBatch = kLanes == 1 ? 8 : 4;
  const auto count = static_cast<uint32_t>(end - begin);
  if (count == 1) return use(load(begin));
  for (uint32_t done = 0; done < count; done += kBatch) {
    // Loading the last one again is cheaper than a branch, which would make each load wait.
    Pack<kLanes> packs[kBatch];
    for (uint32_t k = 0; k < kBatch; ++k)
      packs[k] = load(begin + (done + k < count ? done + k : count - 1));
    for (uint32_t k = 0; k < kBatch; ++k) {
      if (done + k < count) use(packs[k]);
    }
  }
}

template <int kLanes, typename LoadAt>
HEDGEROW_DEVICE Pack<kLanes> SumInOrder(int64_t begin, int64_t end, const LoadAt& load) {
  Pack<kLanes> sum = {};
  ForEachInOrder<kLanes>(begin, end, load, [&](const Pack<kLanes>& term) {
    for (int i = 0; i < kLanes; ++i) sum.lane[i] += term.lane[i];
  });
  return sum;
}

template <int kLanes>
HEDGEROW_DEVICE Pack<kLanes> Scaled(Pack<kLanes> pack, float factor) {
  for (int i = 0; i < kLanes; ++i) pack.lane[i] *= factor;
  return pack;
}

template <int kLanes>
HEDGEROW_DEVICE Pack<kLanes> LoadItem(const math::Items& items, int64_t item, int64_t column) {
  const int64_t row = items.index == nullptr ? item : items.index[item];
  const float weight = row < 0 ? 0 : math::WeightOf(items.weights, item);
  Pack<kLanes> pack = {};
  if (row >= 0) pack = Load<kLanes>(items.rows + row * items.width + column);
  return Scaled(pack, weight);
}

// SumGroups for any terms, for .cu files.
//
// Each group is cut into chunks, counted from the group's start. Its first chunk is summed straight
// into the result. The later chunks are found by cutting `order` into blocks of the same length: at
// most one later chunk starts in a block, and it belongs to the group in which the block starts. So
// each block stands for that chunk, and holds its sum.

namespace detail {

inline constexpr int32_t kChunkItems = 32;

// Positions in `order`.
struct GroupRun {
  int32_t group;
  int64_t begin;
  int64_t group_end;
  LaterChunk chunk;
};

// The run is empty if no later chunk starts in the block.
HEDGEROW_DEVICE GroupRun LaterRunIn(const Groups& groups, int64_t block) {
  const int64_t position = block * kChunkItems;
  if (position >= groups.offsets[groups.keys.Get()]) return {};
  const int32_t group = groups.index[groups.order[position]];
  const int32_t start = groups.offsets[group];
  const int32_t end = groups.offsets[group + 1];
  const int64_t begin = position + start % kChunkItems;
  if (begin == start || begin >= end) return {};
  const auto number = static_cast<int32_t>(begin - start) / kChunkItems - 1;
  return {group, begin, end, {group, number, (end - start - 1) / kChunkItems}};
}

void AddLaterChunks(int64_t blocks, int64_t width, const GroupScratch& scratch, float* out);

}  // namespace detail

// terms.At<kLanes>(group, item, column) is a pack of an occurrence's row.
template <int kLanes, typename Terms>
void SumTermsOfGroups(const Terms& terms, int64_t width, const Groups& groups,
                      GroupScratch& scratch, float* out) {
  const int64_t blocks = (groups.items + detail::kChunkItems - 1) / detail::kChunkItems;
  LaterChunk* chunks = scratch.chunks.Reserve(blocks);
  float* partials = scratch.partials.Reserve(blocks * width);
  // The blocks go first, as their chunks are the longest.
  Launch(
      {blocks + groups.keys.capacity}, width / kLanes, HEDGEROW_BODY(int64_t row, int64_t part) {
        const int64_t column = part * kLanes;
        const int64_t group = row - blocks;
        if (group >= groups.keys.Get()) return;
        const detail::GroupRun run = group < 0 ? detail::LaterRunIn(groups, row)
                                               : detail::GroupRun{static_cast<int32_t>(group),
                                                                  groups.offsets[group],
                                                                  groups.offsets[group + 1],
                                                                  {}};
        if (group < 0 && part == 0) chunks[row] = run.chunk;
        if (group < 0 && run.chunk.count == 0) return;
        const int64_t full = run.begin + detail::kChunkItems;
        Store((group < 0 ? partials + row * width : out + group * width) + column,
              SumInOrder<kLanes>(
                  run.begin, full < run.group_end ? full : run.group_end, [&](int64_t i) {
                    return terms.template At<kLanes>(run.group, groups.order[i], column);
                  }));
      });
  detail::AddLaterChunks(blocks, width, scratch, out);
}

}  // namespace hedgerow::gpu

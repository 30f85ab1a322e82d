#pragma once

#include <cstdint>

#include "kernels/cuda/launch.h"
#include "kernels/math/pooling.h"

// One thread's walk along a run of rows, for .cu files.
namespace hedgerow::gpu {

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

}  // namespace hedgerow::gpu

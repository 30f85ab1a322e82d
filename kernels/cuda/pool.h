#pragma once

#include <cstdint>

#include "kernels/cuda/groups.h"
#include "kernels/gpu/gpu.h"
#include "kernels/math/pooling.h"

// Pooling bags of rows, and its gradients. See kernels/cpu/pool.h.
namespace hedgerow::gpu {

// Bags of consecutive items, with fewer than 2^31 items in all.
struct Bags {
  int64_t count;
  int64_t items;
  // The length of every bag, if `offsets` is null.
  int64_t length;
  // On the GPU. Bag b holds the items [offsets[b], offsets[b + 1]).
  const int64_t* offsets = nullptr;
  // Each item's bag, from MapItemsToBags. Gradients need it if there are offsets.
  const int32_t* bag_of = nullptr;

  HEDGEROW_DEVICE int64_t Begin(int64_t bag) const {
    return offsets != nullptr ? offsets[bag] : bag * length;
  }
  HEDGEROW_DEVICE int64_t End(int64_t bag) const { return Begin(bag + 1); }
  HEDGEROW_DEVICE int64_t BagOf(int64_t item) const {
    if (bag_of != nullptr) return bag_of[item];
    return static_cast<uint32_t>(item) / static_cast<uint32_t>(length);
  }
};

// For bags with offsets.
void MapItemsToBags(const Bags& bags, int32_t* bag_of);

// For items with an index and without weights.
void Gather(const math::Items& items, int64_t n, float* out);

void Pool(math::PoolMode mode, const math::Items& items, const Bags& bags, float* out);

// For items without an index. Either output may be null.
void PoolGrad(math::PoolMode mode, const math::Items& items, const Bags& bags,
              const float* out_grad, Array<int32_t>& scratch, float* rows_grad,
              float* weights_grad);

// What a bag's gradient is multiplied by to give each item's. Not for kMax.
void ItemFactors(math::PoolMode mode, const Bags& bags, const float* weights, float* factors);

// The gradient of distinct rows: out[j] = the sum, over the occurrences i of key j, of the row of
// i's bag times factors[i]. Null factors are all 1.
void SumBagsOfGroups(const float* bag_rows, int64_t width, const Bags& bags, const float* factors,
                     const Groups& groups, GroupScratch& scratch, float* out);

}  // namespace hedgerow::gpu

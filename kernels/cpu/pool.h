#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/cpu/parallel.h"
#include "kernels/math/pooling.h"

// Pooling bags of rows, and its gradients. Bag b holds the items [offsets[b], offsets[b + 1]).
// Items are always added in order, each product rounded first, so that a fused and an unfused
// plan give the same bits.
namespace hedgerow::cpu {

using math::Items;
using math::PoolMode;

struct Bags {
  const int64_t* offsets;
  int64_t count;
};

// out[b] = the pool of bag b. An empty bag gives zeros.
void Pool(PoolMode mode, const Items& items, Bags bags, float* out);

// Rows that lie anywhere in memory, and probably not in a cache.
struct ScatteredRows {
  const float* const* addresses;
  const float* in_place_of_null;
};

// Pools items whose index picks from `rows` and not from `items.rows`. The mode may not be kMax.
void Pool(PoolMode mode, const Items& items, ScatteredRows rows, Bags bags, float* out);

// The gradients of Pool for items without an index. Either output may be null. `items.rows` is
// read only for kMax, where the first largest item takes the gradient, and for `weights_grad`.
void PoolGrad(PoolMode mode, const Items& items, Bags bags, const float* out_grad, float* rows_grad,
              float* weights_grad);

// Writes each item's bag and, unless `factors` is null, what the bag's gradient is multiplied by
// to give the item's. Not for kMax.
void MapItemsToBags(PoolMode mode, Bags bags, const float* weights, int32_t* bag_of,
                    float* factors);

// out[i] = item i, for items without weights.
void Gather(const Items& items, int64_t n, float* out);

// out[j] = the sum of the items order[offsets[j]...offsets[j + 1]), as Unique groups them.
void SumGroups(const Items& items, const int32_t* offsets, const int32_t* order, int64_t groups,
               float* out);

// SumGroups on the calling thread.
void SumOrdered(const Items& items, const int32_t* offsets, const int32_t* order, int64_t segments,
                float* out);

// Calls body(first, last) on runs of segments with about equal numbers of items, however unevenly
// the segments are filled. Segment s holds the items [offsets[s], offsets[s + 1]).
template <typename Offset, typename Body>
void ParallelSegments(const Offset* offsets, int64_t segments, int64_t width, const Body& body) {
  const int64_t grain = RowsPerTask(std::max<int64_t>(width / 4, 4));
  const int64_t tasks = segments == 0 ? 0 : offsets[segments] / grain + 1;
  const auto first_of = [&](int64_t task) -> int64_t {
    return std::lower_bound(offsets, offsets + segments, task * grain) - offsets;
  };
  ParallelFor(tasks, [&](int64_t task) { body(first_of(task), first_of(task + 1)); });
}

}  // namespace hedgerow::cpu

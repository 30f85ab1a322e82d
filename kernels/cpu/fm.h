#pragma once

#include <cstdint>

#include "kernels/cpu/pool.h"

// The pairwise term of a factorization machine, over bags of rows.
namespace hedgerow::cpu {

// out[b] = the sum of the dot products of all pairs of items in bag b.
// sums[b] = the sum of its items, which the gradients need.
void FmInteraction(const Items& items, Bags bags, float* out, float* sums);

// The gradient of each item, for items without an index or weights.
void FmInteractionGrad(const Items& items, Bags bags, const float* sums, const float* out_grad,
                       float* items_grad);

// The occurrences of distinct rows: row j is the items order[offsets[j]...offsets[j + 1]).
struct Occurrences {
  const int32_t* offsets;
  const int32_t* order;
  const int32_t* bag_of;  // for each item
  int64_t rows;
  const float* weights = nullptr;  // for each item; null: all 1
};

// The gradient of each distinct row, on the calling thread. It has the same bits as
// FmInteractionGrad of the weighted items followed by SumGroups with their weights.
void FmRowsGrad(const float* rows, int64_t width, const Occurrences& occurrences, const float* sums,
                const float* out_grad, float* rows_grad);

}  // namespace hedgerow::cpu

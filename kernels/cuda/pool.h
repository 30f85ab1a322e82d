#pragma once

#include <cstdint>

#include "kernels/cuda/bags.h"
#include "kernels/cuda/sum_groups.h"
#include "kernels/math/pooling.h"

// Pooling bags of rows, and its gradients. See kernels/cpu/pool.h.
namespace hedgerow::gpu {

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

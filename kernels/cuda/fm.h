#pragma once

#include <cstdint>

#include "kernels/cuda/bags.h"
#include "kernels/cuda/sum_groups.h"
#include "kernels/math/pooling.h"

// The pairwise term of a factorization machine. See kernels/cpu/fm.h.
namespace hedgerow::gpu {

// `sums` may be null.
void FmInteraction(const math::Items& items, const Bags& bags, Array<float>& scratch, float* out,
                   float* sums);

// out[b] = x[b] math::PairScale(partners, the length of bag b). `out` may be `x`.
void ScalePairs(const Bags& bags, float partners, const float* x, float* out);

// What both gradients read. `rows` has a row for each item in the first, and each key in the
// second.
struct FmBackward {
  const float* rows;
  int64_t width;
  Bags bags;
  const float* sums;
  const float* out_grad;
};

void FmInteractionGrad(const FmBackward& backward, float* items_grad);
void FmRowsGrad(const FmBackward& backward, const Groups& groups, GroupScratch& scratch,
                float* rows_grad);

}  // namespace hedgerow::gpu

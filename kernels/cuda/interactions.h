#pragma once

#include <cstdint>

#include "kernels/cuda/groups.h"
#include "kernels/cuda/pool.h"
#include "kernels/gpu/array.h"
#include "kernels/math/pairs.h"
#include "kernels/math/pooling.h"

namespace hedgerow::gpu {

// The pairwise term of a factorization machine. See kernels/cpu/fm.h.

// `sums` may be null.
void FmInteraction(const math::Items& items, const Bags& bags, Array<float>& scratch, float* out,
                   float* sums);

// out[b] = x[b] scale.Of(the length of bag b). `out` may be `x`.
void ScalePairs(const Bags& bags, math::PairScale scale, const float* x, float* out);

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

// See kernels/cpu/pairwise_dots.h.
void PairwiseDots(const math::Vectors& x, float* out);
void PairwiseDotsGrad(const math::Vectors& x, const float* out_grad, float* x_grad);

// See kernels/cpu/ffm.h. There may be no fields, and the gradient needs each item's bag.
struct FieldAwareRows {
  const float* rows;
  int64_t size;
  Bags bags;
  int64_t fields;
};

void FfmInteraction(const FieldAwareRows& x, int64_t examples, Array<float>& scratch, float* out);
void FfmInteractionGrad(const FieldAwareRows& x, const float* out_grad, float* rows_grad);

// See kernels/math/labels.h.
void HashBags(const uint64_t* keys, const Bags& bags, uint64_t* out);

}  // namespace hedgerow::gpu

#pragma once

#include <cstdint>

#include "kernels/cuda/bags.h"
#include "kernels/gpu/array.h"
#include "kernels/math/pairs.h"

namespace hedgerow::gpu {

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

// See kernels/math/in_batch.h.
void HashBags(const uint64_t* keys, const Bags& bags, uint64_t* out);

}  // namespace hedgerow::gpu

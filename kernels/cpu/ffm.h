#pragma once

#include <cstdint>

#include "kernels/cpu/pool.h"

// The pairwise term of a field-aware factorization machine.
namespace hedgerow::cpu {

struct FieldAwareRows {
  // For each item, a vector of `size` floats for each field.
  const float* rows;
  int64_t size;
  // Bag e x fields + f holds the items in field f of example e. There is at least one field.
  Bags bags;
  int64_t fields;
};

// out[e] = the sum, over all pairs of items of example e, of the dot product of each one's vector
// for the field of the other.
void FfmInteraction(const FieldAwareRows& x, float* out);
void FfmInteractionGrad(const FieldAwareRows& x, const float* out_grad, float* rows_grad);

}  // namespace hedgerow::cpu

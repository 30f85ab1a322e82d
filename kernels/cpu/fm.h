#pragma once

#include <cstdint>

namespace hedgerow::cpu {

struct FmDims {
  int64_t examples;
  int64_t fields;
  int64_t width;
};

// out[e] = the sum of x[e][f] . x[e][g] over all pairs f < g.
void FmInteraction(const float* x, FmDims dims, float* out);

void FmInteractionGrad(const float* x, const float* out_grad, FmDims dims, float* x_grad);

}  // namespace hedgerow::cpu

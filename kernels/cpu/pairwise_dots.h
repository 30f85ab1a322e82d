#pragma once

#include <cstdint>

#include "kernels/math/pairs.h"

// The dot products of all pairs of an example's vectors, in the order of math::PairIndex.
namespace hedgerow::cpu {

void PairwiseDots(const math::Vectors& x, float* out);
void PairwiseDotsGrad(const math::Vectors& x, const float* out_grad, float* x_grad);

}  // namespace hedgerow::cpu

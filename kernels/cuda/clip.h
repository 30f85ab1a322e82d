#pragma once

#include <cstdint>

#include "kernels/cuda/extent.h"
#include "kernels/gpu/array.h"

namespace hedgerow::gpu {

// Rows of floats, as in a dense or a sparse gradient.
struct Values {
  const float* data;
  Extent rows;
  int64_t width;
};

// Adds the sum of squares to *total, in doubles and in an order that depends only on the size.
void AddSquares(Values x, Array<double>& scratch, double* total);

// *norm = sqrt(*squares).
void StoreRoot(const double* squares, float* norm);

struct Clipping {
  // If not null, x is first scaled by max_norm / *norm, where that is below 1.
  const float* norm;
  double max_norm;
  // Then each element is kept within this of 0. NaN stays NaN.
  float limit;
};
void Clip(Values x, Clipping clipping, float* out);

}  // namespace hedgerow::gpu

#pragma once

#include <cstdint>

#include "kernels/cpu/reduce.h"

namespace hedgerow::cpu {

// x[rows, width], and the slope of each column below zero.
struct LeakyRows {
  const float* x;
  const float* slopes;
  int64_t rows;
  int64_t width;
};

void LeakyRelu(LeakyRows in, float* out);

// Either gradient may be null.
void LeakyReluGrad(LeakyRows in, const float* out_grad, float* x_grad, float* slopes_grad,
                   ColumnSums& scratch);

}  // namespace hedgerow::cpu

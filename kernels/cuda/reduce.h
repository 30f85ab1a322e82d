#pragma once

#include <cstdint>

#include "kernels/cpu/reduce.h"
#include "kernels/gpu/array.h"

namespace hedgerow::gpu {

// What becomes of each result: relu(result / divisor + *shift).
struct ReduceFinish {
  float divisor = 1;
  const float* shift = nullptr;
  bool relu = false;
};

// An array of [outer, rows, width], whose middle axis is reduced. No extent is 0.
struct ReducedRun {
  int64_t outer;
  int64_t rows;
  int64_t width;
};

// Reductions as trees, whose order depends only on the dimensions. Its memory only grows.
class Reducer {
 public:
  // As cpu::Reduce.
  void Reduce(cpu::ReduceOp op, const float* x, cpu::Dims x_dims, float* out, cpu::Dims out_dims,
              float divisor = 1);

  // out[i][j] = the sum over r of x[i][r][j] weights[r]: a product of a matrix and a vector.
  void WeightedSum(const float* x, ReducedRun run, const float* weights, float* out,
                   ReduceFinish finish);

 private:
  // Returns where the result is: `out`, or scratch if that is null.
  const float* ReduceRun(cpu::ReduceOp op, const float* x, ReducedRun run, const float* weights,
                         float* out, ReduceFinish finish);

  // The levels of the tree alternate between these.
  Array<float> scratch_[2];
  int level_ = 0;
};

}  // namespace hedgerow::gpu

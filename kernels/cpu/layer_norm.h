#pragma once

#include <vector>

#include "kernels/cpu/reduce.h"
#include "kernels/math/normalization.h"

namespace hedgerow::cpu {

// Standardises the rows of a matrix. Its memory only grows.
class LayerNorm {
 public:
  // A row's bits depend on no other row.
  static void Forward(const math::Standardization& in, const float* shift, float* out);

  void Backward(const math::Standardization& in, const float* out_grad,
                math::StandardizationGrads grads);

 private:
  ColumnSums sums_;
  std::vector<float> unwanted_;
};

}  // namespace hedgerow::cpu

#pragma once

#include <vector>

#include "kernels/cpu/column_sums.h"
#include "kernels/math/normalization.h"

namespace hedgerow::cpu {

// Standardises the columns of a matrix. Its memory only grows.
class BatchNorm {
 public:
  // Of one or more rows. They last until the next call of this.
  math::Moments MomentsOf(const math::Standardization& in);

  // A row's bits depend on no other row.
  void Forward(const math::Standardization& in, math::Moments moments, const float* shift,
               float* out);

  // `own` says whether the moments are those of `in`, or constants.
  void Backward(const math::Standardization& in, math::Moments moments, bool own,
                const float* out_grad, math::StandardizationGrads grads);

 private:
  const float* InverseDeviations(const math::Standardization& in, math::Moments moments);

  ColumnSums sums_;
  std::vector<float> mean_;
  std::vector<float> variance_;
  std::vector<float> inverse_;
  std::vector<float> gradients_;
  std::vector<float> products_;
};

}  // namespace hedgerow::cpu

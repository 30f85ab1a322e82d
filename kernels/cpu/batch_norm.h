#pragma once

#include <vector>

#include "kernels/cpu/reduce.h"
#include "kernels/math/normalization.h"

namespace hedgerow::cpu {

// Describes the whole batch, where a matrix holds only one rank's rows of it.
struct WholeBatch {
  int64_t rows;
  // Replaces n floats with their sums over the ranks.
  FunctionRef<void(float* addends, int64_t n)> add_up;
};

// Standardises the columns of a matrix. Its memory only grows. `whole` is null where the matrix is
// the whole batch.
class BatchNorm {
 public:
  // The mean and variance of each column, over one or more rows. They are valid until the next
  // call.
  math::Moments MomentsOf(const math::Standardization& in, const WholeBatch* whole = nullptr);

  // A row's bits depend on no other row.
  void Forward(const math::Standardization& in, math::Moments moments, const float* shift,
               float* out);

  // `own` says whether the moments are those of the batch, or constants. The gradients of the scale
  // and the shift sum only the rows of `in`.
  void Backward(const math::Standardization& in, math::Moments moments, bool own,
                const float* out_grad, math::StandardizationGrads grads,
                const WholeBatch* whole = nullptr);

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

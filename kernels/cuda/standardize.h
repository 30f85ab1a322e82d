#pragma once

#include <cstdint>

#include "kernels/cpu/function_ref.h"
#include "kernels/cuda/reduce.h"
#include "kernels/math/normalization.h"

namespace hedgerow::gpu {

// The elements that share their moments: each row, or each column.
struct MomentGroups {
  bool columns;
  // The elements of a group, with those that other ranks have.
  int64_t count;
  // Turns this rank's addends into their totals.
  FunctionRef<void(float*, int64_t)> add_up;
};

// Batch norm and layer norm. Its memory only grows.
class Standardizer {
 public:
  // The moments are valid until the next call.
  math::Moments MomentsOf(const math::Standardization& in, const MomentGroups& groups);

  // `own` says whether the moments are those of the groups, or constants. The gradients of the
  // scale and the shift are sums over only the rows of `in`.
  void Backward(const math::Standardization& in, const MomentGroups& groups, math::Moments moments,
                bool own, const float* out_grad, math::StandardizationGrads grads);

 private:
  const float* Means(const math::Standardization& in, const MomentGroups& groups,
                     const float* terms, Array<float>& means);
  void SumColumns(const math::Standardization& in, const float* terms, float* sums);

  Reducer reducer_;
  Array<float> terms_;
  Array<float> mean_;
  Array<float> variance_;
  Array<float> mean_gradient_;
  Array<float> mean_product_;
};

void Standardize(const math::Standardization& in, bool columns, math::Moments moments,
                 const float* shift, float* out);

void FollowBatch(math::RunningMoments running, int64_t width, math::Moments batch, int64_t rows);

}  // namespace hedgerow::gpu

#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "kernels/math/host_device.h"

// What batch norm and layer norm compute for each element and each column.
namespace hedgerow::math {

// A matrix that is standardised, and then has its columns multiplied by `scale`.
struct Standardization {
  const float* x;
  int64_t rows;
  int64_t width;
  const float* scale;
  float epsilon;
};

// Any may be null.
struct StandardizationGrads {
  float* x;
  float* scale;
  float* shift;
};

// Means and variances: one for each column, or one for each row.
struct Moments {
  const float* mean;
  const float* variance;
};

// Moving averages of the batches' moments, for each column. `mass` grows from 0 to 1 as the sum of
// the batches' weights, and dividing by it leaves the initial values no share.
struct RunningMoments {
  float* mean;
  float* variance;
  float* mass;
  float momentum;
};

HEDGEROW_HOST_DEVICE float InverseDeviation(float variance, float epsilon) {
  return 1 / sqrtf(variance + epsilon);
}

// `gradient` is that of the standardised value. The two means, of it and of its product with that
// value, are over the elements that gave the moments, and 0 where those are constants.
HEDGEROW_HOST_DEVICE float StandardizedGrad(float standardized, float gradient, float mean_gradient,
                                            float mean_product, float inverse_deviation) {
  return (gradient - mean_gradient - standardized * mean_product) * inverse_deviation;
}

// Adds one column of a batch of 2 or more rows to the moving averages. A column that has overflowed
// is skipped, as it would spoil them for ever.
HEDGEROW_HOST_DEVICE void FollowBatch(const RunningMoments& running, int64_t column, Moments batch,
                                      int64_t rows) {
  const float unbiased =
      batch.variance[column] * (static_cast<float>(rows) / static_cast<float>(rows - 1));
  if (!(unbiased <= FLT_MAX)) return;
  float& mass = running.mass[column];
  mass += running.momentum * (1 - mass);
  const float rate = running.momentum / mass;
  running.mean[column] = (1 - rate) * running.mean[column] + rate * batch.mean[column];
  running.variance[column] = (1 - rate) * running.variance[column] + rate * unbiased;
}

}  // namespace hedgerow::math

#pragma once

#include <cstdint>

#include "kernels/math/random.h"

namespace hedgerow::math {

// The built-in initializers of a table's rows, an element at a time.
struct RowInit {
  enum class Kind : uint8_t { kConstant, kUniform, kGaussian, kTruncatedGaussian };

  Kind kind = Kind::kConstant;
  // The value; the ends of the range; or the mean and the standard deviation.
  float first = 0;
  float second = 0;

  HEDGEROW_HOST_DEVICE float At(RandomStream row, uint64_t i) const {
    if (kind == Kind::kConstant) return first;
    if (kind == Kind::kUniform) return row.Uniform(i, first, second);
    const float draw = row.Gaussian(i);
    return first + second * (kind == Kind::kGaussian ? draw : row.Truncate(i, draw));
  }
};

}  // namespace hedgerow::math

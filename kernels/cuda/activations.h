#pragma once

#include <cmath>

#include "kernels/cuda/extent.h"

// In each of these, a NaN stays one.
namespace hedgerow::gpu {

HEDGEROW_DEVICE float Relu(float x) { return x <= 0 ? 0 : x; }
HEDGEROW_DEVICE float Sigmoid(float x) { return 1 / (1 + expf(-x)); }
HEDGEROW_DEVICE float Larger(float x, float y) { return x > y || std::isnan(x) ? x : y; }
HEDGEROW_DEVICE float Smaller(float x, float y) { return x < y || std::isnan(x) ? x : y; }

}  // namespace hedgerow::gpu

#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/host_device.h"

// The rules of pooling, for the CPU and GPUs.
namespace hedgerow::math {

enum class PoolMode : uint8_t { kSum, kMean, kSqrt, kMax };

// The items to pool. Item i is rows[index[i]] times weights[i].
struct Items {
  const float* rows;
  int64_t width;
  const int32_t* index = nullptr;  // null: item i is row i; -1: a row of zeros
  const float* weights = nullptr;  // null: all 1
};

// What the sum of a bag is multiplied by.
HEDGEROW_HOST_DEVICE float BagFactor(PoolMode mode, int64_t items) {
  if (items == 0 || mode == PoolMode::kSum || mode == PoolMode::kMax) return 1;
  const auto count = static_cast<float>(items);
  return 1 / (mode == PoolMode::kMean ? count : std::sqrt(count));
}

HEDGEROW_HOST_DEVICE float WeightOf(const float* weights, int64_t item) {
  return weights == nullptr ? 1.0F : weights[item];
}

HEDGEROW_HOST_DEVICE float ValueOf(const Items& items, int64_t item, int64_t column) {
  const int64_t row = items.index == nullptr ? item : items.index[item];
  if (row < 0) return 0;
  return items.rows[row * items.width + column] * WeightOf(items.weights, item);
}

// The first largest item of a bag that is not empty. NaN counts as the largest.
HEDGEROW_HOST_DEVICE int64_t LargestItem(const Items& items, int64_t begin, int64_t end,
                                         int64_t column) {
  int64_t best = begin;
  float largest = ValueOf(items, begin, column);
  for (int64_t i = begin + 1; i < end; ++i) {
    const float value = ValueOf(items, i, column);
    if (value > largest || std::isnan(value)) {
      best = i;
      largest = value;
    }
  }
  return best;
}

}  // namespace hedgerow::math

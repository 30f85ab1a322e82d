#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/host_device.h"

// The optimizers' maths. Each struct holds the settings, and `Apply` steps one row.
namespace hedgerow::math {

inline constexpr int kMaxOptimizerSlices = 4;

// One row of a table or of a dense parameter. `state` follows the order in which the optimizer
// declares its slices. The arrays never overlap.
struct UpdateRow {
  float* weights;
  const float* gradient;
  float* state[kMaxOptimizerSlices];
};

// Moves `w` towards zero by `amount`, stopping there.
HEDGEROW_HOST_DEVICE float SoftThreshold(float w, float amount) {
  const float clamped = w < -amount ? -amount : w;
  return w - (clamped > amount ? amount : clamped);
}

// By squaring, which gives the same bits on every place.
HEDGEROW_HOST_DEVICE constexpr double IntegerPower(double base, uint32_t exponent) {
  double result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

// State: the velocity, when there is momentum.
struct SgdStep {
  float momentum = 0;
  float l1 = 0;
  float l2 = 0;

  HEDGEROW_HOST_DEVICE void Apply(const UpdateRow& row, int64_t width, float rate) const {
    const SgdStep s = *this;
    float* __restrict w = row.weights;
    const float* __restrict g = row.gradient;
    if (s.momentum == 0) {
      for (int64_t i = 0; i < width; ++i) {
        w[i] = SoftThreshold(w[i] - rate * (g[i] + s.l2 * w[i]), rate * s.l1);
      }
      return;
    }
    float* __restrict v = row.state[0];
    for (int64_t i = 0; i < width; ++i) {
      v[i] = s.momentum * v[i] - rate * (g[i] + s.l2 * w[i]);
      w[i] = SoftThreshold(w[i] + v[i], rate * s.l1);
    }
  }
};

// State: the sum of squared gradients.
struct AdagradStep {
  float epsilon = 1e-10F;

  HEDGEROW_HOST_DEVICE void Apply(const UpdateRow& row, int64_t width, float rate) const {
    const float floor = epsilon;
    float* __restrict w = row.weights;
    float* __restrict h = row.state[0];
    const float* __restrict g = row.gradient;
    for (int64_t i = 0; i < width; ++i) {
      h[i] += g[i] * g[i];
      w[i] -= rate * g[i] / (sqrtf(h[i]) + floor);
    }
  }
};

// State: first moment, second moment, and the row's own step count. The count is a float and
// stops at 2^24, long after the bias correction has reached 1.
struct AdamStep {
  double beta1 = 0.9;
  double beta2 = 0.999;
  float epsilon = 1e-8F;

  HEDGEROW_HOST_DEVICE void Apply(const UpdateRow& row, int64_t width, float rate) const {
    const auto steps = static_cast<uint32_t>(*row.state[2] += 1);
    const auto step_size = static_cast<float>(rate / (1 - IntegerPower(beta1, steps)));
    const auto v_scale = static_cast<float>(1 / (1 - IntegerPower(beta2, steps)));
    const auto m_gain = static_cast<float>(1 - beta1);
    const auto v_gain = static_cast<float>(1 - beta2);
    const float floor = epsilon;
    float* __restrict w = row.weights;
    float* __restrict m = row.state[0];
    float* __restrict v = row.state[1];
    const float* __restrict g = row.gradient;
    for (int64_t i = 0; i < width; ++i) {
      m[i] += m_gain * (g[i] - m[i]);
      v[i] += v_gain * (g[i] * g[i] - v[i]);
      w[i] -= step_size * m[i] / (sqrtf(v[i] * v_scale) + floor);
    }
  }
};

}  // namespace hedgerow::math

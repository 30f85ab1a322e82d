#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "kernels/math/host_device.h"

// The optimizers' maths. Each struct holds the settings, and `Apply` steps one row. Where a row has
// state of its own, `ApplyToRowState` steps only that, for a GPU whose threads share the row.
namespace hedgerow::math {

inline constexpr int kMaxOptimizerSlices = 4;

// One row of a table or of a dense parameter. `state` follows the order in which the optimizer
// declares its slices. The arrays never overlap.
struct UpdateRow {
  float* weights;
  const float* gradient;
  float* state[kMaxOptimizerSlices];
};

// NaN stays NaN, so that no limit hides a diverged model.
HEDGEROW_HOST_DEVICE float Clamp(float x, float low, float high) {
  const float raised = x < low ? low : x;
  return raised > high ? high : raised;
}

// Moves `w` towards zero by `amount`, stopping there.
HEDGEROW_HOST_DEVICE float SoftThreshold(float w, float amount) {
  return w - Clamp(w, -amount, amount);
}

struct RowMeans {
  float value;
  float square;
};

// The sums run from the first element to the last, on the CPU and on GPUs.
HEDGEROW_HOST_DEVICE RowMeans MeansOf(const float* x, int64_t width) {
  double sum = 0;
  double squares = 0;
  for (int64_t i = 0; i < width; ++i) {
    sum += x[i];
    squares += double{x[i]} * x[i];
  }
  const double share = 1 / static_cast<double>(width);
  return {static_cast<float>(sum * share), static_cast<float>(squares * share)};
}

// Computed by squaring, which gives the same bits on the CPU and on GPUs.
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

// State: the sum of the row's mean squared gradients.
struct RowAdagradStep {
  float initial_accumulator = 3;

  HEDGEROW_HOST_DEVICE void Apply(const UpdateRow& row, int64_t width, float rate) const {
    float* __restrict w = row.weights;
    const float* __restrict g = row.gradient;
    const float h = *row.state[0];
    const float step_size = rate * sqrtf(initial_accumulator / (initial_accumulator + h));
    for (int64_t i = 0; i < width; ++i) w[i] -= step_size * g[i];
    ApplyToRowState(row, width);
  }

  HEDGEROW_HOST_DEVICE static void ApplyToRowState(const UpdateRow& row, int64_t width) {
    *row.state[0] += MeansOf(row.gradient, width).square;
  }
};

// Adam's formulas for one step of one row.
struct AdamFactors {
  float step_size;
  float v_scale;
  float m_gain;
  float v_gain;
  float epsilon;

  HEDGEROW_HOST_DEVICE float NextM(float m, float g) const { return m + m_gain * (g - m); }
  HEDGEROW_HOST_DEVICE float NextV(float v, float square) const {
    return v + v_gain * (square - v);
  }
  HEDGEROW_HOST_DEVICE float Descent(float m, float v) const {
    return step_size * m / (sqrtf(v * v_scale) + epsilon);
  }
};

// State: first moment, second moment, and the row's own step count. The count is a float and
// stops at 2^24, long after the bias correction has reached 1.
struct AdamStep {
  double beta1 = 0.9;
  double beta2 = 0.999;
  float epsilon = 1e-8F;

  HEDGEROW_HOST_DEVICE AdamFactors CountStep(float& count, float rate) const {
    const auto steps = static_cast<uint32_t>(count += 1);
    return {.step_size = static_cast<float>(rate / (1 - IntegerPower(beta1, steps))),
            .v_scale = static_cast<float>(1 / (1 - IntegerPower(beta2, steps))),
            .m_gain = static_cast<float>(1 - beta1),
            .v_gain = static_cast<float>(1 - beta2),
            .epsilon = epsilon};
  }

  HEDGEROW_HOST_DEVICE void Apply(const UpdateRow& row, int64_t width, float rate) const {
    Descend(CountStep(*row.state[2], rate), row, width);
  }

  // The rest of Apply, after CountStep.
  HEDGEROW_HOST_DEVICE static void Descend(AdamFactors adam, const UpdateRow& row, int64_t width) {
    float* __restrict w = row.weights;
    float* __restrict m = row.state[0];
    float* __restrict v = row.state[1];
    const float* __restrict g = row.gradient;
    for (int64_t i = 0; i < width; ++i) {
      m[i] = adam.NextM(m[i], g[i]);
      v[i] = adam.NextV(v[i], g[i] * g[i]);
      w[i] -= adam.Descent(m[i], v[i]);
    }
  }

  HEDGEROW_HOST_DEVICE void ApplyToRowState(const UpdateRow& row, int64_t /*width*/) const {
    CountStep(*row.state[2], 0);
  }
};

// State: as Adam's, with one of each moment for the whole row.
struct SharedAdamStep {
  AdamStep settings;

  HEDGEROW_HOST_DEVICE void Apply(const UpdateRow& row, int64_t width, float rate) const {
    const AdamFactors adam = settings.CountStep(*row.state[2], rate);
    const float m = *row.state[0];
    const float v = *row.state[1];
    float* __restrict w = row.weights;
    const float* __restrict g = row.gradient;
    for (int64_t i = 0; i < width; ++i) {
      w[i] -= adam.Descent(adam.NextM(m, g[i]), adam.NextV(v, g[i] * g[i]));
    }
    StepMoments(adam, row, width);
  }

  HEDGEROW_HOST_DEVICE void ApplyToRowState(const UpdateRow& row, int64_t width) const {
    StepMoments(settings.CountStep(*row.state[2], 0), row, width);
  }

  HEDGEROW_HOST_DEVICE static void StepMoments(const AdamFactors& adam, const UpdateRow& row,
                                               int64_t width) {
    const RowMeans means = MeansOf(row.gradient, width);
    *row.state[0] = adam.NextM(*row.state[0], means.value);
    *row.state[1] = adam.NextV(*row.state[1], means.square);
  }
};

// FTRL-Proximal (McMahan et al. 2013). State: z and n.
//
// The paper's closed form is w = -(z - clamp(z, l1)) / d, with d = (beta + sqrt(n)) / r + l2. Here
// the part of z beyond l1 is taken from w by that identity. That gives the paper's weights from a
// start at 0, and stays right where w comes from an initializer or a bound, or r from a schedule.
struct FtrlStep {
  float beta = 1;
  float l1 = 0;
  float l2 = 0;

  HEDGEROW_HOST_DEVICE void Apply(const UpdateRow& row, int64_t width, float rate) const {
    const FtrlStep s = *this;
    float* __restrict w = row.weights;
    float* __restrict z = row.state[0];
    float* __restrict n = row.state[1];
    const float* __restrict g = row.gradient;
    for (int64_t i = 0; i < width; ++i) {
      const float next_n = n[i] + g[i] * g[i];
      // Infinite at a rate of 0.
      const float d = (s.beta + sqrtf(next_n)) / rate + s.l2;
      // l2 has not yet been applied to an initial weight.
      const float push = n[i] == 0 ? g[i] + s.l2 * w[i] : g[i];
      const float held = Clamp(z[i], -s.l1, s.l1);
      const float next_z = held + push - (w[i] == 0 ? 0 : w[i] * d);
      const float moved = w[i] - (push + (held - Clamp(next_z, -s.l1, s.l1))) / d;
      const float next_w = fabsf(next_z) <= s.l1 ? 0 : moved;
      const bool started = next_n != 0;
      w[i] = started ? next_w : w[i];
      z[i] = started ? Clamp(next_z, -FLT_MAX, FLT_MAX) : z[i];
      n[i] = next_n;
    }
  }
};

// The last three go before or after another step, and read neither gradient nor state.

struct L2DecayStep {
  float l2 = 0;

  HEDGEROW_HOST_DEVICE void Apply(const UpdateRow& row, int64_t width, float rate) const {
    const float share = rate * l2;
    float* w = row.weights;
    for (int64_t i = 0; i < width; ++i) w[i] -= share * w[i];
  }
};

struct L1DecayStep {
  float l1 = 0;

  HEDGEROW_HOST_DEVICE void Apply(const UpdateRow& row, int64_t width, float rate) const {
    const float amount = rate * l1;
    float* w = row.weights;
    for (int64_t i = 0; i < width; ++i) w[i] = SoftThreshold(w[i], amount);
  }
};

struct BoundsStep {
  float low = -INFINITY;
  float high = INFINITY;

  HEDGEROW_HOST_DEVICE void Apply(const UpdateRow& row, int64_t width, float /*rate*/) const {
    const BoundsStep s = *this;
    float* w = row.weights;
    for (int64_t i = 0; i < width; ++i) w[i] = Clamp(w[i], s.low, s.high);
  }
};

}  // namespace hedgerow::math

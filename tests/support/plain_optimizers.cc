#include "tests/support/plain_optimizers.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hedgerow::testing {
namespace {

double Shrunk(double x, double amount) {
  return std::copysign(std::max(std::abs(x) - amount, 0.0), x);
}

void ReplaceWithMean(std::vector<double>& values) {
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value = sum / static_cast<double>(values.size());
}

}  // namespace

PlainRow::PlainRow(std::span<const float> weights)
    : w_(weights.begin(), weights.end()),
      first_(w_.size()),
      second_(w_.size()),
      stiffness_(w_.size()) {}

void PlainRow::Step(const math::SgdStep& s, Gradient g, double rate) {
  for (size_t i = 0; i < w_.size(); ++i) {
    first_[i] = s.momentum * first_[i] - rate * (g[i] + s.l2 * w_[i]);
    w_[i] = Shrunk(w_[i] + first_[i], rate * s.l1);
  }
}

void PlainRow::Step(const math::AdagradStep& s, Gradient g, double rate,
                    double initial_accumulator) {
  for (size_t i = 0; i < w_.size(); ++i) {
    second_[i] += std::pow(g[i], 2);
    w_[i] -= rate * g[i] / (std::sqrt(initial_accumulator + second_[i]) + s.epsilon);
  }
}

void PlainRow::Step(const math::RowAdagradStep& s, Gradient g, double rate) {
  const double damping = std::sqrt(s.initial_accumulator / (s.initial_accumulator + row_sum_));
  for (size_t i = 0; i < w_.size(); ++i) {
    w_[i] -= rate * damping * g[i];
    row_sum_ += std::pow(g[i], 2) / static_cast<double>(w_.size());
  }
}

void PlainRow::Step(const math::AdamStep& s, Gradient g, double rate) {
  ++steps_;
  for (size_t i = 0; i < w_.size(); ++i) {
    first_[i] = s.beta1 * first_[i] + (1 - s.beta1) * g[i];
    second_[i] = s.beta2 * second_[i] + (1 - s.beta2) * g[i] * g[i];
    const double mean = first_[i] / (1 - std::pow(s.beta1, steps_));
    w_[i] -= rate * mean / (std::sqrt(second_[i] / (1 - std::pow(s.beta2, steps_))) + s.epsilon);
  }
}

void PlainRow::Step(const math::SharedAdamStep& s, Gradient g, double rate) {
  Step(s.settings, g, rate);
  ReplaceWithMean(first_);
  ReplaceWithMean(second_);
}

// The paper's algorithm, in which the first proximal term is centred on the initial weight.
void PlainRow::Step(const math::FtrlStep& s, Gradient g, double rate) {
  for (size_t i = 0; i < w_.size(); ++i) {
    second_[i] += std::pow(g[i], 2);
    if (second_[i] == 0) continue;
    const double stiffness = (s.beta + std::sqrt(second_[i])) / rate;
    first_[i] += g[i] - (stiffness - stiffness_[i]) * w_[i];
    stiffness_[i] = stiffness;
    w_[i] = -Shrunk(first_[i], s.l1) / (stiffness + s.l2);
  }
}

void PlainRow::Step(const math::L2DecayStep& s, Gradient /*g*/, double rate) {
  for (double& w : w_) w *= 1 - rate * s.l2;
}

void PlainRow::Step(const math::L1DecayStep& s, Gradient /*g*/, double rate) {
  for (double& w : w_) w = Shrunk(w, rate * s.l1);
}

void PlainRow::Step(const math::BoundsStep& s, Gradient /*g*/, double /*rate*/) {
  for (double& w : w_) w = std::clamp<double>(w, s.low, s.high);
}

}  // namespace hedgerow::testing

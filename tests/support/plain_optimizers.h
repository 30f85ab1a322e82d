#pragma once

#include <span>
#include <vector>

#include "kernels/math/optimizer_steps.h"

namespace hedgerow::testing {

// One row as the textbooks step it, in doubles. Of a Step, only the settings are used.
class PlainRow {
 public:
  using Gradient = std::span<const float>;

  explicit PlainRow(std::span<const float> weights);

  void Step(const math::SgdStep& s, Gradient g, double rate);
  void Step(const math::AdagradStep& s, Gradient g, double rate, double initial_accumulator = 0);
  void Step(const math::RowAdagradStep& s, Gradient g, double rate);
  void Step(const math::AdamStep& s, Gradient g, double rate);
  void Step(const math::SharedAdamStep& s, Gradient g, double rate);
  void Step(const math::FtrlStep& s, Gradient g, double rate);
  void Step(const math::L2DecayStep& s, Gradient g, double rate);
  void Step(const math::L1DecayStep& s, Gradient g, double rate);
  void Step(const math::BoundsStep& s, Gradient g, double rate);

  const std::vector<double>& weights() const { return w_; }

 private:
  std::vector<double> w_;
  std::vector<double> first_;
  std::vector<double> second_;
  // FTRL's 1 / eta at the step before.
  std::vector<double> stiffness_;
  double row_sum_ = 0;
  int steps_ = 0;
};

}  // namespace hedgerow::testing

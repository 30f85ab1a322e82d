#include "kernels/math/optimizer_steps.h"

#include <gtest/gtest.h>

#include <cmath>

// Edge cases. The steps are compared with their formulas in cpu/optimizer_update_test.cc.
namespace hedgerow::math {
namespace {

struct Scalar {
  float w = 1;
  float state[3] = {};

  template <typename Step>
  float Apply(const Step& step, float gradient, float rate) {
    step.Apply({&w, &gradient, {&state[0], &state[1], &state[2]}}, 1, rate);
    return w;
  }
};

TEST(OptimizerSteps, SoftThresholdStopsAtZeroAndPassesNan) {
  EXPECT_EQ(SoftThreshold(3, 1), 2);
  EXPECT_EQ(SoftThreshold(-3, 1), -2);
  EXPECT_EQ(SoftThreshold(0.5F, 1), 0);
  EXPECT_EQ(SoftThreshold(-0.5F, 1), 0);
  EXPECT_EQ(SoftThreshold(-0.5F, 0), -0.5F);
  EXPECT_TRUE(std::isnan(SoftThreshold(NAN, 1)));
}

TEST(OptimizerSteps, IntegerPowerAgreesWithPow) {
  for (const uint32_t exponent : {0U, 1U, 2U, 7U, 1000U, UINT32_MAX}) {
    EXPECT_NEAR(IntegerPower(0.999, exponent), std::pow(0.999, exponent), 1e-13) << exponent;
  }
}

TEST(OptimizerSteps, SgdWithoutMomentumNeedsNoState) {
  float w = 1;
  const float gradient = 2;
  SgdStep{}.Apply({&w, &gradient, {}}, 1, 0.25F);
  EXPECT_EQ(w, 0.5F);
}

TEST(OptimizerSteps, AZeroGradientOnFreshStateChangesNothing) {
  EXPECT_EQ(Scalar{}.Apply(AdagradStep{}, 0, 0.25F), 1);
  EXPECT_EQ(Scalar{}.Apply(AdamStep{}, 0, 0.25F), 1);
}

TEST(OptimizerSteps, TheFirstAdaptiveStepIsTheRateAtAnyScale) {
  for (const float gradient : {0.1F, 1e6F}) {
    EXPECT_FLOAT_EQ(Scalar{}.Apply(AdagradStep{}, gradient, 0.25F), 0.75F);
    EXPECT_FLOAT_EQ(Scalar{}.Apply(AdamStep{}, -gradient, 0.25F), 1.25F);
  }
}

TEST(OptimizerSteps, AdamKeepsSteppingOnceItsCountHasStopped) {
  Scalar old{.state = {2, 4, 0x1p24F}};
  EXPECT_FLOAT_EQ(old.Apply(AdamStep{}, 2, 0.25F), 0.75F);
  EXPECT_EQ(old.state[2], 0x1p24F);
}

}  // namespace
}  // namespace hedgerow::math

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

TEST(OptimizerSteps, FtrlFromZeroIsThePapersClosedForm) {
  const FtrlStep ftrl{.beta = 1, .l1 = 3.5F, .l2 = 2};
  Scalar x{.w = 0};
  EXPECT_EQ(x.Apply(ftrl, 3, 0.5F), 0);
  EXPECT_FLOAT_EQ(x.Apply(ftrl, 4, 0.5F), -(7 - 3.5F) / ((1 + 5) / 0.5F + 2));
  EXPECT_EQ(x.state[0], 7);
  EXPECT_EQ(x.state[1], 25);
}

TEST(OptimizerSteps, FtrlKeepsAnInitialWeightAndStandsStillAtARateOfZero) {
  EXPECT_EQ(Scalar{}.Apply(FtrlStep{.beta = 0, .l1 = 1, .l2 = 1}, 0, 0.5F), 1);
  EXPECT_EQ(Scalar{}.Apply(FtrlStep{}, 1, 0.5F), 0.75F);
  for (const float w : {0.0F, 1.0F}) {
    Scalar x{.w = w};
    EXPECT_EQ(x.Apply(FtrlStep{.l1 = 1}, 3, 0), w);
    EXPECT_TRUE(std::isfinite(x.state[0]));
  }
}

TEST(OptimizerSteps, FtrlAndBoundsDoNotHideANan) {
  Scalar x;
  EXPECT_TRUE(std::isnan(x.Apply(FtrlStep{.l1 = 1}, NAN, 0.5F)));
  EXPECT_TRUE(std::isnan(x.Apply(BoundsStep{-1, 1}, 0, 0.5F)));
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

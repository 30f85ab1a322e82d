#include "kernels/cpu/log_loss.h"

#include <cmath>

#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

double Softplus(double x) { return x > 40 ? x : std::log1p(std::exp(x)); }

void CheckLogLoss(const std::vector<float>& z, const std::vector<float>& y, double floor) {
  const int64_t n = std::ssize(z);
  std::vector<double> expected(n);
  for (int64_t i = 0; i < n; ++i) {
    expected[i] = y[i] * Softplus(-z[i]) + (1.0 - y[i]) * Softplus(z[i]);
  }
  Guarded logits(z);
  Guarded labels(y);
  ForEachInstructionSet([&] {
    const auto actual =
        Output(n, [&](float* out) { cpu::LogLoss(logits.data(), labels.data(), n, out); });
    EXPECT_TRUE(Close(actual, expected, 1e-6, floor));
  });
}

TEST(LogLossKernel, MatchesTheReferenceOnAwkwardSizesAndSoftLabels) {
  for (const int64_t n : kAwkwardSizes) {
    CheckLogLoss(RandomFloats(n, 1, -8, 8), RandomFloats(n, 2, 0, 1), 1);
  }
}

TEST(LogLossKernel, KeepsItsRelativeAccuracyOnLargeLogitsAndPassesNan) {
  const std::vector<float> z = {0, 17, -17, 50, -50, 90, -90, 1e4F, -1e4F, 3e38F, -3e38F, kNan};
  for (const float label : {0.0F, 1.0F}) CheckLogLoss(z, std::vector(z.size(), label), 2e-32);
}

TEST(LogLossKernelThreads, GivesTheSameBits) {
  constexpr int64_t kSize = 2 * cpu::kTaskElements + 5;
  const auto z = RandomFloats(kSize, 1);
  const auto y = RandomFloats(kSize, 2, 0, 1);
  ExpectSameBitsOnAnyThreads([&] {
    return Output(kSize, [&](float* out) { cpu::LogLoss(z.data(), y.data(), kSize, out); });
  });
}

}  // namespace
}  // namespace hedgerow::testing

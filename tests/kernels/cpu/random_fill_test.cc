#include "kernels/cpu/random_fill.h"

#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

TEST(RandomFillKernel, UniformDrawsAreThoseOfTheStream) {
  const math::RandomStream random(5);
  for (const int64_t n : kAwkwardSizes) {
    std::vector<float> expected(n);
    for (int64_t i = 0; i < n; ++i) expected[i] = random.Uniform(i, -0.3F, 0.7F);
    ForEachInstructionSet([&] {
      EXPECT_TRUE(Output(n, [&](float* out) { cpu::FillUniform(random, -0.3F, 0.7F, n, out); }) ==
                  expected)
          << n;
    });
  }
}

TEST(RandomFillKernel, DropoutIsThatOfTheMaskHoweverItIsCut) {
  const math::DropoutMask mask(math::RandomStream(5), 3, 0.3);
  for (const int64_t n : kAwkwardSizes) {
    const std::vector<float> x = RandomFloats(n, 1);
    std::vector<float> expected(n);
    for (int64_t i = 0; i < n; ++i) expected[i] = mask.Apply(i, x[i]);
    const auto in_two = [&](float* out) {
      cpu::DropOut(mask, 0, x.data(), n / 3, out);
      cpu::DropOut(mask, n / 3, x.data() + n / 3, n - n / 3, out + n / 3);
    };
    ForEachInstructionSet([&] { EXPECT_TRUE(Output(n, in_two) == expected) << n; });
  }
}

}  // namespace
}  // namespace hedgerow::testing

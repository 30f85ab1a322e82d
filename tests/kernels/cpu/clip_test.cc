#include "kernels/cpu/clip.h"

#include <array>
#include <bit>
#include <cmath>

#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

TEST(ClipKernel, SumsSquaresBeyondTheRangeOfAFloat) {
  std::vector<double> scratch;
  for (const int64_t n : kAwkwardSizes) {
    const std::vector<float> x = RandomFloats(n, 1, -1e30F, 1e30F);
    double expected = 0;
    for (const double value : x) expected += value * value;
    EXPECT_NEAR(cpu::SumOfSquares(x, scratch), expected, 1e-12 * expected) << n;
  }
}

TEST(ClipKernel, SumsInOneOrderOnAnyThreads) {
  const std::vector<float> x = RandomFloats(5 * cpu::kTaskElements + 1, 2);
  ExpectSameBitsOnAnyThreads([&] {
    std::vector<double> scratch;
    const auto halves = std::bit_cast<std::array<float, 2>>(cpu::SumOfSquares(x, scratch));
    return std::vector(halves.begin(), halves.end());
  });
}

TEST(ClipKernel, ScalesThenClampsAndPassesNan) {
  const std::vector<float> x = {-8, -1, 3, kInf, kNan};
  EXPECT_TRUE(Close(Output(5, [&](float* out) { cpu::ScaleAndClamp(x, 0.5, 2, out); }),
                    std::vector<double>{-2, -0.5, 1.5, 2, kNan}, 0));
}

}  // namespace
}  // namespace hedgerow::testing

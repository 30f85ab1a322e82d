#include "kernels/cpu/reduce.h"

#include <cmath>
#include <tuple>

#include "tests/kernels/cpu/harness.h"
#include "tests/kernels/cpu/shapes.h"

namespace hedgerow::testing {
namespace {

using cpu::ReduceOp;

std::vector<float> Reduced(ReduceOp op, const std::vector<float>& x, const Extents& x_dims,
                           const Extents& out_dims) {
  Guarded input(x);
  std::vector<float> scratch;
  return Output(ElementCount(out_dims),
                [&](float* out) { cpu::Reduce(op, input.data(), x_dims, out, out_dims, scratch); });
}

void CheckReduce(const Extents& x_dims, const Extents& out_dims) {
  SCOPED_TRACE(::testing::PrintToString(std::tuple(x_dims, out_dims)));
  // All negative, so that a maximum that starts from zero is wrong.
  const auto x = RandomFloats(ElementCount(x_dims), 1, -3, -1);
  std::vector<double> sums(ElementCount(out_dims));
  std::vector<double> maxima(sums.size(), x.empty() ? 0 : -kInf);
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    const int64_t j = BroadcastSource(i, x_dims, out_dims);
    sums[j] += x[i];
    maxima[j] = std::max<double>(maxima[j], x[i]);
  }
  ForEachInstructionSet([&] {
    EXPECT_TRUE(Close(Reduced(ReduceOp::kSum, x, x_dims, out_dims), sums, 2e-6));
    EXPECT_TRUE(Close(Reduced(ReduceOp::kMax, x, x_dims, out_dims), maxima, 0));
  });
}

TEST(ReduceKernel, MatchesTheReferenceOnAwkwardSizes) {
  for (const int64_t n : kAwkwardSizes) {
    CheckReduce({n}, {});
    CheckReduce({n, 3}, {3});
    CheckReduce({3, n}, {n});
    CheckReduce({n, 3}, {n, 1});
  }
}

TEST(ReduceKernel, ReducesAnySetOfAxes) {
  for (const Extents& dims : {Extents{3, 2, 5, 17}, Extents{129, 2, 1, 130}, Extents{2, 0, 3, 1}}) {
    for (unsigned axes = 0; axes < 16; ++axes) CheckReduce(dims, Collapse(dims, axes));
  }
  const Extents deepest(cpu::kMaxRank, 2);
  CheckReduce(deepest, Collapse(deepest, 0x55));
}

TEST(ReduceKernel, LongSumsDoNotDrift) {
  const std::vector<float> tenths(1'000'000, 0.1F);
  const auto sum = Reduced(ReduceOp::kSum, tenths, {std::ssize(tenths)}, {});
  EXPECT_NEAR(sum[0], 100'000, 0.5);  // A running sum is off by 958.
}

TEST(ReduceKernel, MaxPassesNanFromAnyPosition) {
  ForEachInstructionSet([] {
    for (const int position : {0, 1, 127, 128, 299}) {
      auto x = RandomFloats(300, 1);
      x[position] = kNan;
      EXPECT_TRUE(std::isnan(Reduced(ReduceOp::kMax, x, {300}, {})[0])) << position;
    }
  });
}

TEST(ReduceKernel, AllFiniteFindsOneBadValueAndLooksNoFurtherThanItsInput) {
  ForEachInstructionSet([] {
    for (const int64_t n : kAwkwardSizes) {
      Guarded x(std::vector<float>(n, -3.4e38F));
      EXPECT_TRUE(cpu::AllFinite(x.data(), n)) << n;
      if (n == 0) continue;
      for (const auto& [at, bad] : {std::pair{n - 1, kNan}, {n / 2, kInf}, {0, -kInf}}) {
        x.data()[at] = bad;
        EXPECT_FALSE(cpu::AllFinite(x.data(), n)) << at << " of " << n;
        x.data()[at] = 0;
      }
    }
  });
}

TEST(ReduceKernelThreads, GivesTheSameBits) {
  const Extents dims = {1001, 101};
  const auto x = RandomFloats(ElementCount(dims), 1);
  for (unsigned axes = 1; axes < 4; ++axes) {
    ExpectSameBitsOnAnyThreads(
        [&] { return Reduced(ReduceOp::kSum, x, dims, Collapse(dims, axes)); });
  }
}

}  // namespace
}  // namespace hedgerow::testing

#include "kernels/cpu/prune.h"

#include <cmath>
#include <numeric>

#include "tests/kernels/cpu/harness.h"
#include "tests/support/bits.h"

namespace hedgerow::testing {
namespace {

std::vector<float> Narrowed(const std::vector<float>& weights, int64_t keep,
                            const std::vector<float>& before) {
  Guarded input(weights);
  Guarded mask(before);
  // In two parts, which must act as one.
  const int64_t half = std::ssize(weights) / 2;
  const cpu::MaskedWeights parts[] = {
      {input.data(), mask.data(), half},
      {input.data() + half, mask.data() + half, std::ssize(weights) - half}};
  cpu::NarrowMasks(parts, keep);
  return mask.Values();
}

TEST(PruneKernel, KeptCountRoundsHalvesUpInDoubles) {
  EXPECT_EQ(cpu::KeptCount(10, 0), 10);
  EXPECT_EQ(cpu::KeptCount(10, 1), 0);
  EXPECT_EQ(cpu::KeptCount(10, 0.9), 1);
  EXPECT_EQ(cpu::KeptCount(5, 0.5), 3);
  EXPECT_EQ(cpu::KeptCount(0, 0.5), 0);
  EXPECT_EQ(cpu::KeptCount((1 << 25) + 2, 0.5), (1 << 24) + 1);
}

TEST(PruneKernel, KeepsWhatAStableSortByMagnitudePutsFirst) {
  for (const int64_t n : kAwkwardSizes) {
    const std::vector<int32_t> drawn = RandomIndices(n, 1, -4, 5);  // many ties
    std::vector<int64_t> ranking(n);
    std::iota(ranking.begin(), ranking.end(), 0);
    std::ranges::stable_sort(ranking, {}, [&](int64_t i) { return -std::abs(drawn[i]); });
    for (const int64_t keep : {int64_t{0}, n / 3, n}) {
      std::vector<float> expected(n);
      for (int64_t i = 0; i < keep; ++i) expected[ranking[i]] = 1;
      EXPECT_EQ(Narrowed({drawn.begin(), drawn.end()}, keep, std::vector<float>(n, 1)), expected);
    }
  }
}

TEST(PruneKernel, NeverRevivesAPrunedWeight) {
  EXPECT_EQ(Narrowed({9, 1, -3, 2}, 2, {0, 1, 1, 1}), (std::vector<float>{0, 0, 1, 1}));
  EXPECT_EQ(Narrowed({9, 1, -3, 2}, 4, {0, 1, 1, 1}), (std::vector<float>{0, 1, 1, 1}));
}

TEST(PruneKernel, MaskingGivesPositiveZeroWhateverTheValue) {
  Guarded x(std::vector<float>{kNan, kInf, -1, -0.0F, -2, kInf});
  const std::vector<float> mask = {0, 0, 0, 0, 1, 1};
  cpu::ApplyMask(x.data(), mask.data(), 6, x.data());
  EXPECT_EQ(Bits(x.Values()), Bits(std::vector<float>{0, 0, 0, 0, -2, kInf}));
}

TEST(PruneKernel, MasksChosenRows) {
  const std::vector<float> mask = {0, 1, 0, 0, 1, 0};
  const std::vector<uint64_t> rows = {2, 0};
  Guarded x(std::vector<float>{1, 2, 3, 4, 5, 6});
  EXPECT_EQ(
      Output(4, [&](float* out) { cpu::MaskSelectedRows(x.data(), mask.data(), rows, 2, out); }),
      (std::vector<float>{1, 0, 0, 4}));
  cpu::MaskRowsInPlace(mask.data(), rows, 2, x.data());
  EXPECT_EQ(x.Values(), (std::vector<float>{0, 2, 3, 4, 5, 0}));
}

TEST(PruneKernelThreads, MaskingMatchesTheReferenceOnAwkwardSizes) {
  for (const int64_t n : kAwkwardSizes) {
    Guarded x(RandomFloats(n, 1));
    const std::vector<int32_t> drawn = RandomIndices(n, 2, 0, 2);
    Guarded mask(std::vector<float>(drawn.begin(), drawn.end()));
    std::vector<float> expected(n);
    for (int64_t i = 0; i < n; ++i) expected[i] = x.data()[i] * mask.data()[i];
    for (const int threads : {1, 2, 7}) {
      cpu::RunWithThreads(threads, [&] {
        EXPECT_EQ(Output(n, [&](float* out) { cpu::ApplyMask(x.data(), mask.data(), n, out); }),
                  expected);
      });
    }
  }
}

}  // namespace
}  // namespace hedgerow::testing

#include "kernels/math/hash.h"

#include <gmock/gmock.h>

#include <vector>

namespace hedgerow::math {
namespace {

// Saved models depend on these. They are the first outputs of SplitMix64 from seed 0.
TEST(Mix, IsFrozen) {
  EXPECT_EQ(Mix(0), 0U);
  EXPECT_EQ(Mix(kGoldenStride), 0xe220a8397b1dcdafULL);
  EXPECT_EQ(Mix(2 * kGoldenStride), 0x6e789e6aa1b965f4ULL);
  EXPECT_EQ(Mix(3 * kGoldenStride), 0x06c45d188009454fULL);
}

TEST(ScaleToRange, CoversTheRangeInOrder) {
  EXPECT_EQ(ScaleToRange(0, 7), 0U);
  EXPECT_EQ(ScaleToRange(1ULL << 63, 7), 3U);
  EXPECT_EQ(ScaleToRange(UINT64_MAX, 7), 6U);
  EXPECT_EQ(ScaleToRange(UINT64_MAX, 1), 0U);
}

TEST(ShardOf, IsFrozen) { EXPECT_EQ(ShardOf(kGoldenStride, 64), 0xe2U >> 2); }

TEST(ShardOf, SpreadsSmallAndStridedKeysEvenly) {
  for (const uint64_t shards : {7, 64}) {
    for (const int shift : {0, 6, 32, 48}) {
      std::vector<int> load(shards);
      for (uint64_t i = 0; i < 1000 * shards; ++i) ++load.at(ShardOf(i << shift, shards));
      EXPECT_THAT(load, ::testing::Each(::testing::AllOf(::testing::Gt(850), ::testing::Lt(1150))));
    }
  }
}

}  // namespace
}  // namespace hedgerow::math

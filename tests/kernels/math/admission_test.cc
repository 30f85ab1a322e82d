#include "kernels/math/admission.h"

#include <gtest/gtest.h>

namespace hedgerow::math {
namespace {

TEST(AddCount, StopsAtTheLargestCount) {
  EXPECT_EQ(AddCount(2, 3), 5U);
  EXPECT_EQ(AddCount(UINT32_MAX - 1, 1), UINT32_MAX);
  EXPECT_EQ(AddCount(UINT32_MAX, 1), UINT32_MAX);
  EXPECT_EQ(AddCount(5, UINT32_MAX), UINT32_MAX);
}

TEST(AdmissionRule, AdmitsFromTheCountThatReachesTheFilter) {
  const RandomStream table(1);
  EXPECT_TRUE(Admission{}.Admits(table, {7, 0, 0, 1}));
  const Admission third{.count_filter = 3};
  EXPECT_FALSE(third.Admits(table, {7, 0, 0, 2}));
  EXPECT_TRUE(third.Admits(table, {7, 0, 2, 3}));
  EXPECT_TRUE(third.Admits(table, {7, 0, 1, UINT32_MAX}));
}

TEST(AdmissionRule, EachOccurrenceAdmitsWithTheProbability) {
  const auto share = [](double probability, uint32_t occurrences) {
    constexpr int kKeys = 20000;
    int admitted = 0;
    for (uint64_t key = 0; key < kKeys; ++key) {
      admitted +=
          Admission{.probability = probability}.Admits(RandomStream(1), {key, 0, 0, occurrences})
              ? 1
              : 0;
    }
    return static_cast<double>(admitted) / kKeys;
  };
  EXPECT_NEAR(share(0.1, 1), 0.1, 0.01);
  EXPECT_NEAR(share(0.1, 3), 1 - 0.9 * 0.9 * 0.9, 0.01);
  EXPECT_EQ(share(0, 5), 0);
  EXPECT_EQ(share(1, 1), 1);
}

TEST(AdmissionRule, DrawsFollowTheCountAndTheDayButNotTheBatches) {
  const Admission half{.probability = 0.5};
  const RandomStream table(1);
  int changed_by_day = 0;
  for (uint64_t key = 0; key < 1000; ++key) {
    const bool first = half.Admits(table, {key, 0, 0, 1});
    EXPECT_EQ(half.Admits(table, {key, 0, 0, 2}), first || half.Admits(table, {key, 0, 1, 2}));
    changed_by_day += half.Admits(table, {key, 1, 0, 1}) != first ? 1 : 0;
  }
  EXPECT_NEAR(changed_by_day, 500, 60);
}

}  // namespace
}  // namespace hedgerow::math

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
  EXPECT_TRUE(Admission{}.Admits(1));
  const Admission third{.count_filter = 3};
  EXPECT_FALSE(third.Admits(2));
  EXPECT_TRUE(third.Admits(3));
  EXPECT_TRUE(third.Admits(UINT32_MAX));
}

}  // namespace
}  // namespace hedgerow::math

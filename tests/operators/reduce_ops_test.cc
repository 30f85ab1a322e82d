#include <gmock/gmock.h>

#include "tests/operators/tensor_runner.h"

namespace hedgerow::testing {
namespace {

using List = std::vector<int64_t>;

TEST(Reduce, GivesAScalarWithNoAxis) {
  const LoDTensor x = Floats({2, 2}, {-1, -2, -3, -6}, {{0, 2}});
  EXPECT_EQ(Result({"reduce_sum", {x}}), "[]: -12");
  EXPECT_EQ(Result({"reduce_mean", {x}}), "[]: -3");
  EXPECT_EQ(Result({"reduce_max", {x}}), "[]: -1");
  EXPECT_EQ(Result({"reduce_sum", {x}, {{"keep_dims", true}}}), "[1, 1]: -12");
}

TEST(Reduce, KeepsTheLodWhileTheRowsRemain) {
  const LoDTensor x = Floats({2, 2, 2}, {}, {{0, 2}});
  EXPECT_EQ(Result({"reduce_sum", {x}, {{"axis", 1}}}), "[2, 2] lod 0 2: 4 6 12 14");
  EXPECT_EQ(Result({"reduce_mean", {x}, {{"axis", List{-1, 0}}}}), "[2]: 3.5 5.5");
  EXPECT_EQ(Result({"reduce_max", {x}, {{"axis", -1}, {"keep_dims", true}}}),
            "[2, 2, 1] lod 0 2: 2 4 6 8");
}

TEST(Reduce, GivesZeroOverNoElements) {
  for (const char* type : {"reduce_sum", "reduce_mean", "reduce_max"}) {
    EXPECT_EQ(Result({type, {Floats({0, 2})}, {{"axis", 0}}}), "[2]: 0 0");
    EXPECT_EQ(Result({type, {Floats({0, 2})}, {{"axis", 1}}}), "[0]:");
  }
}

TEST(Reduce, StaysAccurateOverALongAxis) {
  const LoDTensor x = Floats({1 << 20}, std::vector<float>(1 << 20, 0.1F));
  EXPECT_NEAR(*Outputs({"reduce_mean", {x}})[0].data(), 0.1, 1e-6);
}

TEST(Reduce, SharesTheGradientAmongEqualMaxima) {
  EXPECT_EQ(Result({"reduce_max_grad", {Floats({3}, {7, 2, 7}), Floats({}, {3}), Floats({}, {7})}}),
            "[3]: 1.5 0 1.5");
}

TEST(Reduce, RefusesWrongAxesAndGradients) {
  const LoDTensor x = Floats({2, 3});
  ExpectRefusal({"reduce_sum", {x}, {{"axis", 2}}}, "axis 2 is out of range");
  ExpectRefusal({"reduce_mean", {x}, {{"axis", List{1, -1}}}}, "named twice");
  ExpectRefusal({"reduce_sum_grad", {x, Floats({3})}, {{"axis", 1}}}, "OutGrad has shape [3]");
  ExpectRefusal({"reduce_max_grad", {x, Floats({2}), Floats({1})}, {{"axis", 1}}},
                "Out has shape [1]");
}

}  // namespace
}  // namespace hedgerow::testing

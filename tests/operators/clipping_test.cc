#include <gmock/gmock.h>

#include "framework/operator.h"
#include "tests/operators/optimizer_programs.h"
#include "tests/support/expect.h"

// Bounds on the weights, and clipping of the gradients.
namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

// Four weights after one step from 0, as a dense parameter and as a table.
void ExpectStep(const std::string& optimizer, const std::vector<float>& expected) {
  const char* const gradient = R"("g": [[1, -2], [2, -4]]})";
  ProgramRunner dense(DenseProgram(optimizer, 2, 0), {"rows"});
  EXPECT_THAT(Flatten(dense.Step(StrCat("{", gradient))["rows"]),
              Pointwise(FloatNear(1e-6F), expected))
      << optimizer;
  ProgramRunner sparse(TableProgram(optimizer, 2, 0), {"table"});
  EXPECT_THAT(Flatten(sparse.Step(StrCat(R"({"ids": [1, 2], )", gradient))["table"]["values"]),
              Pointwise(FloatNear(1e-6F), expected))
      << optimizer;
}

constexpr const char* kSgd = R"(type: "sgd" learning_rate: 1 )";

TEST(Bounds, HoldUnderEveryOptimizer) {
  for (const std::string& type : Optimizers().Names()) {
    ExpectStep(StrCat("type: \"", type, "\" learning_rate: 10 min_weight: -0.5 max_weight: 0.25"),
               {-0.5, 0.25, -0.5, 0.25});
  }
}

TEST(Bounds, MayHaveOneSide) {
  ExpectStep(StrCat(kSgd, "min_weight: 0"), {0, 2, 0, 4});
  ExpectStep(StrCat(kSgd, "max_weight: 3"), {-1, 2, -2, 3});
}

TEST(Clipping, LimitsTheNormAndThenEachElement) {
  ExpectStep(StrCat(kSgd, "clip_value: 1.5"), {-1, 1.5, -1.5, 1.5});
  ExpectStep(StrCat(kSgd, "clip_norm: 2.5"), {-0.5, 1, -1, 2});
  ExpectStep(StrCat(kSgd, "clip_norm: 6"), {-1, 2, -2, 4});
  ExpectStep(StrCat(kSgd, "clip_norm: 2.5 clip_value: 1.5"), {-0.5, 1, -1, 1.5});
}

TEST(Clipping, TakesTheSumOfARepeatedKeyAndLeavesTheGradientVariable) {
  ProgramRunner runner(TableProgram(StrCat(kSgd, "clip_value: 2 clip_norm: 9"), 1, 0),
                       {"table", "table@GRAD"});
  runner.Step(R"({"ids": [], "g": []})");
  const nlohmann::json result = runner.Step(R"({"ids": [7, 7], "g": [[2], [2]]})");
  EXPECT_THAT(Flatten(result["table"]["values"]), ElementsAre(-2));
  EXPECT_THAT(Flatten(result["table@GRAD"]["values"]), ElementsAre(4));
}

// The gradients of `table` and `w` are the feeds `g` and `h`, and w[0] is pruned.
std::string TwoVariables(const std::string& train) {
  return StrCat(R"(
    var { name: "ids" dtype: INT64 shape: [-1] }
    var { name: "g" shape: [-1, 1] }
    var { name: "h" shape: [2] }
    var { name: "table" type: SELECTED_ROWS shape: [-1, 1] param { initializer { type: "fill_constant" } } }
    var { name: "w" shape: [2] param { initializer { type: "values" values: [0.5, 1] }
                                       hook { type: "pruning" sparsity_ratio: 0.5 } } }
    op { type: "lookup_sparse_table" input: ["table", "ids"] output: "rows" }
    op { type: "mul" input: ["rows", "g"] output: "a" }
    op { type: "mul" input: ["w", "h"] output: "b" }
    op { type: "reduce_sum" input: "a" output: "a_sum" }
    op { type: "reduce_sum" input: "b" output: "b_sum" }
    op { type: "add" input: ["a_sum", "b_sum"] output: "loss" }
    train { loss: "loss" )",
                train, " }");
}

TEST(GlobalNorm, ScalesDenseAndSparseGradientsTogetherAndLeavesOutPrunedWeights) {
  ProgramRunner runner(TwoVariables(StrCat("clip_global_norm: 2.5 optimizer { ", kSgd, "}")),
                       {"table", "w"});
  EXPECT_EQ(runner.Step(R"({"ids": [7, 7], "g": [[1], [2]], "h": [100, 4]})").dump(),
            R"({"table":{"keys":[7],"values":[[-1.5]]},"w":[0,-1]})");
  EXPECT_EQ(runner.Step(R"({"ids": [7], "g": [[1]], "h": [100, 1]})").dump(),
            R"({"table":{"keys":[7],"values":[[-2.5]]},"w":[0,-2]})");
}

TEST(GlobalNorm, RefusesALimitThatIsNotPositiveOrHasNoUse) {
  for (const char* limit : {"0", "-1", "nan", "inf"}) {
    EXPECT_THAT([&] { ProgramRunner(TwoVariables(StrCat("clip_global_norm: ", limit)), {}); },
                Refuses("test.pbtxt:", "'clip_global_norm' is"));
  }
  const std::string by_hand = TwoVariables("clip_global_norm: 1") + R"(
    op { type: "sgd" input: ["w", "w@GRAD"] }
    op { type: "sgd" input: ["table", "table@GRAD"] })";
  EXPECT_THAT([&] { ProgramRunner(by_hand, {}); }, Refuses("nothing to clip"));
}

TEST(PrunedWeights, StayZeroUnderEveryOptimizerWithDecayOrBounds) {
  for (const std::string& type : Optimizers().Names()) {
    for (const char* settings : {"l1: 0.01 l2: 0.1", "min_weight: 0.25"}) {
      ProgramRunner runner(
          TwoVariables(StrCat("optimizer { type: \"", type, "\" ", settings, " }")), {"w"});
      for (int step = 0; step < 3; ++step) {
        EXPECT_THAT(Flatten(runner.Step(R"({"ids": [7], "g": [[1]], "h": [3, 4]})")["w"]),
                    ElementsAre(0, ::testing::Lt(1)))
            << type << " " << settings;
      }
    }
  }
}

}  // namespace
}  // namespace hedgerow::testing

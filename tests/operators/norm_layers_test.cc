#include <gmock/gmock.h>

#include "tests/operators/tensor_runner.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

// The rate of 0 leaves the scale at 1 and the shift at 0.
constexpr const char* kNormProgram = R"(
  var { name: "x" shape: [-1, 1] }
  op { name: "bn" type: "batch_norm" input: "x" output: "y" }
  op { type: "reduce_sum" input: "y" output: "loss" }
  train { loss: "loss" optimizer { type: "sgd" learning_rate: 0 } })";

auto NearAll(const std::vector<float>& expected) {
  return ::testing::Pointwise(::testing::FloatNear(2e-5F), expected);
}

class BatchNormSteps : public ::testing::Test {
 protected:
  std::vector<float> Step(const char* x) {
    return Flatten(runner_.Step(StrCat("{\"x\": ", x, "}"))["y"]);
  }
  std::vector<float> Running() {
    Scope& scope = runner_.model().scope();
    return {*scope.Get("bn.mean").tensor().data(), *scope.Get("bn.variance").tensor().data()};
  }

  ProgramRunner runner_{kNormProgram, {"y"}};
};

TEST_F(BatchNormSteps, AverageTheBatchesWithNoShareForTheStart) {
  EXPECT_THAT(Step("[[100], [102]]"), NearAll({-1, 1}));
  EXPECT_THAT(Running(), ::testing::ElementsAre(101, 2));
  Step("[[0], [3], [6]]");
  EXPECT_THAT(Running(),
              NearAll({(0.09F * 101 + 0.1F * 3) / 0.19F, (0.09F * 2 + 0.1F * 9) / 0.19F}));
}

TEST_F(BatchNormSteps, UseAndKeepTheAveragesForOneRowOrNone) {
  Step("[[100], [102]]");
  EXPECT_THAT(Step("[[103]]"), NearAll({std::sqrt(2.0F)}));
  EXPECT_THAT(Step("[]"), ::testing::IsEmpty());
  EXPECT_THAT(Running(), ::testing::ElementsAre(101, 2));
}

TEST_F(BatchNormSteps, KeepAnOverflowOutOfTheAverages) {
  Step("[[100], [102]]");
  Step("[[1e30], [-1e30]]");
  EXPECT_THAT(Running(), ::testing::ElementsAre(101, 2));
}

TEST_F(BatchNormSteps, LoseNothingToAColumnFarFromZero) {
  EXPECT_THAT(Step("[[1000000], [1000002]]"), NearAll({-1, 1}));
}

TEST(LayerNorm, StandardisesTheLastAxisAndTakesADeclaredScale) {
  ProgramRunner runner(R"(
    var { name: "x" shape: [-1, 1, 2] }
    var { name: "ln.w" param { initializer { type: "values" values: [2, 3] } } }
    op { name: "ln" type: "layer_norm" input: "x" output: "y" })",
                       {"y"});
  EXPECT_THAT(Flatten(runner.Step(R"({"x": [[[10, 30]], [[5, 5]]]})")["y"]),
              NearAll({-2, 3, 0, 0}));
}

TEST(NormLayers, StartADeclaredScaleAtOne) {
  ProgramRunner runner(StrCat(R"(var { name: "bn.w" param { l2: 0.1 } })", kNormProgram), {"bn.w"});
  EXPECT_EQ(runner.Step(R"({"x": [[1], [2]]})")["bn.w"][0], 1);
}

TEST(NormLayers, TakeNoColumnsAndRefuseOtherRanks) {
  for (const char* type : {"batch_norm", "layer_norm"}) {
    EXPECT_EQ(LayoutOf(Outputs({type, {Floats({3, 0})}})[0]), "[3, 0]");
    ExpectRefusal({type, {Floats({3})}}, "must have rows and columns");
  }
  ExpectRefusal({"batch_norm", {Floats({3, 2, 2})}}, "must be [rows, width]");
  ExpectRefusal({"standardize_rows", {Floats({3, 2}), Floats({2}), Floats({3})}},
                "Shift has shape");
}

}  // namespace
}  // namespace hedgerow::testing

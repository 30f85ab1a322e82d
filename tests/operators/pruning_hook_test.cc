#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/bits.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;

constexpr const char* kStill = R"(type: "sgd" learning_rate: 0)";
constexpr const char* kMomentum = R"(type: "sgd" learning_rate: 0.1 momentum: 0.9 l2: 0.1)";

// The gradient of each weight is 2, as two operators read the parameter.
std::string Pruned(const std::vector<float>& weights, double ratio, const char* optimizer) {
  return StrCat(R"(var { name: "w" shape: [)", weights.size(), R"(] param {
      initializer { type: "values" values: )",
                nlohmann::json(weights).dump(), R"( }
      hook { type: "pruning" sparsity_ratio: )",
                ratio, R"( } } }
    op { type: "reduce_sum" input: "w" output: "a" }
    op { type: "reduce_sum" input: "w" output: "b" }
    op { type: "add" input: ["a", "b"] output: "loss" }
    train { loss: "loss" optimizer { )",
                optimizer, " } }");
}

Parameter& ParameterOf(ProgramRunner& runner) {
  return runner.model().scope().Get("w").parameter();
}

std::vector<float> Step(ProgramRunner& runner) {
  runner.Step();
  const LoDTensor& weights = ParameterOf(runner).value();
  return {weights.data(), weights.data() + weights.size()};
}

std::vector<float> Prune(const std::vector<float>& weights, double ratio) {
  ProgramRunner runner(Pruned(weights, ratio, kStill), {});
  return Step(runner);
}

TEST(Pruning, KeepsTheLargestMagnitudesAndTheLowerIndexInATie) {
  EXPECT_THAT(Prune({1, -3, 2, -2, 2}, 0.4), ElementsAre(0, -3, 2, -2, 0));
  EXPECT_THAT(Prune({1, -3}, 0), ElementsAre(1, -3));
  EXPECT_THAT(Prune({1, -3}, 1), ElementsAre(0, 0));
}

TEST(Pruning, RoundsTheCountInDoublesWithHalvesUp) {
  EXPECT_THAT(Prune({1, 2, 3, 4, 5}, 0.5), ElementsAre(0, 0, 3, 4, 5));
  EXPECT_EQ(std::ranges::count(Prune(std::vector<float>(10, 1), 0.9), 1), 1);
  // 1 - 0.05F is below 0.95, and would keep only 9.
  EXPECT_EQ(std::ranges::count(Prune(std::vector<float>(10, 1), 0.05), 1), 10);
}

TEST(Pruning, HoldsPrunedWeightsAtZeroUnderEveryOptimizer) {
  for (const char* optimizer : {kMomentum, R"(type: "adagrad")", R"(type: "adam")"}) {
    ProgramRunner runner(Pruned({-0.01F, 1}, 0.5, optimizer), {});
    for (int step = 0; step < 20; ++step) {
      const std::vector<float> weights = Step(runner);
      ASSERT_EQ(Bits(weights)[0], 0) << optimizer;
      ASSERT_LT(weights[1], 1) << optimizer;
    }
  }
}

TEST(Pruning, ClearsStoredVelocityAndKeepsItClear) {
  ProgramRunner runner(Pruned({0.01F, 1}, 0.5, kMomentum), {});
  float* velocity = ParameterOf(runner).state("sgd.velocity").values.data();
  velocity[0] = 0.5;
  EXPECT_THAT(Step(runner), ElementsAre(0, FloatEq(0.79F)));
  EXPECT_EQ(velocity[0], 0);
}

TEST(Pruning, ChoosesTheMaskOnce) {
  ProgramRunner runner(Pruned({1, 2}, 0.5, R"(type: "sgd" learning_rate: 1)"), {});
  EXPECT_THAT(Step(runner), ElementsAre(0, 0));
  EXPECT_THAT(Step(runner), ElementsAre(0, -2));
}

TEST(Pruning, PrunesRestoredStateFurtherOnlyForAHigherRatio) {
  ProgramRunner first(Pruned({1, 2, 3, 4}, 0.5, kStill), {});
  Step(first);
  const auto resume = [&](double ratio) {
    ProgramRunner runner(Pruned({0, 0, 9, 4}, ratio, R"(type: "sgd" learning_rate: 1)"), {});
    for (const auto& [spec, values] : ParameterOf(first).states()) {
      ParameterOf(runner).state(spec.name).values.CopyElementsFrom(values);
    }
    return Step(runner);
  };
  EXPECT_THAT(resume(0), ElementsAre(0, 0, 7, 2));
  EXPECT_THAT(resume(0.5), ElementsAre(0, 0, 7, 2));
  EXPECT_THAT(resume(0.75), ElementsAre(0, 0, 7, 0));
}

TEST(Pruning, RefusesTablesFeedsAndWrongRatios) {
  EXPECT_THAT([] { Prune({1}, 1.5); }, Refuses("'sparsity_ratio' is 1.5"));
  EXPECT_THAT([] { Prune({1}, -0.5); }, Refuses("'sparsity_ratio' is -0.5"));
  const char* table = R"(var { name: "t" type: SELECTED_ROWS shape: [-1, 2]
                               param { hook { type: "pruning" sparsity_ratio: 0.5 } } })";
  EXPECT_THAT([&] { ProgramRunner(table, {}); }, Refuses("'t' is a table"));
  const char* feed = R"(var { name: "x" shape: [1] }
                        op { type: "mask_gradient" input: ["x", "x"] output: "y" })";
  EXPECT_THAT([&] { ProgramRunner(feed, {}); }, Refuses("'x' must be a table or have `param`"));
}

// w has three rows of two weights, of which the first column is pruned. `g` is a sparse gradient.
std::string WithSparseGradient(const std::string& optimizer) {
  return StrCat(R"(
    var { name: "g" type: SELECTED_ROWS shape: [-1, 2] }
    var { name: "w" shape: [3, 2] param { initializer { type: "values" values: [1, 4, 2, 5, 3, 6] }
                                          hook { type: "pruning" sparsity_ratio: 0.5 } } }
    op { input: ["w", "g"] attr { name: "learning_rate" f: 1 } )",
                optimizer, " }");
}

TEST(Pruning, MasksTheRowsOfASparseGradient) {
  ProgramRunner runner(WithSparseGradient(R"(type: "adagrad")"), {"w"});
  EXPECT_EQ(runner.Step(R"({"g": {"keys": [2, 0], "values": [[7, 2], [7, -3]]}})")["w"].dump(),
            "[[0,5],[0,5],[0,5]]");
  const float* squares = ParameterOf(runner).state("adagrad.accumulator").values.data();
  EXPECT_THAT(std::vector(squares, squares + 6), ElementsAre(0, 9, 0, 0, 0, 4));
  EXPECT_THAT([&] { runner.Step(R"({"g": {"keys": [3], "values": [[1, 1]]}})"); },
              Refuses("row 3", "3 rows"));
}

TEST(Pruning, IsExactUnderBoundsWhicheverRowsASparseGradientSteps) {
  const std::string bound = R"( attr { name: "min_weight" f: 1 })";
  for (const char* optimizer :
       {R"(type: "shared_adam")", R"(type: "sgd" attr { name: "momentum" f: 0.5 })"}) {
    ProgramRunner runner(WithSparseGradient(optimizer + bound), {"w"});
    for (const int row : {1, 1, 2}) {
      const std::string feed = StrCat(R"({"g": {"keys": [)", row, R"(], "values": [[1, 1]]}})");
      const auto kept = ::testing::Ge(1);
      EXPECT_THAT(Flatten(runner.Step(feed)["w"]), ElementsAre(0, kept, 0, kept, 0, kept))
          << optimizer;
    }
  }
}

TEST(Pruning, ComparesLazilyDecayedRowsAsALookupSeesThem) {
  ProgramRunner runner(R"(
    var { name: "ids" dtype: INT64 shape: [-1] }
    var { name: "w" shape: [2, 1] param { initializer { type: "values" values: [4, 6] }
                                          hook { type: "pruning" sparsity_ratio: 0.5 delay_steps: 1 } } }
    op { type: "lookup_table" input: ["w", "ids"] output: "rows" }
    op { type: "reduce_sum" input: "rows" output: "sum" }
    op { type: "scale" input: "sum" output: "loss" attr { name: "scale" f: -2 } }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 1 l2: 0.5 } })",
                       {"rows"});
  EXPECT_TRUE(runner.plan().graph.Var("w").decays_lazily);
  // Row 0 stays at 4, and row 1 decays to 3 while it still holds 6.
  runner.Step(R"({"ids": [0]})");
  EXPECT_THAT(Flatten(runner.Step(R"({"ids": [0, 1]})")["rows"]), ElementsAre(4, 0));
  EXPECT_THAT(Flatten(runner.Step(R"({"ids": [0, 1]})")["rows"]), ElementsAre(4, 0));
}

TEST(Pruning, ActsBeforeTheFirstForwardPass) {
  ProgramRunner runner(R"(
    var { name: "ids" dtype: INT64 shape: [-1] lod_level: 1 }
    var { name: "emb" type: SELECTED_ROWS shape: [-1, 2]
          param { initializer { type: "fill_constant" value: 1 } } }
    var { name: "w" shape: [2] param {
      initializer { type: "values" values: [0.5, -2] }
      optimizer { type: "sgd" learning_rate: 0.1 momentum: 0.9 }
      hook { type: "pruning" sparsity_ratio: 0.5 } } }
    op { type: "lookup_sparse_table" input: ["emb", "ids"] output: "rows"
         attr { name: "padding_idx" i: 0 } }
    op { type: "sequence_pool" input: "rows" output: "bags" attr { name: "pool" s: "mean" } }
    op { type: "mul" input: ["bags", "w"] output: "scaled" }
    op { type: "reduce_sum" input: "scaled" output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.1 } })",
                       {"bags", "loss", "w"});
  EXPECT_EQ(runner.Step(R"({"ids": {"data": [6, 0, 6], "lod": [[0, 2, 2, 3]]}})").dump(),
            R"({"bags":[[0.5,0.5],[0,0],[1,1]],"loss":-3,"w":[0,-2.15]})");
}

}  // namespace
}  // namespace hedgerow::testing

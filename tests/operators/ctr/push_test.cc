#include "executor/program/program_io.h"
#include "framework/base/text.h"
#include "tests/support/ctr_runner.h"
#include "tests/support/tables.h"

namespace hedgerow::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::Ge;
using ::testing::IsEmpty;
using ::testing::Le;
using ::testing::SizeIs;

const std::string kOnes = R"( embedx_initializer { type: "fill_constant" value: 1 } )";

TEST(CtrPush, AddsTheCountsAndStepsTheScalarByTheMeanGradient) {
  CtrRunner ctr({});
  // s = 3, c = 1 and G = 1 + 1 + 4, so g = 2.
  EXPECT_THAT(ctr.Step({{1, {{5}}, 4}, {0, {{5}, {5}}, 1}}), AllOf(SizeIs(15), Each(0)));
  EXPECT_THAT(ctr.Head(5), IsAbout({3, 1, 1.2F, -0.1F}));
  EXPECT_THAT(ctr.Step(Shown(5, 1, 0, 1)), IsAbout({3, 1, -0.1F, 0, 0}));
  // h is now 4, so the step is 0.05 sqrt(3 / 7).
  EXPECT_THAT(ctr.Head(5), IsAbout({4, 1, 1.3F, -0.1327327F}));
  EXPECT_EQ(ctr.runner().model().keys(), 1);
}

TEST(CtrPush, CreatesAVectorAtTheThresholdAndUpdatesItFromTheNextPush) {
  CtrRunner ctr({.ctr = "embedx_dim: 2" + kOnes});
  ctr.Step(Shown(5, 99));
  EXPECT_EQ(ctr.head().parts().at(0)->rows(), 0);
  EXPECT_THAT(ctr.Step(Shown(5, 1, 0, 1)), IsAbout({99, 0, 0, 0, 0}));
  EXPECT_THAT(ctr.Vector(5), IsAbout({1, 1}));
  EXPECT_THAT(ctr.Step(Shown(5, 1, 0, 1)), IsAbout({100, 0, -0.05F, 1, 1}));
  EXPECT_THAT(ctr.Vector(5), IsAbout({0.9F, 0.85F}));
  EXPECT_EQ(ctr.runner().model().keys(), 1);
}

TEST(CtrPush, BoundsTheWeightsAtTen) {
  CtrRunner ctr({.ctr = "embedx_dim: 2 embedx_threshold: 0"});
  ctr.Step(Shown(5, 1));
  ctr.Step(Shown(5, 1, 0, -1000));
  EXPECT_EQ(ctr.Head(5).at(3), 10);
  EXPECT_THAT(ctr.Vector(5), IsAbout({10, 10}));
}

TEST(CtrPush, GivesTheScalarAndTheVectorTheirOwnSettings) {
  CtrRunner ctr(
      {.ctr = "embedx_dim: 2 embedx_threshold: 0 embedx_optimizer { type: 'adam' }" + kOnes,
       .param = "optimizer { type: 'sgd' learning_rate: 2 max_weight: 30 }"
                "initializer { type: 'fill_constant' value: 20 }"});
  ctr.Step(Shown(5, 1));
  ctr.Step(Shown(5, 2, 0, 3));
  EXPECT_EQ(ctr.Head(5).at(3), 14);
  EXPECT_THAT(ctr.Vector(5), IsAbout({0.95F, 0.95F}));
}

TEST(CtrPush, DrawsAVectorFromTheSeedAndTheKeyAlone) {
  const CtrProgram program{.ctr = "embedx_dim: 2 embedx_threshold: 1"};
  CtrRunner together(program);
  together.Step({{1, {{5, 6}}}});
  CtrRunner apart({.ctr = program.ctr, .table = "shards: 3"});
  CtrRunner reseeded(program, {}, 2);
  for (const int key : {6, 5}) {
    apart.Step(Shown(key, 10));
    reseeded.Step(Shown(key, 10));
    EXPECT_THAT(together.Vector(key), AllOf(SizeIs(2), Each(AllOf(Ge(-0.01), Le(0.01)))));
    EXPECT_EQ(apart.Vector(key), together.Vector(key));
    EXPECT_NE(reseeded.Vector(key), together.Vector(key));
  }
  EXPECT_NE(together.Vector(5), together.Vector(6));
}

TEST(CtrPush, TakesAVectorsWidthFromTheWidestSlotThatEarnsIt) {
  CtrRunner ctr({.ctr = "slot_dims: [1, 3, 0] embedx_threshold: 1" + kOnes, .width = 3});
  ctr.Step({{1, {{1, 4}, {2, 4}, {3}}}});
  EXPECT_THAT(ctr.Vector(1), SizeIs(1));
  EXPECT_THAT(ctr.Vector(2), SizeIs(3));
  EXPECT_THAT(ctr.Vector(3), IsEmpty());
  EXPECT_THAT(ctr.Vector(4), SizeIs(3));
  // A vector keeps its width in any slot.
  EXPECT_THAT(ctr.Step({{0, {{2}, {1}, {3}}, 1}}),
              IsAbout({1, 1, 0, 1, 1, 1, 1, 1, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0}));
  EXPECT_THAT(ctr.Vector(1), IsAbout({0.9F}));
  EXPECT_THAT(ctr.Vector(2), IsAbout({0.9F, 0.85F, 0.8F}));
}

TEST(CtrPush, LeavesOutPaddingAndKeysThatWait) {
  CtrRunner ctr({.ctr = "embedx_dim: 2 embedx_threshold: 0",
                 .table = "entry { count_filter: 3 }",
                 .lookup = "attr { name: 'padding_idx' i: 0 }"});
  ctr.Step({{1, {{0, 0, 0, 5, 5}}, 1}});
  EXPECT_EQ(ctr.head().waiting(), 1);
  EXPECT_EQ(ctr.head().rows() + ctr.head().parts().at(0)->rows(), 0);
  ctr.Step(Shown(5, 1, 0, 1));
  EXPECT_THAT(ctr.Head(5), IsAbout({1, 0, 0.1F, -0.05F}));
}

TEST(CtrPush, MergesAllLookupsIntoOnePush) {
  const std::string program = R"(
      var { name: "emb" type: SELECTED_ROWS param {} table { ctr {
        slot_dims: [1, 2, 3] embedx_threshold: 1 )" +
                              kOnes + R"(} } }
      var { name: "pairs" dtype: INT64 shape: [-1, 2] }
      var { name: "bags" dtype: INT64 shape: [-1] lod_level: 1 }
      var { name: "label" shape: [-1, 1] }
      op { type: "ctr_lookup" input: ["emb", "pairs", "label"] output: "a" }
      op { type: "ctr_lookup" input: ["emb", "bags", "label"] output: "b" attr { name: "slot" i: 2 } }
      op { type: "reduce_sum" input: "a" output: "x" }
      op { type: "reduce_sum" input: "b" output: "y" }
      op { type: "sum" input: ["x", "y", "y"] output: "loss" }
      train { loss: "loss" })";
  for (const std::vector<std::string>& disabled : {std::vector<std::string>(), OptionalPasses()}) {
    ProgramRunner runner(program, {"emb", "emb@PUSH", "emb.vector1", "emb.vector2", "emb.vector3"},
                         {.disabled_passes = disabled});
    const nlohmann::json out = runner.Step(
        R"({"pairs": [[5, 6], [5, 7]], "bags": {"data": [5, 5], "lod": [[0, 0, 2]]}, "label": [[1], [0]]})");
    EXPECT_EQ(runner.Count("ctr_push"), 1);
    // Key 5 has s = 4, c = 1 and G = 1 + 1 + 2 + 2.
    EXPECT_THAT(Flatten(out["emb@PUSH"]["values"][0]), IsAbout({4, 1, 6, 6, 6, 6, 2, 0, 2}));
    EXPECT_THAT(Flatten(out["emb"]["values"]), IsAbout({-0.075F, -0.05F, -0.05F}));
    EXPECT_THAT(Flatten(out["emb.vector1"]["keys"]), IsEmpty());
    EXPECT_THAT(Flatten(out["emb.vector2"]["keys"]), IsAbout({6}));
    EXPECT_THAT(Flatten(out["emb.vector3"]["keys"]), IsAbout({5}));
  }
}

TEST(CtrPull, InScoringNeedsNoLabelAndChangesNothing) {
  const CtrProgram program{.ctr = "embedx_dim: 2 embedx_threshold: 1" + kOnes};
  CtrRunner ctr(program);
  ctr.Step(Shown(5, 2, 1, 1));
  const auto before = ContentsOf(ctr.head());
  const Plan plan =
      Compile(ParseProgram(program.Text(), "test.pbtxt"), {.scoring = true, .fetches = {"rows"}});
  EXPECT_TRUE(plan.graph.Has("emb.vector2"));
  FeedRunner scorer(plan, ctr.runner().model(), {"rows"});
  ParseFeedLine(R"({"ids": {"data": [9, 5], "lod": [[0, 1], [0, 2]]}})", scorer.targets());
  EXPECT_THAT(Flatten(nlohmann::json::parse(scorer.Step())["rows"]),
              IsAbout({0, 0, 0, 0, 0, 2, 1, -0.05F, 1, 1}));
  EXPECT_EQ(ContentsOf(ctr.head()), before);
}

TEST(CtrPlan, NeverRunsAPartsOptimizerBesideAnotherUseOfTheTable) {
  const ProgramRunner runner(CtrProgram().Text() + R"(
      op { type: "sgd" input: ["emb.vector2", "emb.vector2@GRAD"] }
      op { type: "shrink" input: "emb" })",
                             {});
  for (const std::vector<size_t>& wave : runner.plan().waves) {
    const auto changes = [&](size_t at) { return ChangesState(runner.plan().graph.ops()[at]); };
    EXPECT_LE(std::ranges::count_if(wave, changes), 1);
  }
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include "framework/table/ageing.h"
#include "tests/support/ctr_runner.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;

constexpr const char* kSgd = R"(type: "sgd" learning_rate: 0.5)";

// `a` and `b` start at 4, and have the gradient 1. `own` goes into the `param` of `a`.
std::string TwoWeights(const std::string& own, const std::string& optimizer = kSgd,
                       const char* more = "") {
  return StrCat(
      R"(var { name: "a" shape: [1] param { initializer { type: "fill_constant" value: 4 } )", own,
      R"( } }
    var { name: "b" shape: [1] param { initializer { type: "fill_constant" value: 4 } } }
    op { type: "add" input: ["a", "b"] output: "loss" })",
      more, R"( train { loss: "loss" optimizer { )", optimizer, " } }");
}

// `a` and `b` after two steps.
std::vector<float> Trained(const std::string& program) {
  ProgramRunner runner(program, {"a", "b"});
  runner.Step();
  const nlohmann::json last = runner.Step();
  return {Flatten(last["a"]).at(0), Flatten(last["b"]).at(0)};
}

auto Compiling(const std::string& program) {
  return [program] { ProgramRunner(program, {}); };
}

TEST(OwnSettings, ApplyToOneParameterOnly) {
  EXPECT_THAT(Trained(TwoWeights("rate_multiplier: 0.25")), ElementsAre(3.75, 3));
  EXPECT_THAT(Trained(TwoWeights("rate_multiplier: 0")), ElementsAre(4, 3));
  EXPECT_THAT(Trained(TwoWeights("momentum: 0.5")), ElementsAre(2.75, 3));
  EXPECT_THAT(Trained(TwoWeights("l2: 1")), ElementsAre(0.25, 3));
  EXPECT_THAT(Trained(TwoWeights("l1: 1 rate_multiplier: 0.5")), ElementsAre(3, 3));
  EXPECT_THAT(Trained(TwoWeights("l2: 0", StrCat(kSgd, " l2: 1"))), ElementsAre(3, 0.25));
}

TEST(OwnSettings, TheMultiplierScalesADefaultRateAndAWholeSchedule) {
  EXPECT_THAT(Trained(TwoWeights("rate_multiplier: 50", R"(type: "sgd")")),
              ElementsAre(3, FloatEq(3.98F)));
  const std::string falling =
      StrCat(kSgd, R"( schedule: "cosine" schedule_steps: 1 final_learning_rate: 0.25)");
  EXPECT_THAT(Trained(TwoWeights("rate_multiplier: 2", falling)), ElementsAre(2.5, 3.25));
}

TEST(OwnSettings, ReachAnOptimizerOperatorThatIsWrittenByHand) {
  const char* by_hand =
      R"(op { type: "sgd" input: ["a", "a@GRAD"] attr { name: "learning_rate" i: 1 } })";
  EXPECT_THAT(Trained(TwoWeights("rate_multiplier: 2", kSgd, by_hand)), ElementsAre(0, 3));
}

TEST(OwnSettings, AreRefusedOutOfRangeOrWithoutAUse) {
  EXPECT_THAT(Compiling(TwoWeights("rate_multiplier: -1")),
              Refuses("'a'", "'rate_multiplier' is -1"));
  EXPECT_THAT(Compiling(TwoWeights("l1: nan")), Refuses("'a'", "'l1'", "finite"));
  EXPECT_THAT(Compiling(TwoWeights("momentum: 1")), Refuses("'a'", "'momentum' is 1"));
  EXPECT_THAT(Compiling(TwoWeights("momentum: 0", R"(type: "adam")")),
              Refuses("'a'", "'momentum' is 0", "'adam'"));
  EXPECT_THAT(Compiling(TwoWeights("l2: 1 rate_multiplier: 2")), Refuses("'a'", "product"));
}

TEST(StaticParameters, HaveOnlyAValue) {
  const std::string program = TwoWeights(R"(is_static: true l2: 1 optimizer { type: "adam" })");
  EXPECT_THAT(Trained(program), ElementsAre(4, 3));
  ProgramRunner runner(program, {}, {.disabled_passes = {"dead_code"}});
  EXPECT_FALSE(runner.plan().graph.Has("a@GRAD"));
  EXPECT_TRUE(runner.model().scope().Get("a").parameter().states().empty());

  ProgramRunner curious(program, {"a@GRAD", "a"});
  EXPECT_EQ(curious.Step().dump(), R"({"a":[4],"a@GRAD":[1]})");
}

TEST(StaticParameters, RefuseWhateverWouldChangeThem) {
  EXPECT_THAT(
      Compiling(TwoWeights(R"(is_static: true hook { type: "pruning" sparsity_ratio: 1 })")),
      Refuses("'a' is static"));
  for (const char* op : {R"(op { type: "sgd" input: ["a", "a@GRAD"] })",
                         R"(op { type: "mask_parameter" input: "a" })",
                         R"(op { type: "mask_gradient" input: ["a", "b"] output: "c" })"}) {
    EXPECT_THAT(Compiling(TwoWeights("is_static: true", kSgd, op)), Refuses("'a'", "is static"));
  }
}

TEST(StaticTables, NeitherGrowNorLearnNorAgeNorEvict) {
  const std::string program = R"(
    var { name: "ids" dtype: INT64 shape: [-1] }
    var { name: "t" type: SELECTED_ROWS shape: [-1, 1] param { is_static: true }
          table { shrink_days: 1 max_keys: 1 } }
    var { name: "b" shape: [1] param {} }
    op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" }
    op { type: "add" input: ["rows", "b"] output: "terms" }
    op { type: "reduce_sum" input: "terms" output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 1 l2: 0.5 } })";
  for (const std::vector<std::string>& disabled : {OptionalPasses(), {}}) {
    ProgramRunner runner(program, {"t", "b"}, {.disabled_passes = disabled});
    Table& table = runner.model().scope().Get("t").table();
    for (const uint64_t key : {1, 2}) *table.Put(key, 1, 0) = 5;
    for (int day = 0; day < 3; ++day) EndDay(table);
    EXPECT_EQ(runner.Step(R"({"ids": [1, 3]})").dump(),
              R"({"b":[-2],"t":{"keys":[1,2],"values":[[5],[5]]}})");
    EXPECT_EQ(table.waiting(), 0);
  }
  EXPECT_THAT(Compiling(R"(op { type: "end_day" input: "t" })" + program),
              Refuses("'t' is static"));
}

TEST(OwnSettings, HoldForTheVectorsOfACtrTableToo) {
  const auto vector_after = [](const char* param, float gradient) {
    CtrRunner runner({.ctr = "embedx_dim: 2 embedx_threshold: 0", .param = param});
    for (int step = 0; step < 2; ++step) runner.Step(Shown(1, 1, 1, gradient));
    return runner.Vector(1);
  };
  EXPECT_EQ(vector_after("rate_multiplier: 0", 1), vector_after("", 0));
  EXPECT_NE(vector_after("", 1), vector_after("", 0));
}

// `second` is the inputs of the second of two layers.
std::string TwoLayers(const std::string& second, const char* attr = "") {
  return StrCat(R"(
    var { name: "x" shape: [-1, 1] }
    var { name: "one.w" param { initializer { type: "fill_constant" value: 2 } } }
    op { name: "one" type: "fc" input: "x" output: "h" attr { name: "size" i: 1 } }
    op { name: "two" type: "fc" output: "y" attr { name: "size" i: 1 } input: [)",
                second, "] ", attr, R"( }
    op { type: "reduce_sum" input: "y" output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.125 } })");
}

TEST(SharedWeights, AreUpdatedOnceWithTheSumOfTheirGradients) {
  // y = (x w + b) w + b, so at x = 3 the gradients are 12 and 3.
  ProgramRunner runner(TwoLayers(R"("h", "one.w", "one.b")"), {"y", "one.w", "one.b"});
  EXPECT_EQ(runner.Step(R"({"x": [[3]]})").dump(),
            R"({"one.b":[-0.375],"one.w":[[0.5]],"y":[[12]]})");
  EXPECT_EQ(runner.Count("sgd"), 2);
  EXPECT_TRUE(ProgramRunner(TwoLayers(R"("h", "one.w")"), {}).plan().graph.Has("two.b"));
}

TEST(SharedWeights, MustFitTheLayer) {
  EXPECT_THAT(Compiling(TwoLayers(R"("h", "one.b")")), Refuses("[1, 1]", "'one.b'", "[1]"));
  EXPECT_THAT(Compiling(TwoLayers(R"("h", "", "one.b")", R"(attr { name: "bias" b: false })")),
              Refuses("'one.b'", "'bias' is false"));
}

}  // namespace
}  // namespace hedgerow::testing

#include "executor/program/program_io.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"
#include "tests/support/toy_program.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kWeight =
    R"(var { name: "w" shape: [2] param { initializer { type: "values" values: [1, 2] } } })";
constexpr const char* kTrain =
    R"(train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.5 } })";

TEST(Gradients, TheToyProgramRunsAsWritten) {
  ProgramRunner runner(kToyProgram, {"bags", "loss", "w"});
  EXPECT_EQ(runner.StepText(kToyFeed), kToyOutput);
}

TEST(Gradients, AnExpandedProgramGivesTheSameSteps) {
  const std::string expanded = PrintProgram(ExpandProgram(ParseProgram(kToyProgram, "toy")));
  EXPECT_THAT(expanded, Not(HasSubstr("train {")));
  EXPECT_THAT(expanded, Not(HasSubstr("hook {")));
  ProgramRunner shorthand(kToyProgram, {"loss", "w", "emb"});
  ProgramRunner plain(expanded, {"loss", "w", "emb"});
  for (int step = 0; step < 3; ++step)
    EXPECT_EQ(plain.StepText(kToyFeed), shorthand.StepText(kToyFeed));
}

TEST(Gradients, UsersMayWriteThemByHand) {
  ProgramRunner runner(R"(
      var { name: "ids" dtype: INT64 shape: [-1] }
      var { name: "emb" type: SELECTED_ROWS shape: [-1, 1] param { initializer { type: "fill_constant" value: 1 } } }
      op { type: "lookup_sparse_table" input: ["emb", "ids"] output: "rows" }
      op { type: "lookup_sparse_table_grad" input: ["emb", "ids", "rows@GRAD"] output: "emb@GRAD" }
      op { type: "sgd" input: ["emb", "emb@GRAD"] attr { name: "learning_rate" f: 0.5 } })",
                       {"rows"});
  const char* feed = R"({"ids": [7, 8, 7], "rows@GRAD": [[1], [4], [2]]})";
  EXPECT_EQ(runner.StepText(feed), R"({"rows": [[1], [1], [1]]})");
  EXPECT_EQ(runner.StepText(feed), R"({"rows": [[-0.5], [-1], [-0.5]]})");
  EXPECT_THAT([&] { runner.Step(R"({"ids": [7], "rows@GRAD": [[1], [4]]})"); },
              Refuses("test.pbtxt:5", "'lookup_sparse_table_grad'", "[2, 1]"));
}

TEST(Gradients, AParameterWithSeveralReadersIsUpdatedOnceWithTheSum) {
  ProgramRunner runner(StrCat(kWeight, kTrain, R"(
      op { type: "mul" input: ["w", "w"] output: "square" }
      op { type: "add" input: ["square", "w"] output: "terms" }
      op { type: "reduce_sum" input: "terms" output: "loss" })"),
                       {"w@GRAD", "w"});
  EXPECT_EQ(runner.StepText(), R"({"w@GRAD": [3, 5], "w": [-0.5, -0.5]})");
  EXPECT_EQ(runner.Count("sgd"), 1);
}

TEST(Gradients, AFeedHasOneOnlyIfItIsAskedFor) {
  const std::string program = StrCat(kWeight, kTrain, R"(var { name: "x" shape: [2] }
      op { type: "mul" input: ["x", "w"] output: "y" }
      op { type: "reduce_sum" input: "y" output: "loss" })");
  EXPECT_EQ(ProgramRunner(program, {"x@GRAD"}).StepText(R"({"x": [5, 6]})"),
            R"({"x@GRAD": [1, 2]})");
  EXPECT_FALSE(
      ProgramRunner(program, {}, {.disabled_passes = {"dead_code"}}).plan().graph.Has("x@GRAD"));
}

TEST(Gradients, AnUnusedOutputContributesZeros) {
  ProgramRunner runner(StrCat(kWeight, kTrain, R"(
      op { type: "split" input: "w" output: ["a", "b"] attr { name: "axis" i: 0 } }
      op { type: "reduce_sum" input: "b" output: "loss" })"),
                       {"w"});
  EXPECT_EQ(runner.StepText(), R"({"w": [1, 1.5]})");
}

TEST(Gradients, ATemporaryMayBeWrittenAgain) {
  ProgramRunner runner(StrCat(kWeight, kTrain, R"(
      op { type: "square" input: "w" output: "h" }
      op { type: "square" input: "h" output: "h" }
      op { type: "reduce_sum" input: "h" output: "loss" })"),
                       {"h", "w@GRAD"});
  EXPECT_EQ(runner.StepText(), R"({"h": [1, 16], "w@GRAD": [4, 32]})");
}

TEST(Gradients, AWrittenOptimizerTakesTheGradientOfTrain) {
  ProgramRunner runner(StrCat(kWeight, kTrain, R"(
      op { type: "reduce_sum" input: "w" output: "loss" }
      op { type: "scale" input: "w@GRAD" output: "g" attr { name: "scale" f: 3 } }
      op { type: "sgd" input: ["w", "g"] attr { name: "learning_rate" f: 1 } })"),
                       {"w"});
  EXPECT_EQ(runner.StepText(), R"({"w": [-2, -1]})");
}

TEST(Gradients, HooksSurroundAWrittenOptimizerToo) {
  ProgramRunner runner(R"(
      var { name: "w" shape: [2] param { initializer { type: "values" values: [1, 2] }
                                         hook { type: "pruning" sparsity_ratio: 0.5 } } }
      op { type: "sgd" input: ["w", "w@GRAD"] attr { name: "learning_rate" f: 1 } })",
                       {"w"});
  EXPECT_EQ(runner.StepText(R"({"w@GRAD": [1, 1]})"), R"({"w": [0, 1]})");
}

TEST(Gradients, ALossThatIsNotFiniteStopsTheStepBeforeAnyUpdate) {
  ProgramRunner runner(StrCat(kWeight, kTrain, R"(var { name: "x" shape: [2] }
      op { type: "log" input: "x" output: "logs" }
      op { type: "add" input: ["logs", "w"] output: "terms" }
      op { type: "reduce_sum" input: "terms" output: "loss" })"),
                       {"w"});
  EXPECT_THAT([&] { runner.Step(R"({"x": [-1, 1]})"); },
              ::testing::ThrowsMessage<Error>(HasSubstr("'loss'")));
  EXPECT_EQ(runner.StepText(R"({"x": [1, 1]})"), R"({"w": [0.5, 1.5]})");
}

}  // namespace
}  // namespace hedgerow::testing

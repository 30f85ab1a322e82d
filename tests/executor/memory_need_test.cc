#include "executor/state/memory_need.h"

#include <gmock/gmock.h>

#include "executor/program/program_io.h"
#include "framework/base/text.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

std::string CrossProgram(int width, const char* attrs = "") {
  return StrCat(R"(var { name: "x" shape: [-1, )", width, R"(] }
      op { name: "cross" type: "cross_network" input: "x" output: "y" )",
                attrs, R"( }
      op { type: "reduce_mean" input: "y" output: "loss" }
      train { loss: "loss" optimizer { type: "adam" } })");
}

void CheckRoom(const std::string& text, int64_t limit) {
  const Program program = ParseProgram(text, "p.pbtxt");
  RequireRoomForWeights(program, Compile(program, {}).graph, limit);
}

TEST(MemoryNeed, CountsStateAndGradientsAndNamesTheSetting) {
  CheckRoom(CrossProgram(30000), 29'000'000'000);
  EXPECT_THAT([] { CheckRoom(CrossProgram(30000), 28'000'000'000); },
              Refuses("28.8 GB", "28 GB", "'cross.w1'", "p.pbtxt:2", "--set=cross.rank=N"));
}

TEST(MemoryNeed, WideCrossLayersCanTakeALowRank) {
  const char* bounded = R"(attr { name: "most_weights" i: 100 })";
  EXPECT_TRUE(ProgramRunner(CrossProgram(10, bounded), {}).plan().graph.Has("cross.w1"));
  EXPECT_EQ(ProgramRunner(CrossProgram(12, bounded), {}).plan().graph.Var("cross.v1").meta.shape,
            Shape({12, 4}));
}

TEST(MemoryNeed, ATensorThatABatchMakesTooLargeNamesTheBatchSize) {
  ProgramRunner runner(R"(
      var { name: "x" shape: [-1, 1] }
      op { name: "pairs" type: "matmul" input: ["x", "x"] output: "y" attr { name: "transpose_y" b: true } })",
                       {"y"});
  const std::string feed = nlohmann::json{{"x", std::vector(46341, std::vector{1})}}.dump();
  EXPECT_THAT([&] { runner.Step(feed); }, Refuses("'pairs'", "too large", "--batch_size"));
}

}  // namespace
}  // namespace hedgerow::testing

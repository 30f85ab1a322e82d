#include "framework/base/text.h"
#include "tests/support/ctr_runner.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

nlohmann::json Apply(const char* type, const char* use_cvm) {
  ProgramRunner runner(
      StrCat(R"(
      var { name: "x" shape: [-1, 3] lod_level: 1 }
      var { name: "w" param { initializer { type: "fill_constant" value: 2 } } }
      op { type: ")",
             type, R"(" input: "x" output: "y" attr { name: "use_cvm" b: )", use_cvm, R"( } }
      op { type: "mul" input: ["y", "w"] output: "terms" }
      op { type: "reduce_sum" input: "terms" output: "loss" }
      train { loss: "loss" optimizer { type: "sgd" } })"),
      {"y", "x@GRAD"});
  return runner.Step(R"({"x": {"data": [[3, 1, 5], [4, 0, -1]], "lod": [[0, 0, 2]]}})");
}

TEST(Cvm, TakesLogarithmsOfTheCountsOrDropsThem) {
  EXPECT_THAT(Flatten(Apply("cvm", "true")["y"]),
              IsAbout({1.386294F, -0.693147F, 5, 1.609438F, -1.609438F, -1}));
  EXPECT_THAT(Flatten(Apply("cvm", "false")["y"]), IsAbout({5, -1}));
}

TEST(Cvm, FusedSumsEachSlotFirst) {
  EXPECT_THAT(Flatten(Apply("fused_seqpool_cvm", "true")["y"]),
              IsAbout({0, 0, 0, 2.079442F, -1.386294F, 4}));
  EXPECT_THAT(Flatten(Apply("fused_seqpool_cvm", "false")["y"]), IsAbout({0, 4}));
}

TEST(Cvm, FusedWeighsAllButTheCounts) {
  ProgramRunner runner(R"(
      var { name: "x" shape: [-1, 3] lod_level: 1 }
      var { name: "v" shape: [-1, 1] lod_level: 1 }
      op { type: "fused_seqpool_cvm" input: ["x", "v"] output: "y" })",
                       {"y"});
  const nlohmann::json out =
      runner.Step(R"({"x": {"data": [[3, 1, 5], [4, 0, -1]], "lod": [[0, 2]]},
                                             "v": {"data": [[-2], [3]], "lod": [[0, 2]]}})");
  EXPECT_THAT(Flatten(out["y"]), IsAbout({2.079442F, -1.386294F, -13}));
}

TEST(Cvm, GivesTheCountsNoGradient) {
  for (const char* type : {"cvm", "fused_seqpool_cvm"}) {
    for (const char* use_cvm : {"true", "false"}) {
      EXPECT_THAT(Flatten(Apply(type, use_cvm)["x@GRAD"]), IsAbout({0, 0, 2, 0, 0, 2})) << type;
    }
  }
}

TEST(Cvm, RefusesRowsWithoutCounts) {
  const char* program =
      R"(var { name: "x" shape: [-1, 1] } op { type: "cvm" input: "x" output: "y" })";
  EXPECT_THAT([&] { ProgramRunner(program, {"y"}); }, Refuses("[-1, 1]", "a show and a click"));
}

}  // namespace
}  // namespace hedgerow::testing

#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

// Two examples of two fields each, which hold 1, 3, 0 and 1 rows.
constexpr const char* kNested =
    R"({"x": {"data": [[1, 2], [3, 4], [5, -6], [7, 8], [9, 10]], "lod": [[0, 2, 4], [0, 1, 4, 4, 5]]},
        "weights": [1, 2, 0, 1, -1]})";

std::string Apply(const std::string& ops, const char* feed = kNested) {
  const char* vars =
      R"(var { name: "x" shape: [-1, 2] lod_level: 2 } var { name: "weights" shape: [-1] })";
  return ProgramRunner(vars + ops, {"y"}).Step(feed)["y"].dump();
}

std::string Pool(const char* mode, int level, const char* weights = "") {
  return Apply(StrCat(R"(op { type: "sequence_pool" input: ["x", ")", weights, R"("] output: "y"
      attr { name: "pool" s: ")",
                      mode, R"(" } attr { name: "level" i: )", level, " } }"));
}

TEST(SequencePool, PoolsEitherLevel) {
  EXPECT_EQ(Pool("sum", -1), "[[1,2],[15,6],[0,0],[9,10]]");
  EXPECT_EQ(Pool("sum", 0), "[[16,8],[9,10]]");
  EXPECT_EQ(Pool("mean", 0), "[[4,2],[9,10]]");
  EXPECT_EQ(Pool("sqrt", 0), "[[8,4],[9,10]]");
  EXPECT_EQ(Pool("max", 1), "[[1,2],[7,8],[0,0],[9,10]]");
  EXPECT_THAT([] { Pool("sum", 2); }, Refuses("level is 2"));
  EXPECT_THAT([] { Pool("avg", 0); }, Refuses("'avg'", "'max'"));
}

TEST(SequencePool, WeightsMultiplyRowsAndDoNotChangeTheCount) {
  EXPECT_EQ(Pool("mean", 0, "weights"), "[[3.5,4.5],[-9,-10]]");
  EXPECT_THAT([] { Pool("sum", 0, "x"); }, Refuses("one number for each row"));
}

TEST(SequenceStack, TurnsEqualSequencesIntoAnAxis) {
  EXPECT_EQ(Apply(R"(op { type: "sequence_pool" input: "x" output: "fields" }
      op { type: "sequence_stack" input: "fields" output: "y" attr { name: "length" i: 2 } })"),
            "[[[1,2],[15,6]],[[0,0],[9,10]]]");
  EXPECT_THAT([] { Apply(R"(op { type: "sequence_stack" input: "x" output: "y" })"); },
              Refuses("set `length`"));
  EXPECT_THAT(
      [] {
        Apply(
            R"(op { type: "sequence_stack" input: "x" output: "y" attr { name: "length" i: 1 } })");
      },
      Refuses("a sequence of length 3"));
}

TEST(FmInteraction, SumsTheDotProductsOfAllPairs) {
  // 11 - 7 + 23 - 9 + 53 - 13, and a single row has no pair.
  EXPECT_EQ(Apply(R"(op { type: "fm_interaction" input: "x" output: "y" })"), "[[58],[0]]");
  ProgramRunner dense(
      R"(var { name: "x" shape: [-1, 3, 1] } op { type: "fm_interaction" input: "x" output: "y" })",
      {"y"});
  EXPECT_EQ(dense.StepText(R"({"x": [2, 3, 4, 1, 1, 1]})"), R"({"y": [[26], [3]]})");
}

TEST(FmInteraction, ScalesEachExampleToTheGivenNumberOfPartners) {
  const char* op =
      R"(op { type: "fm_interaction" input: "x" output: "y" attr { name: "partners" i: 6 } })";
  // Each of the four rows has three partners.
  EXPECT_EQ(Apply(op), "[[116],[0]]");
  // None, two and three rows.
  EXPECT_EQ(Apply(op, R"({"x": {"data": [[1, 0], [2, 0], [1, 0], [1, 0], [1, 0]],
                                "lod": [[0, 1, 2, 3], [0, 0, 2, 5]]}})"),
            "[[0],[12],[9]]");
}

}  // namespace
}  // namespace hedgerow::testing

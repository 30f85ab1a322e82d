#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::Ge;
using ::testing::Le;

// Trains table "t" so that each occurrence of a key takes 1 from its row.
struct Lookup {
  std::string initializer = R"(initializer { type: "fill_constant" value: 2 })";
  std::string table = {};
  std::string attrs = {};
  std::string pool = "sum";

  std::string Text() const {
    return StrCat(R"(var { name: "ids" dtype: INT64 shape: [-1] lod_level: 1 }
        var { name: "t" type: SELECTED_ROWS shape: [-1, 1] param { )",
                  initializer, " } table { ", table, R"( } }
        op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" )",
                  attrs, R"( }
        op { type: "sequence_pool" input: "rows" output: "bags" attr { name: "pool" s: ")",
                  pool, R"(" } }
        op { type: "reduce_sum" input: "bags" output: "loss" }
        train { loss: "loss" optimizer { type: "sgd" learning_rate: 1 } })");
  }
};

std::string Bag(const std::string& ids) {
  return StrCat(R"({"ids": {"data": [)", ids, R"(], "lod": [[0, )", Split(ids, ',').size(), "]]}}");
}

// Every case holds for the plain operators and for the fused ones.
class LookupTest : public ::testing::TestWithParam<bool> {
 protected:
  static ProgramRunner Start(const std::string& program, const std::vector<std::string>& fetches,
                             uint64_t seed = 1) {
    return {program,
            fetches,
            {.disabled_passes = GetParam() ? std::vector<std::string>() : OptionalPasses()},
            seed};
  }
};

INSTANTIATE_TEST_SUITE_P(Fused, LookupTest, ::testing::Bool());

TEST_P(LookupTest, EmptyBagsPoolToZerosAndChangeNothing) {
  for (const char* pool : {"sum", "mean", "sqrt", "max"}) {
    const Lookup lookup{.initializer = R"(initializer { type: "fill_constant" value: -2 })",
                        .pool = pool};
    ProgramRunner runner = Start(lookup.Text(), {"bags", "t"});
    EXPECT_EQ(runner.StepText(R"({"ids": {"data": [4], "lod": [[0, 0, 1, 1]]}})"),
              R"({"bags": [[0], [-2], [0]], "t": {"keys": [4], "values": [[-3]]}})");
    EXPECT_EQ(runner.StepText(R"({"ids": {"data": [], "lod": [[0, 0, 0]]}})"),
              R"({"bags": [[0], [0]], "t": {"keys": [4], "values": [[-3]]}})");
  }
}

TEST_P(LookupTest, PaddingReadsAsZerosAndNeverExists) {
  ProgramRunner runner =
      Start(Lookup{.attrs = R"(attr { name: "padding_idx" i: 0 })"}.Text(), {"bags", "t"});
  EXPECT_EQ(runner.StepText(Bag("0, 6, 0")),
            R"({"bags": [[2]], "t": {"keys": [6], "values": [[1]]}})");
}

TEST_P(LookupTest, NoKeyIsReservedOrRounded) {
  ProgramRunner runner = Start(Lookup().Text(), {"t"});
  EXPECT_EQ(runner.StepText(Bag("9007199254740992, 9007199254740993, 0, -1, 18446744073709551615, "
                                "9223372036854775807, 9223372036854775808")),
            R"({"t": {"keys": [-9223372036854775808, -1, 0, 9007199254740992, 9007199254740993, )"
            R"(9223372036854775807], "values": [[1], [0], [1], [1], [1], [1]]}})");
}

TEST_P(LookupTest, AKeyIsAdmittedInTheStepThatBringsItsCountToTheFilter) {
  ProgramRunner runner = Start(Lookup{.table = "entry { count_filter: 3 }"}.Text(), {"rows", "t"});
  EXPECT_EQ(runner.StepText(Bag("5, 5")),
            R"({"rows": [[0], [0]], "t": {"keys": [], "values": []}})");
  EXPECT_EQ(runner.StepText(Bag("5, 6")),
            R"({"rows": [[2], [0]], "t": {"keys": [5], "values": [[1]]}})");
}

TEST_P(LookupTest, ANewRowDependsOnTheSeedAndTheKeyAlone) {
  const std::string range = R"(attr { name: "min" f: 3 } attr { name: "max" f: 4 })";
  const auto rows = [](const Lookup& lookup, const char* ids, uint64_t seed) {
    return Flatten(Start(lookup.Text(), {"rows"}, seed).Step(Bag(ids))["rows"]);
  };
  const Lookup plain{.initializer = "", .attrs = range};
  const std::vector<float> first = rows(plain, "1, 2", 7);
  EXPECT_THAT(first, Each(AllOf(Ge(3), Le(4))));
  EXPECT_NE(first[0], first[1]);
  EXPECT_EQ(rows({.initializer = "", .table = "shards: 3", .attrs = range}, "9, 2", 7)[1],
            first[1]);
  EXPECT_NE(rows(plain, "1, 2", 8), first);
  EXPECT_EQ(rows({.initializer = "", .attrs = range + R"(attr { name: "seed" i: 7 })"}, "1, 2", 8),
            first);
}

TEST_P(LookupTest, ATableThatMayNotGrowNamesTheMissingKey) {
  ProgramRunner runner =
      Start(Lookup{.attrs = R"(attr { name: "auto_grown_table" b: false })"}.Text(), {});
  EXPECT_THAT([&] { runner.Step(Bag("-5")); },
              Refuses("test.pbtxt:3", "'lookup_sparse_table'", "(-5)", "table 't'"));
  EXPECT_EQ(runner.model().keys(), 0);
}

TEST_P(LookupTest, AllLookupsOfATableMakeOneUpdate) {
  ProgramRunner runner = Start(R"(
      var { name: "a" dtype: INT64 shape: [-1] } var { name: "b" dtype: INT64 shape: [-1] }
      var { name: "t" type: SELECTED_ROWS shape: [-1, 1] param { initializer { type: "fill_constant" } } }
      op { type: "lookup_sparse_table" input: ["t", "a"] output: "x" }
      op { type: "lookup_sparse_table" input: ["t", "b"] output: "y" }
      op { type: "concat" input: ["x", "y"] output: "both" attr { name: "axis" i: 0 } }
      op { type: "reduce_sum" input: "both" output: "loss" }
      train { loss: "loss" optimizer { type: "adagrad" learning_rate: 0.5 } })",
                               {"t@GRAD", "t"});
  const nlohmann::json result = runner.Step(R"({"a": [9, 1], "b": [9, 9]})");
  EXPECT_THAT(Flatten(result["t@GRAD"]["values"]), ::testing::UnorderedElementsAre(3, 1));
  // Adagrad's first step is the rate, whatever the gradient; a second would add to it.
  EXPECT_THAT(Flatten(result["t"]["values"]), ::testing::ElementsAre(-0.5, -0.5));
}

TEST_P(LookupTest, PoolingNeedsAnLod) {
  ProgramRunner runner = Start(Lookup().Text(), {});
  EXPECT_THAT([&] { runner.Step(R"({"ids": [1]})"); },
              Refuses("test.pbtxt:4", "'sequence_pool'", "no LoD"));
}

TEST(Lookup, AForwardRunGrowsTheTableAndScoringDoesNot) {
  const char* program = R"(var { name: "ids" dtype: INT64 shape: [-1] }
      var { name: "t" type: SELECTED_ROWS shape: [-1, 1] }
      op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" })";
  ProgramRunner forward(program, {});
  forward.Step(R"({"ids": [1, 2]})");
  EXPECT_EQ(forward.model().keys(), 2);
  ProgramRunner scoring(program, {"rows"}, {.scoring = true});
  EXPECT_EQ(scoring.StepText(R"({"ids": [1]})"), R"({"rows": [[0]]})");
  EXPECT_EQ(scoring.model().keys(), 0);
}

}  // namespace
}  // namespace hedgerow::testing

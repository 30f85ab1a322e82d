#include <numeric>

#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

std::string Program(const char* table, const char* upkeep) {
  return StrCat(
      R"(var { name: "ids" dtype: INT64 shape: [-1] } var { name: "gone" dtype: INT64 shape: [-1] }
      var { name: "t" type: SELECTED_ROWS shape: [-1, 1] table { )",
      table, R"( } }
      op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" })",
      upkeep);
}

std::string KeysAfter(ProgramRunner& runner, const char* feed) {
  return runner.Step(feed)["t"]["keys"].dump();
}

TEST(TableUpkeep, ShrinkFollowsTheDaysThatEndDayCounts) {
  ProgramRunner runner(Program("", R"(op { type: "shrink" input: "t" attr { name: "days" i: 1 } }
                                      op { type: "end_day" input: "t" attr { name: "every" i: 2 } })"),
                       {"t"});
  EXPECT_EQ(KeysAfter(runner, R"({"ids": [1]})"), "[1]");
  EXPECT_EQ(KeysAfter(runner, R"({"ids": [2]})"), "[1,2]");
  EXPECT_EQ(KeysAfter(runner, R"({"ids": [2, 3]})"), "[2,3]");
}

TEST(TableUpkeep, AnUpdateAfterTheEndOfADayBelongsToThatDay) {
  ProgramRunner runner(
      Program("", R"(op { type: "end_day" input: "t" } op { type: "sgd" input: ["t", "t@GRAD"] })"),
      {});
  runner.Step(R"({"ids": [1], "t@GRAD": {"keys": [1], "values": [[1]]}})");
  EXPECT_EQ(runner.model().tables()[0]->clock().day, 0);
  EXPECT_TRUE(runner.model().tables()[0]->clock().day_ended);
}

TEST(TableUpkeep, AnUpdateSkipsAKeyErasedSinceItsLookup) {
  ProgramRunner runner(Program("", R"(op { type: "erase_keys" input: ["t", "gone"] }
      op { type: "lookup_sparse_table_grad" input: ["t", "ids", "rows@GRAD"] output: "t@GRAD" }
      op { type: "sgd" input: ["t", "t@GRAD"] })"),
                       {"t"});
  EXPECT_EQ(KeysAfter(runner, R"({"ids": [1, -1], "gone": [-1, 9], "rows@GRAD": [1, 1]})"), "[1]");
  EXPECT_EQ(KeysAfter(runner, R"({"ids": [2], "gone": [], "rows@GRAD": [1]})"), "[1,2]");
}

TEST(TableUpkeep, EveryStepEndsWithinTheBudget) {
  ProgramRunner runner(Program(R"(max_keys: 2 evict_by: "count")", ""), {"t"});
  EXPECT_EQ(KeysAfter(runner, R"({"ids": [1, 2, 2, 3, 3, 4]})"), "[2,3]");
  EXPECT_EQ(runner.model().evicted().rows, 2);
}

TEST(TableUpkeep, AProbabilityAdmitsThatShare) {
  std::vector<int> ids(4000);
  std::iota(ids.begin(), ids.end(), 0);
  ProgramRunner runner(Program("entry { probability: 0.1 }", ""), {});
  runner.Step(nlohmann::json{{"ids", ids}}.dump());
  EXPECT_NEAR(static_cast<double>(runner.model().keys()), 400, 60);
  EXPECT_EQ(runner.model().tables()[0]->waiting(), 4000 - runner.model().keys());
}

TEST(TableUpkeep, RefusesWrongSettings) {
  const auto starting = [](const char* table, const char* upkeep = "") {
    return [=] { ProgramRunner(Program(table, upkeep), {}).Step(R"({"ids": []})"); };
  };
  EXPECT_THAT(starting("entry { probability: 1.5 }"), Refuses("test.pbtxt:2", "1.5"));
  EXPECT_THAT(starting("entry { probability: nan }"), Refuses("probability"));
  EXPECT_THAT(starting("entry { probability: 0.5 count_filter: 2 }"), Refuses("not both"));
  EXPECT_THAT(starting("shrink_days: 0"), Refuses("shrink_days is 0"));
  EXPECT_THAT(starting("max_keys: -1"), Refuses("max_keys is -1"));
  EXPECT_THAT(starting(R"(evict_by: "age")"), Refuses("needs max_keys"));
  EXPECT_THAT(starting(R"(max_keys: 9 evict_by: "cuont")"), Refuses("mean 'count'"));
  EXPECT_THAT(starting(R"(max_keys: 9 evict_by: "score")"), Refuses("`ctr`"));
  EXPECT_THAT(starting("", R"(op { type: "shrink" input: "t" })"), Refuses("`days`"));
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include <numeric>

#include "executor/program/program_io.h"
#include "framework/table/ageing.h"
#include "tests/gpu/harness.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

class GpuTableTest : public GpuTest {};

// Trains the table `t` with the fed gradient `g`.
std::string PushProgram(int width, const std::string& optimizer, const std::string& table = "",
                        const std::string& initializer = R"(type: "uniform_random")",
                        const std::string& lookup = "") {
  return StrCat(R"(var { name: "ids" dtype: INT64 shape: [-1] }
    var { name: "g" shape: [-1, )",
                width, R"(] }
    var { name: "t" type: SELECTED_ROWS shape: [-1, )",
                width, "] param { initializer { ", initializer, " } optimizer { ", optimizer,
                " } } table { ", table, R"( } }
    op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" )",
                lookup, R"( }
    op { type: "mul" input: ["rows", "g"] output: "product" }
    op { type: "reduce_sum" input: "product" output: "loss" }
    train { loss: "loss" })");
}

std::string PushFeed(const std::vector<int64_t>& ids, int width, uint64_t seed = 1) {
  const math::RandomStream random(seed);
  std::vector<std::vector<float>> gradient(ids.size(), std::vector<float>(width));
  uint64_t draws = 0;
  for (std::vector<float>& row : gradient) {
    for (float& value : row) value = random.Uniform(draws++, -1, 1);
  }
  return nlohmann::json{{"ids", ids}, {"g", gradient}}.dump();
}

// Ids that repeat within steps and between them, among them those that a table might reserve.
std::vector<std::string> RandomPushFeeds(int steps, int ids_per_step, int width) {
  std::vector<std::string> feeds;
  for (int step = 0; step < steps; ++step) {
    const math::RandomStream random(step);
    std::vector<int64_t> ids = {0, -1, INT64_MIN, 0};
    for (int i = 0; i < ids_per_step; ++i) {
      ids.push_back(static_cast<int64_t>(random.Bits(i) % (2 * uint64_t{1} * ids_per_step) << 32));
    }
    feeds.push_back(PushFeed(ids, width, step));
  }
  return feeds;
}

const std::string kPlainSgd = R"(type: "sgd" learning_rate: 0.1)";

TEST_F(GpuTableTest, EveryOptimizerMatchesTheCpuOnTablesAndOnParameters) {
  for (const std::string type : {"sgd", "adagrad", "row_adagrad", "adam", "shared_adam", "ftrl"}) {
    for (const char* more : {"", R"(l1: 0.02 l2: 0.1 schedule: "cosine" schedule_steps: 6)",
                             "clip_norm: 1.5 clip_value: 0.2 min_weight: -0.5 max_weight: 0.6"}) {
      for (const int width : {3, 8}) {
        const std::string optimizer = StrCat("type: \"", type, "\" learning_rate: 0.1 ", more);
        SCOPED_TRACE(StrCat(optimizer, " at width ", width));
        ExpectParity(PushProgram(width, optimizer), {"rows"}, RandomPushFeeds(4, 6, width));
        ExpectParity(StrCat(R"(var { name: "g" shape: [10, )", width, R"(] }
          var { name: "ids" dtype: INT64 shape: [-1] }
          var { name: "w" shape: [10, )",
                            width, "] param { optimizer { ", optimizer,
                            type == "sgd" ? " momentum: 0.9" : "", R"( } } }
          op { type: "mul" input: ["w", "g"] output: "product" }
          op { type: "reduce_sum" input: "product" output: "loss" }
          train { loss: "loss" clip_global_norm: 3 })"),
                     {"w"}, RandomPushFeeds(4, 6, width));
      }
    }
  }
}

TEST_F(GpuTableTest, NewRowsAndAdmissionHaveTheCpusBits) {
  for (const char* initializer :
       {R"(type: "fill_constant" value: 2)", R"(type: "uniform_random" min: -3 max: 1)",
        R"(type: "gaussian_random" mean: 1 std: 2)", R"(type: "truncated_gaussian_random")"}) {
    for (const char* table : {"", "entry { count_filter: 3 }", "entry { probability: 0.3 }"}) {
      SCOPED_TRACE(StrCat(initializer, " ", table));
      ExpectParity(PushProgram(9, R"(type: "sgd" learning_rate: 0)", table, initializer), {"rows"},
                   RandomPushFeeds(4, 20, 9), 0);
    }
  }
}

TEST_F(GpuTableTest, AKeyThatALaterLookupAdmitsGetsItsUpdate) {
  const std::string feed = R"({"ids": [4], "g": [[1]], "more": [4]})";
  ExpectParity(PushProgram(1, kPlainSgd, "entry { count_filter: 2 }") + R"(
    var { name: "more" dtype: INT64 shape: [-1] }
    op { type: "lookup_sparse_table" input: ["t", "more"] output: "seen" })",
               {"rows", "seen"}, {feed, feed});
}

TEST_F(GpuTableTest, GrowsThroughManySlabsAndRehashes) {
  const int ids = IsSimulated() ? 60 : 20000;
  std::vector<std::string> feeds;
  for (int64_t step = 0; step < 24; ++step) {
    std::vector<int64_t> fresh(ids);
    for (int64_t i = 0; i < ids; ++i) fresh[i] = (step * ids * 3 / 4 + i) * 64;
    feeds.push_back(PushFeed(fresh, 1, step));
  }
  ExpectParity(PushProgram(1, kPlainSgd), {}, feeds, 1e-5,
               OnGpu({.table_bytes = ids * int64_t{3000}}));
}

TEST_F(GpuTableTest, ASmallTableTakesABatchOfManyNewKeys) {
  ProgramRunner runner(PushProgram(1, kPlainSgd), {}, OnGpu());
  runner.Step(PushFeed({1}, 1));
  std::vector<int64_t> ids(100);
  std::iota(ids.begin(), ids.end(), 1);
  runner.Step(PushFeed(ids, 1));
  EXPECT_EQ(runner.model().keys(), 100);
}

TEST_F(GpuTableTest, ACapRefusesTheLastNewKeysAndCountsThem) {
  std::string notes;
  const Plan plan =
      Compile(ParseProgram(PushProgram(1, kPlainSgd, "", R"(type: "fill_constant" value: 1)"),
                           "test.pbtxt"),
              [&] {
                CompileOptions options =
                    OnGpu({.max_keys = 8, .note = [&](const std::string& line) { notes += line; }});
                options.fetches = {"rows"};
                return options;
              }());
  Model model(plan.graph, 1);
  FeedRunner runner(plan, model, {"rows"});
  std::vector<int64_t> ids(100);
  std::iota(ids.begin(), ids.end(), 1);
  ParseFeedLine(PushFeed(ids, 1), runner.targets());
  std::vector<float> expected(100);
  std::fill_n(expected.begin(), 8, 1);
  EXPECT_EQ(Flatten(nlohmann::json::parse(runner.Step())["rows"]), expected);
  EXPECT_EQ(model.keys(), 8);
  runner.Finish();
  EXPECT_THAT(notes, HasSubstr("the cap refused 92 keys"));
}

TEST_F(GpuTableTest, TakesOverAHostTableWithItsWaitingKeysAndItsDay) {
  const std::string program =
      PushProgram(4, R"(type: "adam" learning_rate: 0.1 l2: 0.1)", "entry { count_filter: 2 }");
  const std::vector<std::string> feeds = RandomPushFeeds(4, 30, 4);
  const Program parsed = ParseProgram(program, "test.pbtxt");
  const Plan on_cpu = Compile(parsed, {});
  const auto train = [&](const Plan& second_day, Model& model) {
    for (size_t step = 0; step < feeds.size(); ++step) {
      FeedRunner runner(step < 2 ? on_cpu : second_day, model, {});
      ParseFeedLine(feeds[step], runner.targets());
      runner.Step();
      if (step != 1) continue;
      EndDay(*model.tables()[0]);
      model.tables()[0]->MarkSaved();
    }
  };
  Model expected(on_cpu.graph, 1);
  Model actual(on_cpu.graph, 1);
  train(on_cpu, expected);
  train(Compile(parsed, OnGpu()), actual);
  EXPECT_GT(actual.tables()[0]->waiting(), 0);
  EXPECT_EQ(actual.tables()[0]->clock().day, 1);
  ExpectSameState(actual, expected, 1e-5);
}

TEST_F(GpuTableTest, AMissingKeyIsNamedWhereTheTableMayNotGrow) {
  ProgramRunner runner(PushProgram(1, kPlainSgd, "", R"(type: "fill_constant")",
                                   R"(attr { name: "auto_grown_table" b: false })"),
                       {}, OnGpu());
  *runner.model().tables()[0]->Put(7, 1, 0) = 1;
  EXPECT_THAT([&] { runner.Step(PushFeed({7, -2, 9}, 1)); },
              Refuses("the key 18446744073709551614 (-2) is not in the table 't'"));
  EXPECT_EQ(runner.model().keys(), 1);
}

TEST_F(GpuTableTest, RunningOutOfMemoryNamesTheTableAndTheBytes) {
  ProgramRunner runner(PushProgram(64, kPlainSgd), {}, OnGpu({.table_bytes = 2000}));
  runner.Step(PushFeed({1}, 64));
  EXPECT_THAT([&] { runner.Step(PushFeed({2, 3, 4, 5, 6, 7, 8, 9}, 64)); },
              ::testing::ThrowsMessage<Error>(::testing::ContainsRegex(
                  "out of memory on gpu:0.*the table 't' asks for [0-9]+ bytes")));
  EXPECT_EQ(runner.model().keys(), 1);
}

}  // namespace
}  // namespace hedgerow::testing

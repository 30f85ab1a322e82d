#include <gmock/gmock.h>

#include "framework/update/optimizer.h"
#include "tests/operators/optimizer_programs.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;

constexpr float kInitial = 0.5F;
constexpr int kSteps = 20;

// The rate rises for 4 steps and then falls.
std::string Scheduled(const Rule& rule) {
  return rule.settings +
         R"( learning_rate: 0.1 warmup_steps: 4 schedule: "polynomial" schedule_steps: 20)";
}

double RateAt(int step) { return step < 4 ? 0.025 * (step + 1) : 0.005 * (24 - step); }

TEST(Optimizers, EachHasAPlainReference) {
  for (const std::string& type : Optimizers().Names()) {
    const auto is_it = [&](const Rule& rule) {
      return rule.settings.starts_with(StrCat("type: \"", type, "\""));
    };
    EXPECT_TRUE(std::ranges::any_of(Rules(), is_it)) << type;
  }
}

TEST(Optimizers, FollowPlainReferencesOnDenseParameters) {
  constexpr int kWidth = 19;
  for (const Rule& rule : Rules()) {
    ProgramRunner runner(DenseProgram(Scheduled(rule), kWidth, kInitial), {"rows"});
    PlainRows expected;
    for (int step = 0; step < kSteps; ++step) {
      nlohmann::json feed;
      for (int row = 0; row < 2; ++row) {
        const std::vector<float> gradient = RandomRow(math::RandomStream(step).Fork(row), kWidth);
        rule.step(RowOf(expected, row, kWidth, kInitial), gradient, RateAt(step));
        feed["g"].push_back(gradient);
      }
      ASSERT_THAT(Flatten(runner.Step(feed.dump())["rows"]),
                  Pointwise(FloatNear(1e-5F), WeightsOf(expected)))
          << rule.settings << " at step " << step;
    }
  }
}

// Keys repeat, and each is stepped once with the sum of its gradients.
void CompareOnATable(const Rule& rule, int width) {
  ProgramRunner runner(TableProgram(Scheduled(rule), width, kInitial), {"table"});
  PlainRows expected;
  for (int step = 0; step < kSteps; ++step) {
    const math::RandomStream random(step);
    std::vector<int64_t> ids(6);
    for (size_t i = 0; i < ids.size(); ++i) ids[i] = static_cast<int64_t>(random.Bits(i) % 9) - 2;
    const SparseBatch batch = RandomBatch(ids, random, width);
    for (const auto& [key, sum] : batch.sums)
      rule.step(RowOf(expected, key, width, kInitial), sum, RateAt(step));
    ASSERT_THAT(Flatten(runner.Step(batch.feed)["table"]["values"]),
                Pointwise(FloatNear(1e-5F), WeightsOf(expected)))
        << rule.settings << " at step " << step;
  }
}

TEST(Optimizers, FollowPlainReferencesOnTables) {
  for (const Rule& rule : Rules()) {
    if (!rule.works_on_tables) continue;
    for (const int width : {1, 19}) CompareOnATable(rule, width);
  }
}

TEST(Adagrad, SumsTheGradientsOfARepeatedIdBeforeSquaring) {
  ProgramRunner runner(TableProgram(R"(type: "adagrad" learning_rate: 0.1)", 1, 0), {});
  runner.Step(R"({"ids": [9, 9], "g": [[1], [2]]})");
  const Table& table = runner.model().scope().Get("table").table();
  RowLocations found;
  table.Find(std::vector<uint64_t>{9}, found, nullptr);
  ASSERT_NE(found.rows[0], nullptr);
  EXPECT_FLOAT_EQ(found.rows[0][0], -0.1F);
  EXPECT_EQ(found.rows[0][table.layout().OffsetOf("adagrad.accumulator")], 9);
}

TEST(Adam, MovesALateKeyAsADenseWeightMovesAtFirst) {
  const std::string adam = R"(type: "adam" learning_rate: 0.01)";
  ProgramRunner sparse(TableProgram(adam, 1, 0), {"table"});
  for (int step = 1; step < 10000; ++step) sparse.StepText(R"({"ids": [1], "g": [[1]]})");
  const float late = Flatten(sparse.Step(R"({"ids": [2], "g": [[4]]})")["table"]["values"])[1];
  ProgramRunner dense(DenseProgram(adam, 1, 0), {"rows"});
  EXPECT_EQ(late, Flatten(dense.Step(R"({"g": [[4]]})")["rows"])[0]);
  EXPECT_FLOAT_EQ(late, -0.01F);
}

TEST(Optimizers, LeaveAWeightWithNoGradientAlone) {
  for (const std::string& type : Optimizers().Names()) {
    ProgramRunner runner(DenseProgram(StrCat("type: \"", type, "\""), 1, 3), {"rows"});
    EXPECT_EQ(runner.Step(R"({"g": [[0]]})")["rows"].dump(), "[[3],[3]]") << type;
  }
}

TEST(Optimizers, RefuseWrongSettings) {
  const auto on_table = [](const char* settings) {
    return [=] { ProgramRunner(TableProgram(settings, 2, 0), {}); };
  };
  EXPECT_THAT(on_table(R"(type: "adagard")"), Refuses("adagard", "'adagrad'"));
  EXPECT_THAT(on_table(R"(type: "sgd" momentum: 0.9)"), Refuses("'momentum' is 0.9", "table"));
  EXPECT_THAT(on_table(R"(type: "adam" learning_rate: 0.5 l2: 2)"),
              Refuses("'l2' is 2", "below 1"));
  EXPECT_THAT(on_table(R"(type: "sgd" l1: 1 min_weight: 0.5)"),
              Refuses("'min_weight' is 0.5", "towards 0"));
  EXPECT_THAT(on_table(R"(type: "sgd" l2: 1 max_weight: -2)"),
              Refuses("'max_weight' is -2", "towards 0"));
  EXPECT_THAT(on_table(R"(type: "sgd" min_weight: 2 max_weight: 1)"),
              Refuses("'min_weight' is 2", "above"));
  EXPECT_THAT(on_table(R"(type: "sgd" clip_norm: 0)"), Refuses("'clip_norm' is 0"));
  EXPECT_THAT(on_table(R"(type: "sgd" schedule_steps: 5)"), Refuses("test.pbtxt:", "does not use"));
  EXPECT_THAT(on_table(R"(type: "row_adagrad" initial_accumulator: 0)"),
              Refuses("'initial_accumulator' is 0"));
  EXPECT_THAT(on_table(R"(type: "sgd" learning_rate: -1)"), Refuses("'learning_rate' is -1"));
  EXPECT_THAT(on_table(R"(type: "adam" momentum: 0)"), Refuses("no attribute 'momentum'"));
  EXPECT_THAT(on_table(R"(type: "adam" beta2: 1)"), Refuses("'beta2' is 1"));
  EXPECT_THAT(on_table(R"(type: "adagrad" epsilon: 0)"), Refuses("'epsilon' is 0"));
  EXPECT_NO_THROW(on_table(R"(type: "sgd" momentum: 0 l1: 0 l2: 0)")());
}

std::string SparseUpdateOfAMatrix(const std::string& attr) {
  return StrCat(R"(
    var { name: "w" shape: [3, 1] param { initializer { type: "fill_constant" value: 1 } } }
    var { name: "g" type: SELECTED_ROWS shape: [-1, 1] }
    op { type: "sgd" input: ["w", "g"] attr { )",
                attr, " } }");
}

TEST(Optimizers, StepOnlyTheRowsOfASparseGradient) {
  ProgramRunner runner(SparseUpdateOfAMatrix(R"(name: "learning_rate" f: 0.5)"), {"w"});
  EXPECT_EQ(runner.Step(R"({"g": {"keys": [2], "values": [[4]]}})")["w"].dump(), "[[1],[1],[-1]]");
  EXPECT_THAT([&] { runner.Step(R"({"g": {"keys": [3], "values": [[4]]}})"); }, Refuses("row 3"));
}

}  // namespace
}  // namespace hedgerow::testing

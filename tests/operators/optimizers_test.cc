#include <gmock/gmock.h>

#include <cmath>

#include "kernels/math/random.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;

// One weight, and what a plain optimizer keeps for it.
struct Weight {
  double w = 0.5;
  double first = 0;
  double second = 0;
  int steps = 0;
};

struct Rule {
  std::string settings;
  bool works_on_tables;
  void (*step)(Weight&, double gradient);
};

std::vector<Rule> Rules() {
  return {{R"(type: "sgd" learning_rate: 0.1)", true, [](Weight& x, double g) { x.w -= 0.1 * g; }},
          {R"(type: "sgd" learning_rate: 0.1 momentum: 0.8 l1: 0.7 l2: 0.3)", false,
           [](Weight& x, double g) {
             x.first = 0.8 * x.first - 0.1 * (g + 0.3 * x.w);
             x.w += x.first;
             x.w = std::copysign(std::max(std::fabs(x.w) - 0.1 * 0.7, 0.0), x.w);
           }},
          {R"(type: "adagrad" learning_rate: 0.2 initial_accumulator: 3 epsilon: 0.5)", true,
           [](Weight& x, double g) {
             x.second += g * g;
             x.w -= 0.2 * g / (std::sqrt(3 + x.second) + 0.5);
           }},
          {R"(type: "adam" learning_rate: 0.05 beta1: 0.7 beta2: 0.9 epsilon: 0.01)", true,
           [](Weight& x, double g) {
             x.first = 0.7 * x.first + 0.3 * g;
             x.second = 0.9 * x.second + 0.1 * g * g;
             const double mean = x.first / (1 - std::pow(0.7, ++x.steps));
             x.w -= 0.05 * mean / (std::sqrt(x.second / (1 - std::pow(0.9, x.steps))) + 0.01);
           }}};
}

// In both programs the gradient is the feed `g`.
constexpr const char* kLinearLoss = R"(
  op { type: "mul" input: ["rows", "g"] output: "terms" }
  op { type: "reduce_sum" input: "terms" output: "loss" }
  train { loss: "loss" optimizer { )";

std::string DenseProgram(const std::string& optimizer, int width, double initial) {
  return StrCat(R"(var { name: "g" shape: [-1, )", width, R"(] }
    var { name: "rows" shape: [2, )",
                width, R"(]
          param { initializer { type: "fill_constant" value: )",
                initial, " } } }", kLinearLoss, optimizer, " } }");
}

std::string TableProgram(const std::string& optimizer, int width, double initial) {
  return StrCat(R"(var { name: "g" shape: [-1, )", width, R"(] }
    var { name: "ids" dtype: INT64 shape: [-1] }
    var { name: "table" type: SELECTED_ROWS shape: [-1, )",
                width, R"(]
          param { initializer { type: "fill_constant" value: )",
                initial, R"( } } }
    op { type: "lookup_sparse_table" input: ["table", "ids"] output: "rows" })",
                kLinearLoss, optimizer, " } }");
}

std::vector<float> RandomRow(math::RandomStream random, int width) {
  std::vector<float> row(width);
  for (int i = 0; i < width; ++i) row[i] = random.Uniform(i, -2, 2);
  return row;
}

void StepRow(const Rule& rule, std::vector<Weight>& row, const std::vector<float>& gradient) {
  row.resize(gradient.size());
  for (size_t i = 0; i < row.size(); ++i) rule.step(row[i], gradient[i]);
}

using Rows = std::map<int64_t, std::vector<Weight>>;

std::vector<float> WeightsOf(const Rows& rows) {
  std::vector<float> weights;
  for (const auto& [key, row] : rows) {
    for (const Weight& x : row) weights.push_back(static_cast<float>(x.w));
  }
  return weights;
}

TEST(Optimizers, FollowPlainReferencesOnDenseParameters) {
  constexpr int kWidth = 19;
  for (const Rule& rule : Rules()) {
    ProgramRunner runner(DenseProgram(rule.settings, kWidth, Weight().w), {"rows"});
    Rows expected;
    for (int step = 0; step < 20; ++step) {
      nlohmann::json feed;
      for (int row = 0; row < 2; ++row) {
        const std::vector<float> gradient = RandomRow(math::RandomStream(step).Fork(row), kWidth);
        StepRow(rule, expected[row], gradient);
        feed["g"].push_back(gradient);
      }
      ASSERT_THAT(Flatten(runner.Step(feed.dump())["rows"]),
                  Pointwise(FloatNear(1e-5F), WeightsOf(expected)))
          << rule.settings << " at step " << step;
    }
  }
}

// Draws a feed in which keys repeat, and steps each of them once with the sum of its gradients.
nlohmann::json SparseStep(const Rule& rule, math::RandomStream random, int width, Rows& rows) {
  nlohmann::json feed;
  std::map<int64_t, std::vector<float>> sums;
  for (int i = 0; i < 6; ++i) {
    const auto key = static_cast<int64_t>(random.Bits(i) % 9) - 2;
    const std::vector<float> gradient = RandomRow(random.Fork(i), width);
    feed["ids"].push_back(key);
    feed["g"].push_back(gradient);
    sums[key].resize(width);
    for (int j = 0; j < width; ++j) sums[key][j] += gradient[j];
  }
  for (const auto& [key, sum] : sums) StepRow(rule, rows[key], sum);
  return feed;
}

TEST(Optimizers, FollowPlainReferencesOnTables) {
  for (const Rule& rule : Rules()) {
    if (!rule.works_on_tables) continue;
    for (const int width : {1, 19}) {
      ProgramRunner runner(TableProgram(rule.settings, width, Weight().w), {"table"});
      Rows expected;
      for (int step = 0; step < 20; ++step) {
        const nlohmann::json feed = SparseStep(rule, math::RandomStream(step), width, expected);
        ASSERT_THAT(Flatten(runner.Step(feed.dump())["table"]["values"]),
                    Pointwise(FloatNear(1e-5F), WeightsOf(expected)))
            << rule.settings << " at step " << step;
      }
    }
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
  for (const char* type : {"sgd", "adagrad", "adam"}) {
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
  EXPECT_THAT(on_table(R"(type: "sgd" l1: 0.5)"), Refuses("'l1' is 0.5", "table"));
  EXPECT_THAT(on_table(R"(type: "sgd" l2: 0.5)"), Refuses("'l2' is 0.5", "table"));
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
  EXPECT_THAT([] { ProgramRunner(SparseUpdateOfAMatrix(R"(name: "l2" f: 0.5)"), {}); },
              Refuses("sparse gradient"));
}

}  // namespace
}  // namespace hedgerow::testing

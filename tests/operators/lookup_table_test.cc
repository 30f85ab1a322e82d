#include <gmock/gmock.h>

#include "framework/update/lazy_rows.h"
#include "tests/operators/optimizer_programs.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

constexpr int kHeight = 12;
constexpr int kWidth = 3;
constexpr float kInitial = 1.5F;
// An operator that reads all of `w`, and gives it no gradient.
constexpr const char* kWatcher = R"(op { type: "relu" input: "w" output: "watched" })";

// Each id's gradient is its row of the feed `g`.
std::string Embedding(const std::string& optimizer, const std::string& more = "",
                      const char* attr = "") {
  return StrCat(R"(
    var { name: "g" shape: [-1, 3] }
    var { name: "ids" dtype: INT64 shape: [-1] }
    var { name: "w" shape: [12, 3] param { initializer { type: "fill_constant" value: 1.5 } } }
    op { type: "lookup_table" input: ["w", "ids"] output: "rows" )",
                attr, R"(}
    op { type: "mul" input: ["rows", "g"] output: "terms" }
    op { type: "reduce_sum" input: "terms" output: "loss" })",
                more, R"( train { loss: "loss" optimizer { )", optimizer, " } }");
}

SparseBatch BatchAt(int step) {
  const math::RandomStream random = math::RandomStream(3).Fork(step);
  std::vector<int64_t> ids(step % 4);
  for (size_t i = 0; i < ids.size(); ++i) {
    ids[i] = static_cast<int64_t>(random.Bits(i) % (kHeight - 1));
  }
  return RandomBatch(ids, random, kWidth);
}

Parameter& WeightsIn(ProgramRunner& runner) { return runner.model().scope().Get("w").parameter(); }

// Compares 40 steps with `plain`, which steps a row that may have no gradient.
void ExpectSteps(ProgramRunner& runner,
                 FunctionRef<void(PlainRow&, const std::vector<float>*, double rate)> plain) {
  PlainRows rows;
  for (int step = 0; step < 40; ++step) {
    const SparseBatch batch = BatchAt(step);
    for (int64_t key = 0; key < kHeight; ++key) {
      plain(RowOf(rows, key, kWidth, kInitial),
            batch.sums.contains(key) ? &batch.sums.at(key) : nullptr, step < 20 ? 0.1 : 0.05);
    }
    ASSERT_THAT(Flatten(runner.Step(batch.feed)["w"]), Pointwise(FloatNear(2e-5F), WeightsOf(rows)))
        << "step " << step;
  }
}

constexpr const char* kSchedule =
    R"( learning_rate: 0.1 schedule: "step" schedule_steps: 20 schedule_factor: 0.5)";

TEST(LookupTable, ReadsRowsAndSumsTheirGradients) {
  ProgramRunner runner(
      Embedding(R"(type: "sgd" learning_rate: 1)", "", R"(attr { name: "padding_idx" i: -1 })"),
      {"rows", "w@GRAD"});
  const char* feed = R"({"ids": [11, -1, 11], "g": [[1, 2, 3], [9, 9, 9], [1, 0, 0]]})";
  EXPECT_EQ(runner.Step(feed)["w@GRAD"].dump(), R"({"keys":[11],"values":[[2,2,3]]})");
  EXPECT_EQ(runner.Step(feed)["rows"].dump(), "[[-0.5,-0.5,-1.5],[0,0,0],[-0.5,-0.5,-1.5]]");
}

TEST(LookupTable, NamesAnIdThatIsOutOfRange) {
  ProgramRunner runner(Embedding(R"(type: "sgd")"), {});
  for (const char* id : {"12", "-1", "4294967296"}) {
    EXPECT_THAT([&] { runner.Step(StrCat(R"({"g": [[1, 1, 1]], "ids": [)", id, "]}")); },
                Refuses(StrCat("the id ", id, " "), "'w' has 12 rows"));
  }
  const char* vector = R"(op { type: "lookup_table" input: ["loss", "ids"] output: "x" })";
  EXPECT_THAT([&] { ProgramRunner(Embedding(R"(type: "sgd")", vector), {}); },
              Refuses("[height, width]"));
}

TEST(LookupTable, DecaysEveryRowInEveryStepWhetherLazilyOrNot) {
  for (const Rule& rule : Rules()) {
    if (!rule.decays) continue;
    for (const bool watched : {false, true}) {
      SCOPED_TRACE(rule.settings);
      ProgramRunner runner(
          Embedding(rule.settings + " l1: 0.125 l2: 0.25" + kSchedule, watched ? kWatcher : ""),
          {"w"});
      EXPECT_EQ(LazyRows::Of(WeightsIn(runner)).has_value(), !watched);
      ExpectSteps(runner, [&](PlainRow& row, const std::vector<float>* gradient, double rate) {
        row.Step(math::L2DecayStep{0.25F}, {}, rate);
        if (gradient != nullptr) rule.step(row, *gradient, rate);
        row.Step(math::L1DecayStep{0.125F}, {}, rate);
      });
    }
  }
}

TEST(LookupTable, LazyDecayWritesOnlyTheRowsOfTheBatch) {
  ProgramRunner runner(Embedding(R"(type: "sgd" learning_rate: 0.5 l2: 1)"), {"rows", "w"});
  runner.Step(R"({"ids": [0], "g": [[0, 0, 0]]})");
  const nlohmann::json second = runner.Step(R"({"ids": [1], "g": [[0, 0, 0]]})");
  EXPECT_THAT(Flatten(second["rows"]), ElementsAre(0.75, 0.75, 0.75));
  EXPECT_THAT(Flatten(second["w"]), ::testing::Each(0.375));
  const float* raw = WeightsIn(runner).value().data();
  EXPECT_THAT((std::vector{raw[0], raw[3], raw[6]}), ElementsAre(0.75, 0.375, 1.5));
}

TEST(LookupTable, MomentumMovesTheRowsThatTheBatchLeavesOut) {
  ProgramRunner runner(Embedding(StrCat(R"(type: "sgd" momentum: 0.75 l2: 0.25)", kSchedule)),
                       {"w"});
  const std::vector<float> zeros(kWidth);
  ExpectSteps(runner, [&](PlainRow& row, const std::vector<float>* gradient, double rate) {
    row.Step(math::SgdStep{0.75F, 0, 0.25F}, gradient != nullptr ? *gradient : zeros, rate);
  });
}

TEST(LookupTable, SharesItsMatrixWithADenseOperatorInEitherOrder) {
  const std::string lookup = R"(op { type: "lookup_table" input: ["w", "ids"] output: "rows" }
                                op { type: "reduce_sum" input: "rows" output: "a" })";
  const std::string dense = R"(op { type: "mul" input: ["w", "w"] output: "squares" }
                               op { type: "reduce_sum" input: "squares" output: "b" })";
  for (const std::string& ops : {lookup + dense, dense + lookup}) {
    ProgramRunner runner(R"(
      var { name: "ids" dtype: INT64 shape: [-1] }
      var { name: "w" shape: [3, 1] param { initializer { type: "values" values: [8, 16, 32] } } })" +
                             ops + R"(op { type: "add" input: ["a", "b"] output: "loss" }
      train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.125 l2: 2 } })",
                         {"w"});
    EXPECT_EQ(runner.Count("sgd"), 1);
    EXPECT_THAT(Flatten(runner.Step(R"({"ids": [2, 2, 0]})")["w"]), ElementsAre(3.875, 8, 15.75));
  }
}

TEST(Sum, AddsSparseGradientsToDenseTensors) {
  ProgramRunner runner(R"(
    var { name: "dense" shape: [2, 2] }
    var { name: "rows" type: SELECTED_ROWS shape: [-1, 2] }
    op { type: "sum" input: ["rows", "dense", "rows"] output: "out" })",
                       {"out"});
  const auto step = [&](int key) {
    return runner.Step(StrCat(R"({"dense": [[1, 2], [3, 4]], "rows": {"keys": [)", key,
                              R"(], "values": [[10, 20]]}})"));
  };
  EXPECT_EQ(step(1)["out"].dump(), "[[1,2],[23,44]]");
  EXPECT_THAT([&] { step(2); }, Refuses("row 2", "only 2 rows"));
}

}  // namespace
}  // namespace hedgerow::testing

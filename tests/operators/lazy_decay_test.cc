#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "tests/operators/optimizer_programs.h"
#include "tests/support/expect.h"
#include "tests/support/tables.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;
using ::testing::FloatNear;
using ::testing::Pointwise;

constexpr int kWidth = 3;
constexpr float kInitial = 1.5F;
constexpr int kSteps = 240;

struct Decay {
  std::string schedule;
  double (*rate)(int step);
  float l1;
  float l2;

  std::string Settings(const Rule& rule) const {
    return StrCat(rule.settings, " learning_rate: 0.1 l1: ", l1, " l2: ", l2, " ", schedule);
  }

  // One step of a row, which may have no gradient.
  void Step(const Rule& rule, int step, const std::vector<float>* gradient, PlainRow& row) const {
    row.Step(math::L2DecayStep{l2}, {}, rate(step));
    if (gradient != nullptr) rule.step(row, *gradient, rate(step));
    row.Step(math::L1DecayStep{l1}, {}, rate(step));
  }
};

std::vector<Decay> Decays() {
  return {{"", [](int) { return 0.1; }, 0.0625F, 0},
          {R"(schedule: "step" schedule_steps: 60 schedule_factor: 0.5)",
           [](int step) { return std::ldexp(0.1, -(step / 60)); }, 0, 0.25F},
          {R"(warmup_steps: 40 schedule: "cosine" schedule_steps: 200)",
           [](int step) {
             return step < 40 ? 0.1 * (step + 1) / 40
                              : 0.05 * (1 + std::cos(std::numbers::pi * (step - 40) / 200));
           },
           0.03125F, 0.125F}};
}

// Key k waits for step 20 k, comes then, and afterwards once in 2^k steps. Some steps have no key.
std::vector<int64_t> KeysAt(int step, math::RandomStream random) {
  std::vector<int64_t> keys;
  for (int key = 1; key <= step / 20; ++key) {
    if (step == 20 * key || random.Bits(key) % (1U << key) == 0) keys.push_back(key);
  }
  return keys;
}

const Table& TableIn(ProgramRunner& runner) { return runner.model().scope().Get("table").table(); }

std::vector<float> Read(const Table& table, const PlainRows& rows) {
  std::vector<uint64_t> keys;
  for (const auto& entry : rows) keys.push_back(entry.first);
  std::vector<float> weights(keys.size() * kWidth);
  RowLocations found;
  table.Find(keys, found, weights.data());
  return weights;
}

void CompareWithEagerDecay(const Rule& rule, const Decay& decay, math::RandomStream seed) {
  ProgramRunner runner(TableProgram(decay.Settings(rule), kWidth, kInitial), {});
  PlainRows eager;
  for (int step = 0; step < kSteps; ++step) {
    const math::RandomStream random = seed.Fork(step);
    const SparseBatch batch = RandomBatch(KeysAt(step, random), random, kWidth);
    runner.StepText(batch.feed);
    for (const auto& entry : batch.sums) RowOf(eager, entry.first, kWidth, kInitial);
    for (auto& [key, row] : eager) {
      decay.Step(rule, step, batch.sums.contains(key) ? &batch.sums.at(key) : nullptr, row);
    }
    ASSERT_THAT(Read(TableIn(runner), eager), Pointwise(FloatNear(1e-5F), WeightsOf(eager)))
        << decay.Settings(rule) << " at step " << step;
  }
}

TEST(LazyDecay, EqualsDecayingEveryRowAtEveryStep) {
  uint64_t seed = 0;
  for (const Rule& rule : Rules()) {
    if (!rule.decays) continue;
    for (const Decay& decay : Decays())
      CompareWithEagerDecay(rule, decay, math::RandomStream(++seed));
  }
}

TEST(Decay, IsDecoupledOnDenseParametersAndNeedsNoStamps) {
  const Decay decay = Decays().back();
  for (const Rule& rule : Rules()) {
    if (!rule.decays) continue;
    ProgramRunner runner(DenseProgram(decay.Settings(rule), kWidth, kInitial), {"rows"});
    PlainRows expected;
    for (int step = 0; step < 50; ++step) {
      const std::vector<float> gradient = RandomRow(math::RandomStream(step), kWidth);
      for (const int row : {0, 1})
        decay.Step(rule, step, &gradient, RowOf(expected, row, kWidth, kInitial));
      const nlohmann::json feed = {{"g", nlohmann::json::array({gradient})}};
      ASSERT_THAT(Flatten(runner.Step(feed.dump())["rows"]),
                  Pointwise(FloatNear(1e-5F), WeightsOf(expected)))
          << rule.settings << " at step " << step;
    }
    EXPECT_THAT(
        [&] { runner.model().scope().Get("rows").parameter().state(DecayStampSlices()[0].name); },
        ::testing::Throws<InputError>());
  }
}

TEST(LazyDecay, StaysExactForARowThatComesAfterTheClockHasRunFar) {
  ProgramRunner runner(TableProgram(R"(type: "sgd" learning_rate: 0.5 l1: 0.25 l2: 1)", 1, 8),
                       {"table"});
  // By then the product of all decays is too small for a double.
  for (int step = 0; step < 2000; ++step) runner.StepText(R"({"ids": [1], "g": [[0]]})");
  runner.Step(R"({"ids": [2], "g": [[0]]})");
  EXPECT_THAT(Flatten(runner.Step(R"({"ids": [], "g": []})")["table"]["values"]),
              ElementsAre(0, FloatEq((8 * 0.5F - 0.125F) * 0.5F - 0.125F)));
}

TEST(LazyDecay, IsSeenByReadersWhichWriteNothingBack) {
  const std::string program = TableProgram(R"(type: "sgd" learning_rate: 0.5 l2: 1)", 1, 8);
  ProgramRunner runner(program, {"table"});
  runner.Step(R"({"ids": [1], "g": [[0]]})");
  const KeyContents stored = ContentsOf(TableIn(runner)).at(1);
  runner.Step(R"({"ids": [2], "g": [[0]]})");
  EXPECT_THAT(Flatten(runner.Step(R"({"ids": [2], "g": [[0]]})")["table"]["values"]),
              ElementsAre(1, 2));

  CompileOptions options;
  options.scoring = true;
  const ProgramRunner scoring(program, {"rows"}, options);
  FeedRunner scorer(scoring.plan(), runner.model(), {"rows"});
  for (int repeat = 0; repeat < 2; ++repeat) {
    ParseFeedLine(R"({"ids": [1]})", scorer.targets());
    EXPECT_EQ(nlohmann::json::parse(scorer.Step())["rows"].dump(), "[[1]]");
  }
  EXPECT_EQ(ContentsOf(TableIn(runner)).at(1), stored);
}

TEST(LazyDecay, CostsATableNothingUnlessAskedFor) {
  for (const char* settings : {R"(type: "sgd" l1: 0 l2: 0)", R"(type: "ftrl" l1: 1 l2: 1)"}) {
    ProgramRunner runner(TableProgram(settings, 1, 0), {});
    EXPECT_EQ(TableIn(runner).layout().decay_offset(), 0) << settings;
  }
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include <algorithm>

#include "executor/program/program_io.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

// 1,000 weights that no step moves.
std::string Scheduled(const std::string& settings) {
  return StrCat(R"(
    var { name: "w" shape: [10, 100] param { hook { type: "pruning" )",
                settings, R"( } } }
    op { type: "reduce_sum" input: "w" output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 0 } })");
}

Parameter& ParameterOf(ProgramRunner& runner) {
  return runner.model().scope().Get("w").parameter();
}

// How many weights are pruned after each step.
std::vector<int64_t> PrunedCounts(ProgramRunner& runner, int steps) {
  std::vector<int64_t> counts;
  for (int step = 0; step < steps; ++step) {
    runner.Step();
    const LoDTensor& weights = ParameterOf(runner).value();
    counts.push_back(std::count(weights.data(), weights.data() + weights.size(), 0.0F));
  }
  return counts;
}

std::vector<int64_t> PrunedCounts(const std::string& settings, int steps) {
  ProgramRunner runner(Scheduled(settings), {});
  return PrunedCounts(runner, steps);
}

void Resume(ProgramRunner& from, ProgramRunner& to) {
  ParameterOf(to).value().CopyElementsFrom(ParameterOf(from).value());
  for (const auto& [spec, values] : ParameterOf(from).states()) {
    ParameterOf(to).AddState(spec).values.CopyElementsFrom(values);
  }
  to.model().run() = from.model().run();
}

constexpr const char* kRamp = "sparsity_ratio: 0.64 ramp_steps: 4 interval_steps: 1";

TEST(GradualPruning, FollowsTheCubic) {
  EXPECT_THAT(PrunedCounts(kRamp, 6), ElementsAre(0, 370, 560, 630, 640, 640));
  EXPECT_THAT(PrunedCounts("sparsity_ratio: 0.5 delay_steps: 2", 3), ElementsAre(0, 0, 500));
  // The last interval is a short one.
  EXPECT_THAT(PrunedCounts("sparsity_ratio: 0.74 initial_ratio: 0.1 delay_steps: 1 ramp_steps: 4 "
                           "interval_steps: 3",
                           6),
              ElementsAre(0, 100, 100, 100, 730, 740));
}

TEST(GradualPruning, CountsFromItsOwnFirstStepAndCarriesOnWhenResumed) {
  ProgramRunner first(Scheduled(kRamp), {});
  first.model().run().step = (uint64_t{1} << 40) + 12345;
  EXPECT_THAT(PrunedCounts(first, 2), ElementsAre(0, 370));
  ProgramRunner second(Scheduled(kRamp), {});
  Resume(first, second);
  EXPECT_THAT(PrunedCounts(second, 3), ElementsAre(560, 630, 640));
}

TEST(GradualPruning, BeginsAgainFromWhatIsPrunedForANewRatio) {
  ProgramRunner first(Scheduled(kRamp), {});
  PrunedCounts(first, 5);
  ProgramRunner second(Scheduled("sparsity_ratio: 0.96 ramp_steps: 2 interval_steps: 1"), {});
  Resume(first, second);
  EXPECT_THAT(PrunedCounts(second, 3), ElementsAre(640, 920, 960));
}

TEST(GradualPruning, BeginsAgainIfTheStepCountDoes) {
  ProgramRunner first(Scheduled(kRamp), {});
  first.model().run().step = 100;
  PrunedCounts(first, 3);
  ProgramRunner warm(Scheduled(kRamp), {});
  Resume(first, warm);
  warm.model().run().step = 0;
  EXPECT_THAT(PrunedCounts(warm, 3), ElementsAre(560, 606, 630));
}

TEST(GradualPruning, RefusesSettingsThatMakeNoSense) {
  const auto with = [](const char* settings) {
    return [=] { PrunedCounts(StrCat("sparsity_ratio: 0.5 ", settings), 0); };
  };
  EXPECT_THAT(with("interval_steps: 5"), Refuses("'w'", "'interval_steps'", "'ramp_steps'"));
  EXPECT_THAT(with("ramp_steps: 5 initial_ratio: 0.6"), Refuses("'w'", "0.6", "0.5"));
  EXPECT_THAT(with("ramp_steps: 5 interval_steps: 0"), Refuses("'interval_steps' is 0"));
  EXPECT_THAT(with("delay_steps: -1"), Refuses("'delay_steps' is -1"));
}

// `a` has the first settings, and `b`, which the loss does not use, the second.
std::string TwoParameters(const std::string& first, const std::string& second) {
  return StrCat(R"(
    var { name: "a" shape: [4] param { initializer { type: "values" values: [1, -2, 3, 4] }
                                       hook { type: "pruning" )",
                first, R"( } } }
    var { name: "b" shape: [2] param { initializer { type: "values" values: [4, -9] }
                                       hook { type: "pruning" )",
                second, R"( } } }
    op { type: "reduce_sum" input: "a" output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 1 } })");
}

std::string FirstStep(const std::string& program) {
  return ProgramRunner(program, {"a", "b"}).Step().dump();
}

TEST(PruningGroup, SharesOneThresholdAndGivesATieToTheEarlierName) {
  const std::string joined = R"(group: "g" sparsity_ratio: 0.7)";
  const std::string program = TwoParameters(joined, joined);
  EXPECT_EQ(FirstStep(program), R"({"a":[0,0,0,3],"b":[0,-9]})");
  EXPECT_EQ(FirstStep(PrintProgram(ExpandProgram(ParseProgram(program, "p")))), FirstStep(program));
  const std::string half = R"(group: "g" sparsity_ratio: 0.5)";
  EXPECT_EQ(FirstStep(TwoParameters(half, half)), R"({"a":[0,0,0,3],"b":[4,-9]})");
  EXPECT_EQ(FirstStep(TwoParameters(half, R"(group: "h" sparsity_ratio: 0.5)")),
            R"({"a":[0,0,2,3],"b":[0,-9]})");
}

TEST(PruningGroup, MayBePrunedGradually) {
  const std::string ramp = R"(group: "g" sparsity_ratio: 0.5 ramp_steps: 1)";
  ProgramRunner runner(TwoParameters(ramp, ramp), {"a", "b"});
  EXPECT_EQ(runner.Step().dump(), R"({"a":[0,-3,2,3],"b":[4,-9]})");
  EXPECT_EQ(runner.Step().dump(), R"({"a":[0,-4,0,0],"b":[4,-9]})");
}

TEST(PruningGroup, RefusesMembersThatDisagreeOrComeTwice) {
  const std::string half = R"(group: "g" sparsity_ratio: 0.5)";
  EXPECT_THAT([&] { FirstStep(TwoParameters(half, R"(group: "g" sparsity_ratio: 0.6)")); },
              Refuses("'g'", "'sparsity_ratio' is 0.5 for 'a' but 0.6 for 'b'"));
  EXPECT_THAT([&] { FirstStep(TwoParameters(half, half + R"(} hook { type: "pruning" )" + half)); },
              Refuses("'b' would count twice"));
}

TEST(PruningHooks, OnlyOneOfAParametersMayBeTimed) {
  const auto with = [](const std::string& first) {
    return FirstStep(
        TwoParameters(first + R"(} hook { type: "pruning" sparsity_ratio: 0.75 delay_steps: 4)",
                      "sparsity_ratio: 0.5 delay_steps: 2"));
  };
  EXPECT_THAT([&] { with("sparsity_ratio: 0.5 delay_steps: 2"); }, Refuses("'a'", "two schedules"));
  EXPECT_EQ(with("sparsity_ratio: 0.5"), R"({"a":[0,0,2,3],"b":[4,-9]})");
}

}  // namespace
}  // namespace hedgerow::testing

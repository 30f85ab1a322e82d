#include "framework/profile/profile.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "executor/profile/chrome_trace.h"
#include "executor/profile/step_cost.h"
#include "kernels/cpu/parallel.h"
#include "tests/support/fake_clock.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

void SpendIn(Stage stage, int64_t nanoseconds) {
  const Timed timed(stage);
  Spend(nanoseconds);
}

// Three steps, of which the first is slow.
void SpendInPass(PassKind kind, int64_t reading) {
  const TimedPass pass(kind);
  for (int step = 0; step < 3; ++step) {
    SpendIn(Stage::kRead, reading);
    SpendIn(Stage::kParse, 400);
    SpendIn(Stage::kWaitForBatch, 5000);
    SpendIn(Stage::kMetrics, 10);
    SpendIn(Stage::kSave, 7000);
    const Timed timed(Stage::kStep);
    Spend(step == 0 ? 9000 : 20);
    cpu::ParallelFor(10, [](int64_t /*task*/) { Spend(50); });
  }
}

TEST(Profile, TheCostOfAStepHasItsBatchButNoWaitsSavesOrFirstSteps) {
  const Profile profile(0, &FakeTime);
  SpendInPass(PassKind::kTraining, 70);
  SpendInPass(PassKind::kTraining, 70);
  SpendInPass(PassKind::kEvaluation, 930);
  const StepCost cost = CostOfStep(profile, PassKind::kTraining).value_or(StepCost());
  EXPECT_EQ(cost.steps, 4);
  EXPECT_NEAR(cost.work * 1e9, 1000, 1e-6);
  EXPECT_NEAR(cost.serial * 1e9, 30, 1e-6);
  EXPECT_NEAR(cost.span * 1e9, 80, 1e-6);
  EXPECT_NEAR(cost.reading * 1e9, 70, 1e-6);
  EXPECT_NEAR(cost.MostSpeedUp(), 12.5, 1e-6);
  EXPECT_NEAR(CostOfStep(profile, PassKind::kEvaluation).value_or(cost).MostSpeedUp(), 2, 1e-6);
  EXPECT_FALSE(CostOfStep(profile, PassKind::kPrediction));
}

TEST(Profile, NothingRunsAheadOfAStepOfRun) {
  const Profile profile(0, &FakeTime);
  SpendInPass(PassKind::kRun, 70);
  EXPECT_NEAR(CostOfStep(profile, PassKind::kRun).value_or(StepCost()).serial * 1e9, 500, 1e-6);
}

TEST(Profile, ReadingOutsideAPassIsPartOfStartUp) {
  const Profile profile(0, &FakeTime);
  {
    const Timed command(Stage::kCommand);
    SpendIn(Stage::kRead, 70);
  }
  EXPECT_EQ(profile.TotalsOf(PassKind::kNone, Stage::kRead).calls, 0);
  EXPECT_EQ(profile.TotalsOf(PassKind::kNone, Stage::kCommand).work.count(), 70);
}

TEST(Profile, TheTraceKeepsNamesAsTextAndTimesExact) {
  Profile profile(2, &FakeTime);
  const OpDesc op{"t\"\\", {}, {"", "\"}],\n\x1b</script>\xff"}};
  const int row = profile.AddOperator(op, Stage::kStep);
  EXPECT_EQ(profile.AddOperator(op, Stage::kStep), row);
  {
    const Timed command(Stage::kCommand);
    Spend(1005);
    const Timed timed(row);
    Spend(20);
    SpendIn(Stage::kLoad, 0);
  }
  const TempFolder folder;
  WriteChromeTrace(profile, *LocalFileSystem().Create(folder.Path("trace")));
  const nlohmann::json trace = nlohmann::json::parse(ReadFile(folder.Path("trace")));
  EXPECT_EQ(trace["otherData"]["dropped_events"], 1);
  const nlohmann::json& last = trace["traceEvents"].back();
  EXPECT_EQ(last["name"], "\"}],\n\x1b</script>\xef\xbf\xbd");
  EXPECT_EQ(last["args"]["type"], op.type);
  EXPECT_EQ(last["ts"], 1.005);
  EXPECT_EQ(last["dur"], 0.02);
}

}  // namespace
}  // namespace hedgerow::testing

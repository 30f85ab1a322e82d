#include <gmock/gmock.h>

#include "tests/models/shipped_step.h"
#include "tests/support/bits.h"

namespace hedgerow::testing {
namespace {

std::vector<float> LossesOfSteps(const TrainingCase& step, int steps) {
  TensorRunner runner(step.program, step.options);
  std::vector<float> losses;
  while (std::ssize(losses) < steps) {
    runner.Step(step.feeds);
    losses.push_back(*runner.Fetch("loss").tensor().data());
  }
  return losses;
}

TEST(ShippedModels, LearnWithoutNumbersOrKeysAndWithRaggedFields) {
  for (const char* model : {"lr", "fm", "deepfm", "ctr_dnn"}) {
    for (const TableShape& table : AwkwardTables()) {
      SCOPED_TRACE(StrCat(model, " on ", table.numbers, " numbers and ",
                          ::testing::PrintToString(table.keys)));
      TrainingCase step = ShippedStep(model, table);
      const std::vector<float> losses = LossesOfSteps(step, 3);
      EXPECT_LT(losses.back(), losses.front());
      step.options.disabled_passes = OptionalPasses();
      EXPECT_EQ(Bits(LossesOfSteps(step, 3)), Bits(losses));
    }
  }
}

TEST(ShippedModels, GiveAKeyOfValueZeroNoSay) {
  for (const char* model : {"lr", "fm", "deepfm"}) {
    TrainingCase one = ShippedStep(model, {1, {1, 1, 1}});
    TrainingCase two = ShippedStep(model, {1, {1, 1, 1}});
    TrainingCase none = ShippedStep(model, {1, {0, 0, 0}});
    std::fill_n(one.feeds["id_values"].data(), 3, 0.0F);
    EXPECT_EQ(LossesOfSteps(one, 2), LossesOfSteps(none, 2)) << model;
    EXPECT_NE(LossesOfSteps(two, 2), LossesOfSteps(none, 2)) << model;
  }
}

TEST(ShippedModels, PoolValuedRowsWithoutARowForEachId) {
  for (const char* model : {"lr", "deepfm"}) {
    const TrainingCase step = ShippedStep(model, {1, {2, 0, 1}});
    const Plan plan = Compile(step.program, step.options);
    EXPECT_EQ(std::ranges::count(plan.graph.ops(), "gather_rows", &OpDesc::type), 0) << model;
  }
}

}  // namespace
}  // namespace hedgerow::testing

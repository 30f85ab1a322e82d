#include "framework/update/optimizer.h"

#include <gmock/gmock.h>

#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;

// With a peak of 8.
RateSchedule Schedule(const std::string& name, Attributes attrs) {
  attrs.Set("schedule", name);
  attrs.Set("learning_rate", 8.0);
  AttrMaker maker;
  RateSchedule::Describe(maker);
  return RateSchedule(maker.Resolve(attrs));
}

std::vector<float> Rates(const RateSchedule& schedule, std::initializer_list<uint64_t> steps) {
  std::vector<float> rates;
  for (const uint64_t step : steps) rates.push_back(schedule.At(step));
  return rates;
}

Attribute Steps(int64_t count) { return {"schedule_steps", count}; }
Attribute Warmup(int64_t count) { return {"warmup_steps", count}; }

TEST(RateSchedule, WarmsUpFromAboveZeroToThePeak) {
  EXPECT_THAT(Rates(Schedule("constant", {}), {0, UINT64_MAX}), ElementsAre(8, 8));
  EXPECT_THAT(Rates(Schedule("constant", {Warmup(1)}), {0, 1}), ElementsAre(8, 8));
  EXPECT_THAT(Rates(Schedule("constant", {Warmup(4)}), {0, 1, 2, 3, 4}),
              ElementsAre(2, 4, 6, 8, 8));
}

TEST(RateSchedule, DropsAfterEachPeriod) {
  EXPECT_THAT(
      Rates(Schedule("step", {Steps(3), {"schedule_factor", 0.5}}), {0, 2, 3, 5, 6, UINT64_MAX}),
      ElementsAre(8, 8, 4, 4, 2, 0));
  EXPECT_THAT(Rates(Schedule("step", {Steps(1), Warmup(2)}), {0, 1, 2, 3}),
              ElementsAre(4, 8, 8, FloatEq(0.8F)));
}

TEST(RateSchedule, FallsAsAPolynomialAndStaysThere) {
  EXPECT_THAT(Rates(Schedule("polynomial", {Steps(4)}), {0, 1, 3, 4, UINT64_MAX}),
              ElementsAre(8, 6, 2, 0, 0));
  EXPECT_THAT(Rates(Schedule("polynomial",
                             {Steps(2), {"schedule_power", 2.0}, {"final_learning_rate", 4.0}}),
                    {0, 1, 2, 3}),
              ElementsAre(8, 5, 4, 4));
}

TEST(RateSchedule, FallsAsHalfACosineAfterTheWarmup) {
  EXPECT_THAT(Rates(Schedule("cosine", {Steps(6), Warmup(2), {"final_learning_rate", 4.0}}),
                    {0, 2, 4, 5, 8, 11, UINT64_MAX}),
              ElementsAre(4, 8, 7, 6, 4, 4, 4));
}

TEST(RateSchedule, RefusesWhatItDoesNotUseOrLacks) {
  const auto making = [](const char* name, const Attributes& attrs) {
    return [=] { Schedule(name, attrs); };
  };
  EXPECT_THAT(making("constant", {Steps(1)}), Refuses("'constant' does not use 'schedule_steps'"));
  EXPECT_THAT(making("step", {Steps(1), {"final_learning_rate", 0.0}}),
              Refuses("not use 'final_learning_rate'"));
  EXPECT_THAT(making("cosine", {Steps(1), {"schedule_power", 1.0}}),
              Refuses("not use 'schedule_power'"));
  EXPECT_THAT(making("polynomial", {Steps(1), {"schedule_factor", 1.0}}),
              Refuses("not use 'schedule_factor'"));
  EXPECT_THAT(making("cosine", {}), Refuses("needs 'schedule_steps'"));
  EXPECT_THAT(making("cosine", {Steps(0)}), Refuses("'schedule_steps' is 0"));
  EXPECT_THAT(making("cosine", {Steps(1), {"final_learning_rate", 9.0}}), Refuses("is 9", "above"));
  EXPECT_THAT(making("cosin", {}), Refuses("'cosine'"));
  EXPECT_THAT(making("constant", {Warmup(-1)}), Refuses("'warmup_steps' is -1"));
}

}  // namespace
}  // namespace hedgerow::testing

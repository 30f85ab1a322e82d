#include <gmock/gmock.h>

#include <algorithm>

#include "kernels/cpu/parallel.h"
#include "tests/operators/tensor_runner.h"

namespace hedgerow::testing {
namespace {

constexpr int64_t kElements = 20000;

Feeds Threes() { return Named({Floats({kElements}, std::vector<float>(kElements, 3))}); }

// Drops a quarter of `a` twice over, into y and z, and trains on the sum of y.
Program TwoDropouts() {
  Program program = ProgramOf(Threes(),
                              {{"dropout", {"a"}, {"y"}, {{"rate", 0.25}}},
                               {"dropout", {"a"}, {"z"}, {{"rate", 0.25}}},
                               {"reduce_sum", {"y"}, {"loss"}}},
                              Unknown::kNone);
  program.train = TrainDesc{"loss", ComponentDesc{"sgd", {{"learning_rate", 0.0}}}, "train"};
  return program;
}

// A variable after one step of a new process that has loaded `run`.
std::vector<float> After(const std::string& name, RunState run = {}, bool scoring = false) {
  TensorRunner runner(TwoDropouts(), {.scoring = scoring, .fetches = {name, "a@GRAD"}});
  runner.model().run() = run;
  runner.Step(Threes());
  return ValuesOf(runner.Fetch(name).tensor());
}

TEST(Dropout, DropsAtItsRateAndScalesTheRest) {
  const std::vector<float> y = After("y");
  const int64_t dropped = std::ranges::count(y, 0);
  EXPECT_NEAR(static_cast<double>(dropped) / kElements, 0.25, 0.01);
  EXPECT_EQ(std::ranges::count(y, 4), kElements - dropped);
}

TEST(Dropout, DrawsAfreshForEachOperatorStepAndSeed) {
  const std::vector<float> y = After("y");
  for (const auto& other : {After("z"), After("y", {.step = 1}), After("y", {.seed = 2})}) {
    double both = 0;
    for (size_t i = 0; i < y.size(); ++i) both += y[i] == 0 && other[i] == 0 ? 1 : 0;
    EXPECT_NEAR(both / kElements, 0.25 * 0.25, 0.007);
  }
}

TEST(Dropout, HasTheSameMaskInItsGradient) {
  std::vector<float> gradient = After("a@GRAD", {.step = 5});
  for (float& slope : gradient) slope *= 3;
  EXPECT_EQ(gradient, After("y", {.step = 5}));
}

TEST(Dropout, ResumesFromTheSeedAndTheStepAlone) {
  TensorRunner unbroken(TwoDropouts(), {.fetches = {"y", "a@GRAD"}});
  for (int step = 0; step < 3; ++step) unbroken.Step(Threes());
  EXPECT_EQ(ValuesOf(unbroken.Fetch("y").tensor()), After("y", {.step = 2}));
}

TEST(Dropout, ChangesNothingWhenScoring) {
  EXPECT_EQ(std::ranges::count(After("y", {}, true), 3), kElements);
}

TEST(Dropout, RefusesToDropEverything) {
  ExpectRefusal({"dropout", {Floats({2})}, {{"rate", 1.0}}}, "'rate'");
}

TEST(DropoutThreads, GiveTheSameBits) {
  std::vector<float> alone;
  cpu::RunWithThreads(1, [&] { alone = After("y"); });
  cpu::RunWithThreads(3, [&] { EXPECT_EQ(After("y"), alone); });
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include "framework/update/average.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

TEST(PiecewiseLinear, AddsTheStepsBelowARankLessTheirMean) {
  ProgramRunner runner(R"(
      var { name: "x" shape: [-1, 1] } var { name: "steps" shape: [1, 2, 1] } var { name: "lines" shape: [1, 2, 1] }
      op { type: "piecewise_linear" input: ["x", "steps", "lines"] output: "y" })",
                       {"y"});
  // Even ranks cross three quarters of the first bin and a quarter of the second, which makes 5.
  EXPECT_EQ(runner.StepText(R"({"x": [0, 0.25, 0.75, 1, -1], "steps": [4, 8], "lines": [0, 9]})"),
            R"({"y": [[[-5]], [[-3]], [[3]], [[7]], [[9]]]})");
}

TEST(MemberMatmul, KeepsTheMembersApart) {
  ProgramRunner runner(R"(
      var { name: "x" shape: [-1, 2, 2] } var { name: "w" shape: [2, 2, 1] }
      op { type: "member_matmul" input: ["x", "w"] output: "y" })",
                       {"y"});
  EXPECT_EQ(runner.StepText(R"({"x": [1, 2, 3, 4, 5, 6, 7, 8], "w": [1, 10, 100, 1000]})"),
            R"({"y": [[[21], [4300]], [[65], [8700]]]})");
}

TEST(Average, ChangesPlacesWithTheValueBetweenEpochs) {
  Parameter parameter(Shape{1});
  for (const StateSpec& spec : AverageSlices()) parameter.AddState(spec);
  float& value = *parameter.value().data();
  for (const float reached : {3.0F, 6.0F, 12.0F}) {
    value = reached;
    FollowAverage(parameter, 1);
  }
  ShowAverage(parameter);
  ShowAverage(parameter);
  EXPECT_FLOAT_EQ(value, 7);
  HideAverage(parameter);
  EXPECT_EQ(value, 12);
  ShowAverage(parameter);
  RestartAverage(parameter);
  HideAverage(parameter);
  EXPECT_FLOAT_EQ(value, 7);
}

}  // namespace
}  // namespace hedgerow::testing

#include "framework/registry/registry.h"

#include <gmock/gmock.h>

#include "framework/operator.h"
#include "tests/operators/gradient_check.h"
#include "tests/support/paths.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

class SwishPlugin : public ::testing::Test {
 protected:
  void SetUp() override { LoadPlugin(BuildPath("swish_plugin.so")); }
};

TEST_F(SwishPlugin, ComputesItsFunction) {
  const LoDTensor out = Outputs({"swish", {Floats({3}, {-200, 0, 1})}, {{"beta", 2}}})[0];
  EXPECT_THAT(ValuesOf(out), ::testing::ElementsAre(0, 0, ::testing::FloatEq(0.880797078F)));
}

TEST_F(SwishPlugin, HasTheRightGradient) {
  EXPECT_THAT(CheckGradients(Call{"swish", {Floats({3, 2}, {}, {{0, 1, 3}})}, {{"beta", 1.7}}}),
              ::testing::IsEmpty());
}

// Only a working activation and its gradient can learn exclusive or.
TEST_F(SwishPlugin, IsTrainedThrough) {
  ProgramRunner runner(R"(
    var { name: "x" shape: [-1, 2] }
    var { name: "label" shape: [-1] }
    op { type: "fc" input: "x" output: "hidden" attr { name: "size" i: 4 } }
    op { type: "swish" input: "hidden" output: "bent" }
    op { type: "fc" input: "bent" output: "logit" attr { name: "size" i: 1 } }
    op { type: "log_loss" input: ["logit", "label"] output: "loss" }
    train { loss: "loss" optimizer { type: "adam" learning_rate: 0.1 } })",
                       {"loss"});
  const char* feed = R"({"x": [[0, 0], [0, 1], [1, 0], [1, 1]], "label": [0, 1, 1, 0]})";
  EXPECT_GT(runner.Step(feed)["loss"].get<double>(), 0.5);
  for (int step = 0; step < 200; ++step) runner.StepText(feed);
  EXPECT_LT(runner.Step(feed)["loss"].get<double>(), 0.01);
}

// The weights after one step of rate 1, from [1, 2, 3] and with the gradient [3, -5, 4].
std::vector<float> AfterHooks(const std::string& first, const std::string& second) {
  LoadPlugin(BuildPath("sign_plugin.so"));
  ProgramRunner runner(StrCat(R"(
    var { name: "w" shape: [3] param { initializer { type: "values" values: [1, 2, 3] }
                                       hook { )",
                              first, " } hook { ", second, R"( } } }
    op { type: "sgd" input: ["w", "w@GRAD"] attr { name: "learning_rate" f: 1 } })"),
                       {"w"});
  return Flatten(runner.Step(R"({"w@GRAD": [3, -5, 4]})")["w"]);
}

// It is written with `Schema`, which must keep working for plug-ins.
struct DoubleGradient : Hook {
  static void Describe(Schema& schema) { schema.AddComment("For tests."); }
  std::string OnGradient(OpBuilder& builder, const std::string& /*variable*/,
                         const std::string& gradient) const override {
    return builder.Apply("scale", {gradient}, {{"scale", 2.0}});
  }
};

HEDGEROW_REGISTER_HOOK("test_double", DoubleGradient);

TEST(HookPlugin, ChainsWithOtherHooksInOrder) {
  using ::testing::ElementsAre;
  const std::string sign = R"(type: "sign")";
  const std::string twice = R"(type: "test_double")";
  EXPECT_THAT(AfterHooks(sign, twice), ElementsAre(-1, 4, 1));
  EXPECT_THAT(AfterHooks(twice, sign), ElementsAre(0, 3, 2));
  EXPECT_THAT(AfterHooks(R"(type: "pruning" sparsity_ratio: 0.3)", sign), ElementsAre(0, 3, 2));
}

}  // namespace
}  // namespace hedgerow::testing

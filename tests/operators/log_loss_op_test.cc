#include <gmock/gmock.h>

#include <cmath>

#include "tests/operators/tensor_runner.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

TEST(LogLoss, MatchesTheDefinition) {
  const std::vector<float> logits = {-2, 0, 0.5, 3};
  const std::vector<float> labels = {1, 0, 0.25, 1};
  std::vector<float> losses;
  float total = 0;
  for (size_t i = 0; i < logits.size(); ++i) {
    const double p = 1 / (1 + std::exp(-double{logits[i]}));
    losses.push_back(
        static_cast<float>(-labels[i] * std::log(p) - (1 - labels[i]) * std::log(1 - p)));
    total += losses.back();
  }
  const std::vector<LoDTensor> inputs = {Floats({4, 1}, logits, {{0, 4}}), Floats({4}, labels)};
  const LoDTensor each = Outputs({"log_loss", inputs, {{"reduction", "none"}}})[0];
  EXPECT_EQ(LayoutOf(each), "[4, 1] lod 0 4");
  EXPECT_THAT(ValuesOf(each), Pointwise(FloatNear(1e-6F), losses));
  EXPECT_NEAR(*Outputs({"log_loss", inputs, {{"reduction", "sum"}}})[0].data(), total, 1e-5);
  EXPECT_NEAR(*Outputs({"log_loss", inputs})[0].data(), total / 4, 1e-6);
}

TEST(LogLoss, StaysExactForLargeLogits) {
  const LoDTensor logits = Floats({3}, {20, -1e30F, 1e30F});
  const LoDTensor labels = Floats({3}, {0, 1, 1});
  const Attributes each{{"reduction", "none"}};
  EXPECT_EQ(Result({"log_loss", {logits, labels}, each}), "[3]: 20 1e+30 0");
  EXPECT_EQ(Result({"log_loss_grad", {logits, labels, Floats({3})}, each}), "[3]: 1 -2 0");
}

TEST(LogLoss, IsZeroForAnEmptyBatch) {
  EXPECT_EQ(Result({"log_loss", {Floats({0, 1}), Floats({0})}}), "[]: 0");
}

TEST(LogLoss, RefusesLabelsThatDoNotPairUp) {
  ExpectRefusal({"log_loss", {Floats({3, 1}), Floats({2, 1})}}, "each logit needs one label");
  ExpectRefusal({"log_loss", {Floats({3, 2}), Floats({3})}}, "each logit needs one label");
  ExpectRefusal({"log_loss", {Floats({3, 1}), Floats({1, 3})}}, "each logit needs one label");
  ExpectRefusal({"log_loss", {Floats({}), Floats({2})}}, "each logit needs one label");
  ExpectRefusal({"log_loss", {Floats({1}), Floats({1})}, {{"reduction", "meen"}}}, "'mean'");
  ExpectRefusal({"log_loss_grad", {Floats({2}), Floats({2}), Floats({0})}}, "LossGrad has shape");
}

TEST(LogLoss, RefusesALabelOutsideZeroToOne) {
  for (const float label : {-1.0F, 1.5F, NAN}) {
    EXPECT_THAT([&] { Outputs({"log_loss", {Floats({2}), Floats({2}, {1, label})}}); },
                Refuses(StrCat("the label ", label), "number 2", "from 0 to 1"));
  }
}

// The message of an Error that is not an InputError.
template <typename Body>
std::string FailureOf(const Body& body) {
  try {
    body();
  } catch (const InputError&) {
    return "an InputError";
  } catch (const Error& error) {
    return error.what();
  }
  return "no failure";
}

TEST(CheckFinite, StopsTrainingAtANanLogitBeforeAnyUpdate) {
  ProgramRunner runner(R"(
    var { name: "x" shape: [-1] }
    var { name: "label" shape: [-1] }
    var { name: "w" shape: [1] param { } }
    op { type: "sqrt" input: "x" output: "root" }
    op { type: "add" input: ["root", "w"] output: "logit" }
    op { type: "log_loss" input: ["logit", "label"] output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 1 } })",
                       {});
  runner.Step(R"({"x": [0], "label": [1]})");
  EXPECT_THAT(FailureOf([&] { runner.Step(R"({"x": [-1], "label": [1]})"); }),
              HasSubstr("'loss' is NaN at step 2: training has diverged"));
  EXPECT_EQ(*runner.model().scope().Get("w").tensor().data(), 0.5);
}

TEST(CheckFinite, TellsAnInfinityFromANan) {
  const auto check = [](const LoDTensor& x) {
    return FailureOf([&] { Outputs({"check_finite", {x}, {}, 0}); });
  };
  EXPECT_THAT(check(Floats({2}, {1, -INFINITY})), HasSubstr("'a' is infinite at step 1"));
  EXPECT_EQ(check(Floats({2}, {3e38F, 0})), "no failure");
  EXPECT_EQ(check(Floats({0})), "no failure");
}

}  // namespace
}  // namespace hedgerow::testing

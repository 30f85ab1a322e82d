#include <gmock/gmock.h>

#include <cmath>

#include "tests/operators/tensor_runner.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

constexpr char kLoss[] = "softmax_cross_entropy";

TEST(Softmax, NormalisesTheLastAxisWithoutOverflow) {
  const LoDTensor x = Floats({1, 3, 2}, {3e38F, 3e38F, -INFINITY, -500, 3e38F, -3e38F}, {{0, 1}});
  EXPECT_EQ(Result({"softmax", {x}}), "[1, 3, 2] lod 0 1: 0.5 0.5 0 1 1 0");
}

TEST(Softmax, RefusesATensorWithNoClasses) {
  ExpectRefusal({"softmax", {Floats({})}}, "no classes");
  ExpectRefusal({"softmax", {Floats({2, 0})}}, "no classes");
}

TEST(SoftmaxCrossEntropy, TakesLabelsOfEitherTypeAndStaysExactForLargeLogits) {
  const LoDTensor logits = Floats({2, 3}, {1000, 0, -INFINITY, 0, 200, 0}, {{0, 2}});
  for (const LoDTensor& label : {Floats({2, 1}, {1, 2}), Ints({2}, {1, 2})}) {
    EXPECT_EQ(Result({kLoss, {logits, label}, {{"reduction", "none"}}}),
              "[2, 1] lod 0 2: 1000 200");
    EXPECT_EQ(Result({kLoss, {logits, label}, {{"reduction", "sum"}}}), "[]: 1200");
    EXPECT_EQ(Result({kLoss, {logits, label}}), "[]: 600");
  }
}

TEST(SoftmaxCrossEntropy, SharesTheSmoothingAmongAllClasses) {
  EXPECT_EQ(Result({kLoss, {Floats({1, 2}, {400, 0}), Ints({1}, {0})}, {{"label_smoothing", 0.5}}}),
            "[]: 100");
}

TEST(SoftmaxCrossEntropy, IsZeroForAnEmptyBatch) {
  EXPECT_EQ(Result({kLoss, {Floats({0, 3}), Floats({0, 1})}}), "[]: 0");
}

TEST(SoftmaxCrossEntropy, RefusesALabelThatIsNoClass) {
  const auto run = [](const LoDTensor& label) { Outputs({kLoss, {Floats({2, 3}), label}}); };
  for (const float label : {-1.0F, 3.0F, 0.5F, 1e30F, NAN}) {
    EXPECT_THAT([&] { run(Floats({2}, {0, label})); },
                Refuses(StrCat("the label ", label), "example 2", "from 0 to 2"));
  }
  for (const int64_t label : {int64_t{-1}, int64_t{3}, int64_t{1} << 32}) {
    EXPECT_THAT([&] { run(Ints({2}, {label, 0})); }, Refuses(StrCat("the label ", label)));
  }
}

TEST(SoftmaxCrossEntropy, RefusesShapesThatDoNotPairUp) {
  ExpectRefusal({kLoss, {Floats({2, 3}), Floats({2, 3})}}, "each example needs one label");
  ExpectRefusal({kLoss, {Floats({2, 3}), Floats({1})}}, "each example needs one label");
  ExpectRefusal({kLoss, {Floats({3}), Floats({3})}}, "must be [examples, classes]");
  ExpectRefusal({kLoss, {Floats({1, 0}), Floats({1})}}, "at least one class");
}

TEST(SoftmaxCrossEntropy, StopsTrainingAtANanInAnyClass) {
  for (const char* x : {"[[-1, 1, 1]]", "[[1, -1, 1]]", "[[1, 1, -1]]"}) {
    ProgramRunner runner(R"(
      var { name: "x" shape: [-1, 3] }
      var { name: "label" shape: [-1] }
      var { name: "w" shape: [3] param { } }
      op { type: "sqrt" input: "x" output: "root" }
      op { type: "add" input: ["root", "w"] output: "logits" }
      op { type: "softmax_cross_entropy" input: ["logits", "label"] output: "loss" }
      train { loss: "loss" optimizer { type: "sgd" learning_rate: 1 } })",
                         {});
    EXPECT_THAT([&] { runner.Step(StrCat(R"({"label": [1], "x": )", x, "}")); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr("'loss' is NaN at step 1")));
  }
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include <cmath>

#include "tests/operators/tensor_runner.h"
#include "tests/support/bits.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

constexpr const char* kLossTypes[] = {"log_loss", "squared_loss", "softmax_cross_entropy"};

// A loss on three examples, or its gradient. No weights leave the port out.
std::vector<float> Weighted(const std::string& type, const std::string& reduction, bool gradient,
                            const std::vector<float>& weights) {
  const LoDTensor scores = type == "softmax_cross_entropy"
                               ? Floats({3, 2}, {0.3F, -1, 2, 0.7F, -0.1F, 0.9F})
                               : Floats({3, 1}, {0.3F, -1.7F, 2.1F});
  Call call{gradient ? type + "_grad" : type,
            {scores, Floats({3, 1}, {1, 0, 1})},
            {{"reduction", reduction}}};
  if (gradient) call.inputs.push_back(reduction == "none" ? Floats({3, 1}) : Floats({}, {0.7F}));
  if (!weights.empty()) call.inputs.push_back(Floats({3, 1}, weights));
  return ValuesOf(Outputs(call)[0]);
}

void ForEachLoss(FunctionRef<void(const char*, const char*, bool)> check) {
  for (const char* type : kLossTypes) {
    for (const char* reduction : {"mean", "sum", "none"}) {
      for (const bool gradient : {false, true}) {
        SCOPED_TRACE(StrCat(type, gradient ? "_grad " : " ", reduction));
        check(type, reduction, gradient);
      }
    }
  }
}

TEST(WeightedLosses, DivideTheMeanByTheWeights) {
  const LoDTensor logits = Floats({3}, {std::log(0.8F / 0.2F), std::log(0.4F / 0.6F), 9});
  const Call call{"log_loss", {logits, Floats({3}, {1, 0, 0}), Floats({3}, {3, 1, 0})}};
  EXPECT_NEAR(*Outputs(call)[0].data(), 0.295064, 1e-6);
  for (const char* type : kLossTypes) {
    const std::vector<float> each = Weighted(type, "none", false, {});
    const float sum = 3 * each[0] + 0.5F * each[2];
    EXPECT_THAT(Weighted(type, "none", false, {3, 0, 0.5}),
                ::testing::ElementsAre(3 * each[0], 0, 0.5F * each[2]));
    EXPECT_FLOAT_EQ(Weighted(type, "sum", false, {3, 0, 0.5})[0], sum);
    EXPECT_FLOAT_EQ(Weighted(type, "mean", false, {3, 0, 0.5})[0], sum / 3.5F);
  }
}

TEST(WeightedLosses, GiveTheSameBitsForOnesAsForNoWeights) {
  ForEachLoss([](const char* type, const char* reduction, bool gradient) {
    EXPECT_EQ(Bits(Weighted(type, reduction, gradient, {1, 1, 1})),
              Bits(Weighted(type, reduction, gradient, {})));
  });
}

TEST(WeightedLosses, AreExactlyZeroWithNoWeightAtAll) {
  ForEachLoss([](const char* type, const char* reduction, bool gradient) {
    EXPECT_THAT(Bits(Weighted(type, reduction, gradient, {0, 0, 0})), ::testing::Each(0U));
  });
}

TEST(WeightedLosses, RefuseBadWeights) {
  ForEachLoss([](const char* type, const char* reduction, bool gradient) {
    for (const float weight : {-1.0F, NAN, INFINITY}) {
      EXPECT_THAT(([&] { Weighted(type, reduction, gradient, {1, weight, -2}); }),
                  Refuses(StrCat("the weight ", weight), "number 2"));
    }
  });
  ExpectRefusal({"log_loss", {Floats({3, 2}), Floats({3, 2}), Floats({3, 1})}},
                "each label needs one weight");
}

TEST(WeightedLosses, SilenceAnOverflowButNotANan) {
  const LoDTensor weights = Floats({2}, {0, 1});
  const LoDTensor labels = Floats({2}, {0, 0});
  EXPECT_EQ(Result({"squared_loss", {Floats({2}, {1e30F, 2}), labels, weights}}), "[]: 4");
  EXPECT_TRUE(
      std::isnan(*Outputs({"log_loss", {Floats({2}, {NAN, 2}), labels, weights}})[0].data()));
}

TEST(WeightedLosses, LeaveATaskWithNoLabelsAlone) {
  ProgramRunner runner(R"(
    var { name: "x" shape: [-1, 1] }
    var { name: "label" shape: [-1, 2] }
    var { name: "weight" shape: [-1, 2] }
    op { name: "tasks" type: "fc" input: "x" output: "logits" attr { name: "size" i: 2 } }
    op { type: "split" input: "logits" output: ["z0", "z1"] }
    op { type: "split" input: "label" output: ["y0", "y1"] }
    op { type: "split" input: "weight" output: ["w0", "w1"] }
    op { type: "log_loss" input: ["z0", "y0", "w0"] output: "first" }
    op { type: "squared_loss" input: ["z1", "y1", "w1"] output: "second" }
    op { type: "add" input: ["first", "second"] output: "loss" }
    train { loss: "loss" optimizer { type: "adam" learning_rate: 0.5 } })",
                       {"second", "z1@GRAD", "tasks.b"});
  const nlohmann::json result =
      runner.Step(R"({"x": [[1], [2]], "label": [[1, 0], [1, 0]], "weight": [[1, 0], [1, 0]]})");
  EXPECT_EQ(result["second"], 0);
  EXPECT_THAT(Flatten(result["z1@GRAD"]), ::testing::ElementsAre(0, 0));
  EXPECT_THAT(Flatten(result["tasks.b"]), ::testing::ElementsAre(::testing::Gt(0.4), 0));
}

TEST(SquaredLoss, IsTheSquareOfTheError) {
  const std::vector<LoDTensor> inputs = {Floats({2, 2}), Floats({2, 2}, {2, 2, 0, -1})};
  EXPECT_EQ(Result({"squared_loss", inputs, {{"reduction", "none"}}}), "[2, 2]: 1 0 9 25");
  EXPECT_EQ(Result({"squared_loss", inputs}), "[]: 8.75");
  EXPECT_EQ(Result({"squared_loss", {Floats({0, 1}), Floats({0}), Floats({0})}}), "[]: 0");
}

TEST(SquaredLoss, RefusesLabelsThatItCannotTake) {
  ExpectRefusal({"squared_loss", {Floats({2, 2}), Floats({2})}}, "each prediction needs one label");
  EXPECT_THAT(([] { Outputs({"squared_loss", {Floats({2}), Floats({2}, {1, INFINITY})}}); }),
              Refuses("the label inf", "number 2", "not a finite"));
}

}  // namespace
}  // namespace hedgerow::testing

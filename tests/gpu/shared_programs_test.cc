#include <gmock/gmock.h>

#include "framework/operator.h"
#include "tests/gpu/ranks.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

constexpr const char* kDense = R"(
  var { name: "x" shape: [-1, 2] }
  var { name: "y" shape: [-1, 1] }
)";
constexpr const char* kFc = R"(
  op { name: "top" type: "fc" input: "h" output: "logit" attr { name: "size" i: 1 } }
)";
constexpr const char* kPlainInput = R"(op { type: "assign" input: "x" output: "h" })";
constexpr const char* kMeanLoss = R"(op { type: "log_loss" input: ["logit", "y"] output: "loss" })";
constexpr const char* kSgd =
    R"(train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.5 } })";

// Two ranks split these 2 + 2, 2 + 1 and 1 + 0.
const std::vector<std::string> kDenseFeeds = {
    R"({"x": [[1, 2], [-1, 0.5], [3, -2], [0, 1]], "y": [[1], [0], [0], [1]]})",
    R"({"x": [[2, 1], [-3, 1], [1, 1]], "y": [[0], [1], [1]]})", R"({"x": [[1, -1]], "y": [[1]]})"};

// Key 7 reaches a count of 3 only over several shares, and 0 is padding.
const std::vector<std::string> kBagFeeds = {
    R"({"ids": {"data": [7, 1, 1, 1, 0, 7, -1, 2, 7, 2], "lod": [[0, 5, 5, 7, 10]]},
        "other": [1, 2, 9, 9], "y": [[1], [0], [0], [1]]})",
    R"({"ids": {"data": [], "lod": [[0, 0, 0]]}, "other": [9, -1], "y": [[1], [0]]})",
    R"({"ids": {"data": [2, 7, 1, -1, -1, 9], "lod": [[0, 1, 2, 6]]},
        "other": [7, 7, 3], "y": [[0], [1], [1]]})"};

std::string Bags(const char* optimizer) {
  return StrCat(R"(
    var { name: "ids" dtype: INT64 shape: [-1] lod_level: 1 }
    var { name: "other" dtype: INT64 shape: [-1] }
    var { name: "y" shape: [-1, 1] }
    var { name: "t" type: SELECTED_ROWS shape: [-1, 2] table { entry { count_filter: 3 } }
          param { optimizer { type: "sgd" learning_rate: 0.5 )",
                optimizer, R"( } } }
    op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" attr { name: "padding_idx" i: 0 } }
    op { type: "sequence_pool" input: "rows" output: "bags" attr { name: "pool" s: "mean" } }
    op { type: "lookup_sparse_table" input: ["t", "other"] output: "singles" }
    op { type: "concat" input: ["bags", "singles"] output: "h" })",
                kFc);
}

class SharedProgramsOnThreads : public GpuRanksTest {
 protected:
  static void ExpectAsOnTheCpu(const std::string& program, const std::vector<std::string>& feeds,
                               const std::vector<std::string>& fetches = {"loss"}) {
    for (const int ranks : RankCountsAtHand()) {
      SCOPED_TRACE(StrCat(ranks, " ranks"));
      ExpectParity(program, fetches, feeds, 1e-5, OnRanks(ranks));
    }
  }

  // `middle` makes `h` from `x`.
  static std::string Dense(const std::string& middle) {
    return StrCat(kDense, middle, kFc, kMeanLoss, kSgd);
  }

  static auto Compiling(const std::string& program, const std::vector<std::string>& fetches = {}) {
    return [=] { ProgramRunner(program, fetches, OnRanks(1)); };
  }
};

TEST_F(SharedProgramsOnThreads, MeansAndSumsAreTheWholeBatchs) {
  ExpectAsOnTheCpu(Dense(kPlainInput), kDenseFeeds, {"loss", "top.w@GRAD", "top.b"});
  for (const char* reduction : {"reduce_mean", "reduce_sum"}) {
    ExpectAsOnTheCpu(StrCat(kDense, kPlainInput, kFc, R"(
      op { type: "sub" input: ["logit", "y"] output: "error" }
      op { type: "square" input: "error" output: "squares" }
      op { input: "squares" output: "loss" type: ")",
                            reduction, "\" }", kSgd),
                     kDenseFeeds);
  }
}

// A loss from outside the product, with no GPU kernel.
struct QuarticLoss : LossFunction {
  static constexpr LossKind kKind = LossKind::kValue;
  static void Describe(AttrMaker& maker) { maker.AddComment("For tests."); }
  void Losses(const LossBatch& batch, float* out) override {
    for (int64_t i = 0; i < batch.count; ++i)
      out[i] = std::pow(batch.scores[i] - batch.labels[i], 4.0F) / 256;
  }
  void Derivatives(const LossBatch& batch, float factor, float* out) override {
    for (int64_t i = 0; i < batch.count; ++i)
      out[i] = factor * std::pow(batch.scores[i] - batch.labels[i], 3.0F) / 64;
  }
};

HEDGEROW_REGISTER_LOSS("test_quartic", QuarticLoss);

TEST_F(SharedProgramsOnThreads, APluginsLossIsSharedWithAndWithoutWeights) {
  for (const char* inputs : {R"(["logit", "y"])", R"(["logit", "y", "w"])"}) {
    const std::string program = StrCat(kDense, kPlainInput, kFc, R"(
      op { type: "scale" input: "y" output: "w" attr { name: "bias" f: 0.5 } }
      op { type: "test_quartic" output: "loss" input: )",
                                       inputs, " }", kSgd);
    for (const int ranks : RankCountsAtHand()) {
      CompileOptions options = OnRanks(ranks);
      options.gpu.note = [](const std::string& line) {
        EXPECT_THAT(line, ::testing::HasSubstr("'test_quartic"));
      };
      ExpectParity(program, {"loss"}, kDenseFeeds, 1e-5, options);
    }
  }
}

TEST_F(SharedProgramsOnThreads, APenaltyOnAParameterCountsOnce) {
  ExpectAsOnTheCpu(StrCat(kDense, kPlainInput, kFc, R"(
    op { type: "log_loss" input: ["logit", "y"] output: "fit" }
    op { type: "square" input: "top.w" output: "squares" }
    op { type: "reduce_sum" input: "squares" output: "penalty" }
    op { type: "add" input: ["fit", "penalty"] output: "loss" })",
                          kSgd),
                   kDenseFeeds);
}

TEST_F(SharedProgramsOnThreads, AMeanOverExamplesMayFlowBackToThem) {
  ExpectAsOnTheCpu(Dense(R"(
    op { type: "fc" input: "x" output: "a" attr { name: "size" i: 3 } attr { name: "activation" s: "tanh" } }
    op { type: "reduce_mean" input: "a" output: "centre" attr { name: "axis" ints: 0 } }
    op { type: "sub" input: ["a", "centre"] output: "h" })"),
                   kDenseFeeds, {"loss", "centre"});
}

TEST_F(SharedProgramsOnThreads, DropoutDrawsTheWholeBatchsMask) {
  ExpectAsOnTheCpu(Dense(R"(
    op { type: "fc" input: "x" output: "a" attr { name: "size" i: 9 } }
    op { type: "dropout" input: "a" output: "h" })"),
                   kDenseFeeds);
}

TEST_F(SharedProgramsOnThreads, ImagesAreSharedToo) {
  ExpectAsOnTheCpu(StrCat(kDense, R"(
    op { type: "fc" input: "x" output: "pixels" attr { name: "size" i: 9 } }
    op { type: "reshape" input: "pixels" output: "images" attr { name: "shape" ints: [-1, 1, 3, 3] } }
    op { type: "conv" input: "images" output: "maps" attr { name: "filters" i: 3 } attr { name: "size" ints: 2 } }
    op { type: "pool2d" input: "maps" output: "pooled" attr { name: "size" ints: 2 } }
    op { type: "flatten" input: "pooled" output: "logits" }
    op { type: "softmax_cross_entropy" input: ["logits", "y"] output: "loss" })",
                          kSgd),
                   kDenseFeeds);
}

TEST_F(SharedProgramsOnThreads, PrunedWeightsAreTheSame) {
  ExpectAsOnTheCpu(Dense(R"(
    var { name: "a.w" param { hook { type: "pruning" sparsity_ratio: 0.5 } } }
    op { name: "a" type: "fc" input: "x" output: "h" attr { name: "size" i: 4 } })"),
                   kDenseFeeds);
}

TEST_F(SharedProgramsOnThreads, OwnersCountEveryOccurrenceOnceAndMergeGradients) {
  ExpectAsOnTheCpu(StrCat(Bags(""), kMeanLoss, kSgd), kBagFeeds);
}

TEST_F(SharedProgramsOnThreads, AMeanOverIdsWeighsSharesByTheirIds) {
  ExpectAsOnTheCpu(StrCat(Bags(""), R"(
    op { type: "reduce_mean" input: "rows" output: "by_id" }
    op { type: "reduce_mean" input: "singles" output: "by_example" }
    op { type: "add" input: ["by_id", "by_example"] output: "loss" })",
                          kSgd),
                   kBagFeeds);
}

TEST_F(SharedProgramsOnThreads, NormsAreOfAllKeys) {
  ExpectAsOnTheCpu(StrCat(Bags("clip_norm: 0.01 clip_value: 0.005"), kMeanLoss, kSgd), kBagFeeds);
  ExpectAsOnTheCpu(StrCat(Bags(""), kMeanLoss, R"(
    train { loss: "loss" clip_global_norm: 0.05 optimizer { type: "sgd" learning_rate: 1 } })"),
                   kBagFeeds);
}

TEST_F(SharedProgramsOnThreads, AnErrorInOneShareEndsTheStepWithItsOwnMessage) {
  const std::string program = Dense(R"(
    var { name: "pairs" shape: [-1, 1] lod_level: 1 }
    op { type: "sequence_stack" input: "pairs" output: "stacked" attr { name: "length" i: 2 } }
    op { type: "flatten" input: "stacked" output: "h" })");
  for (const int ranks : RankCountsAtHand()) {
    ProgramRunner runner(program, {}, OnRanks(ranks));
    EXPECT_THAT(
        [&] {
          runner.Step(R"({"y": [[1], [0], [1]],
                          "pairs": {"data": [[1], [2], [3], [4], [5]], "lod": [[0, 2, 4, 5]]}})");
        },
        Refuses("sequence_stack", "a sequence of length 1"));
  }
}

TEST_F(SharedProgramsOnThreads, FeedsMustBeBatchesOfTheSameExamples) {
  EXPECT_THAT(Compiling(Dense(R"(var { name: "k" shape: [2] }
                                 op { type: "mul" input: ["x", "k"] output: "h" })")),
              Refuses("'k'", "only a feed that is a batch", "[2]"));
  ProgramRunner runner(Dense(kPlainInput), {}, OnRanks(1));
  EXPECT_THAT([&] { runner.Step(R"({"x": [[1, 2]], "y": [[1], [0]]})"); },
              Refuses("'y' has 2 and 'x' has 1"));
}

TEST_F(SharedProgramsOnThreads, OperatorsThatMixExamplesAreRefused) {
  for (const char* op : {
           R"(type: "reduce_max" input: "x")",
           R"(type: "concat" input: ["x", "x"] attr { name: "axis" i: 0 })",
           R"(type: "matmul" input: ["x", "x"] attr { name: "transpose_y" b: true })",
           R"(type: "reshape" input: "x" attr { name: "shape" ints: [2, -1] })",
           R"(type: "softmax" input: "column")",
           R"(type: "add" input: ["x", "column"])",
           R"(type: "add" input: ["x", "square"])",
       }) {
    EXPECT_THAT(Compiling(StrCat(kDense, R"(
      var { name: "column" shape: [-1] }
      var { name: "square" shape: [2, 2] param {} }
      op { type: "check_finite" input: "x" }
      op { output: "mixed" )",
                                 op, R"( } op { type: "check_finite" input: "mixed" })")),
                Refuses("test.pbtxt:", "mixes the examples"))
        << op;
  }
}

TEST_F(SharedProgramsOnThreads, WhatNoRankWouldHaveWholeIsRefused) {
  const std::string bags = StrCat(Bags(""), kMeanLoss, kSgd);
  EXPECT_THAT(Compiling(bags, {"logit"}), Refuses("--fetch", "only a part of 'logit'"));
  EXPECT_THAT(Compiling(bags, {"t@GRAD"}), Refuses("only a part of 't@GRAD'"));
  EXPECT_THAT(Compiling(R"(op { type: "end_day" input: "t" })" + bags),
              Refuses("'t'", "its place is cpu"));
  EXPECT_THAT(
      Compiling(Dense(StrCat(R"(var { name: "top.w" param {} place: "cpu" })", kPlainInput))),
      Refuses("'top.w'", "its place is cpu"));
  EXPECT_THAT(Compiling(Dense(R"(
    var { name: "ids" dtype: INT64 shape: [-1] }
    var { name: "e" shape: [5, 2] param {} }
    op { type: "lookup_table" input: ["e", "ids"] output: "h" })")),
              Refuses("'e' would have a sparse gradient"));
}

}  // namespace
}  // namespace hedgerow::testing

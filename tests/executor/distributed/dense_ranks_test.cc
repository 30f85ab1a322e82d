#include <gmock/gmock.h>

#include "framework/registry/registry.h"
#include "tests/executor/distributed/job.h"
#include "tests/models/shipped_step.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

constexpr const char* kMeanLogLoss =
    R"(op { type: "log_loss" input: ["logit", "y"] output: "loss" })";

// `middle` makes `h` from `x`, and `loss` makes `loss` from `logit`.
Job DenseJob(const std::string& middle, const std::string& loss = kMeanLogLoss) {
  return JobOf(
      StrCat(R"(
    var { name: "x" shape: [-1, 2] }
    var { name: "y" shape: [-1, 1] }
    var { name: "w" shape: [-1, 1] }
    op { name: "first" type: "fc" input: "x" output: "a" attr { name: "size" i: 6 } attr { name: "activation" s: "tanh" } })",
             middle, R"(
    op { name: "top" type: "fc" input: "h" output: "logit" attr { name: "size" i: 1 } })",
             loss, R"(
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.5 } })"),
      {R"({"x": [[1, 2], [-1, 0.5], [3, -2], [0, 1]], "y": [[1], [0], [0], [1]], "w": [[0], [0], [3], [0.5]]})",
       R"({"x": [[2, 1], [-3, 1], [1, 1]], "y": [[0], [1], [1]], "w": [[0], [0], [0]]})",
       R"({"x": [[1, -1]], "y": [[1]], "w": [[2]]})"},
      {"loss", "logit"});
}

constexpr const char* kNoMiddle = R"(op { type: "assign" input: "a" output: "h" })";
constexpr const char* kNormAndDropout = R"(
  op { name: "norm" type: "batch_norm" input: "a" output: "normal" }
  op { type: "dropout" input: "normal" output: "h" })";

TEST(DenseRanksOnThreads, AMeanLossLearnsTheSameHoweverTheBatchIsSplit) {
  ExpectAsOneProcess(DenseJob(kNoMiddle), {{2, 2}, {3, 1}, {4, 0}, {3, 1, 0}});
}

TEST(DenseRanksOnThreads, AWeightedMeanCountsSharesByTheirWeightsEvenOfZero) {
  ExpectAsOneProcess(
      DenseJob(kNoMiddle, R"(op { type: "log_loss" input: ["logit", "y", "w"] output: "loss" })"));
}

TEST(DenseRanksOnThreads, AMeanMayFlowBackToTheExamplesAndAPenaltyCountsOnce) {
  ExpectAsOneProcess(DenseJob(R"(
    op { type: "reduce_mean" input: "a" output: "centre" attr { name: "axis" ints: 0 } }
    op { type: "sub" input: ["a", "centre"] output: "h" })",
                              R"(
    op { type: "squared_loss" input: ["logit", "y"] output: "fit" attr { name: "reduction" s: "sum" } }
    op { type: "square" input: "top.w" output: "squares" }
    op { type: "reduce_sum" input: "squares" output: "penalty" }
    op { type: "add" input: ["fit", "penalty"] output: "loss" })"));
}

TEST(DenseRanksOnThreads, BatchNormAndDropoutAreTheWholeBatchs) {
  ExpectAsOneProcess(DenseJob(kNormAndDropout));
}

TEST(DenseRanksOnThreads, ScoringGivesEachRankItsOwnExamplesAndTheWholeLoss) {
  Job job = DenseJob(kNormAndDropout);
  job.options.scoring = true;
  ExpectAsOneProcess(job);
  job.options.disabled_passes = OptionalPasses();
  ExpectAsOneProcess(job);
}

TEST(DenseRanksOnThreads, PrunedAndSparseWeightsAreTheSame) {
  for (const char* param :
       {R"(hook { type: "pruning" sparsity_ratio: 0.5 })", "sparse { density: 0.5 }"}) {
    const JobOutcome outcome = ExpectAsOneProcess(
        DenseJob(StrCat(kNoMiddle, R"( var { name: "first.w" param { )", param, " } }")));
    EXPECT_EQ(std::ranges::count_if(outcome.at("first.w"), [](float w) { return w != 0; }), 6);
  }
}

TEST(DenseRanksOnThreads, APluginThatKeepsExamplesApartIsShared) {
  LoadPlugin(BuildPath("swish_plugin.so"));
  ExpectAsOneProcess(DenseJob(R"(op { type: "swish" input: "a" output: "h" })"));
}

TEST(DenseRanksOnThreads, APluginsLossIsSharedWithEachReductionAndChecksItsLabels) {
  LoadPlugin(BuildPath("focal_plugin.so"));
  for (const char* reduction : {"mean", "sum", "none"}) {
    SCOPED_TRACE(reduction);
    Job job = DenseJob(kNoMiddle, StrCat(R"(
      op { type: "focal_loss" input: ["logit", "y", "w"] output: "losses"
           attr { name: "reduction" s: ")",
                                         reduction, R"(" } }
      op { type: "reduce_sum" input: "losses" output: "loss" })"));
    ExpectAsOneProcess(job);
    job.batches[0].at("y").data()[3] = 2;
    EXPECT_THAT([&] { OutcomeOf(job, {1, 1}); }, Refuses("focal_loss", "2", "not from 0 to 1"));
  }
}

TEST(DenseRanksOnThreads, WhatMixesExamplesIsRefused) {
  const Job job = DenseJob(R"(
    op { type: "reduce_max" input: "a" output: "most" attr { name: "axis" ints: 0 } }
    op { type: "sub" input: ["a", "most"] output: "h" })");
  EXPECT_THAT([&] { OutcomeOf(job, {1, 1}); },
              Refuses("reduce_max", "several ranks cannot share its work"));
}

TEST(DenseRanksOnThreads, ABadValueInOneShareEndsTheStepOnAll) {
  Job job = DenseJob(kNormAndDropout,
                     R"(op { type: "log_loss" input: ["logit", "y", "w"] output: "loss" })");
  job.batches[0].at("w").data()[3] = -1;
  EXPECT_THAT([&] { OutcomeOf(job, {1, 1}); }, Refuses("rank 1: ", "weight"));
}

TEST(DenseRanksOnThreads, ShippedModelsLearnTheSameOnAwkwardTables) {
  for (const char* model : {"lr", "fm", "deepfm", "ctr_dnn"}) {
    for (const TableShape& table : AwkwardTables()) {
      SCOPED_TRACE(StrCat(model, " on ", ::testing::PrintToString(table.keys)));
      const TrainingCase step = ShippedStep(model, table);
      ExpectAsOneProcess({step.program, step.options, {step.feeds, step.feeds}}, {{1, 0, 2}});
    }
  }
}

TEST(DenseRanksOnThreads, TheOtherClickModelsLearnTheSame) {
  for (const char* model : {"wide_deep", "dcn_v2", "dlrm", "ffm"}) {
    SCOPED_TRACE(model);
    TrainingCase step = ShippedStep(model, {2, {1, 1, 1, 2, 0, 1}});
    // DLRM joins a layer to its vectors of 16.
    for (OpDesc& op : step.program.ops) {
      if (op.type == "fc" && op.attrs.Get<int64_t>("size") > 1) op.attrs.Set("size", int64_t{16});
    }
    ExpectAsOneProcess({step.program, step.options, {step.feeds, step.feeds}}, {{1, 0, 2}});
  }
}

TEST(DenseRanksOnThreads, ImagesAndLayersWithParametersAreSharedToo) {
  ExpectAsOneProcess(DenseJob(R"(
    op { type: "layer_norm" input: "a" output: "normal" }
    op { type: "prelu" input: "normal" output: "bent" }
    op { type: "reshape" input: "bent" output: "images" attr { name: "shape" ints: [-1, 1, 2, 3] } }
    op { type: "conv" input: "images" output: "maps" attr { name: "filters" i: 3 } attr { name: "size" ints: 1 } }
    op { type: "pool2d" input: "maps" output: "pooled" attr { name: "size" ints: 2 } }
    op { type: "flatten" input: "pooled" output: "h" })"));
}

// All feeds of a case are emptied, so one that is fed its weights is refused. The operators that
// always are meet empty shares in the tests above.
TEST(EmptyShares, OperatorsTakeNoExamplesForwardAndBackward) {
  std::map<std::string, bool> has_run;
  for (const GradientCase& test : GradientCases()) {
    const TrainingCase step = AsTraining(test);
    Feeds feeds = step.feeds;
    std::erase_if(feeds, [](const auto& feed) { return feed.second.shape().rank() == 0; });
    feeds = ShareOf(feeds, {0, 1}, 0);
    feeds.insert(step.feeds.begin(), step.feeds.end());
    bool& ran = has_run[test.ops.back().type];
    try {
      TensorRunner(step.program, step.options).Step(feeds);
    } catch (const InputError&) {
      continue;
    }
    ran = true;
  }
  std::erase_if(has_run, [](const auto& entry) { return entry.second; });
  using ::testing::Key;
  EXPECT_THAT(has_run, ::testing::ElementsAre(Key("conv2d"), Key("fused_fc"), Key("leaky_relu"),
                                              Key("member_matmul"), Key("piecewise_linear"),
                                              Key("standardize_columns"), Key("standardize_rows")));
}

}  // namespace
}  // namespace hedgerow::testing

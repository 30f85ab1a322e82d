#include <gmock/gmock.h>

#include <cmath>

#include "tests/gpu/ranks.h"
#include "tests/gpu/tensor_parity.h"
#include "tests/models/shipped_step.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

class LossesAndNormsOnThreads : public GpuRanksTest {
 protected:
  // `ops` make `loss` from the feeds and from `a`, which is learned and has three columns.
  static std::string Learning(const std::string& ops) {
    return StrCat(R"(
      var { name: "x" shape: [-1, 2] }
      var { name: "y" shape: [-1, 1] }
      var { name: "w" shape: [-1, 1] }
      op { type: "fc" input: "x" output: "a" attr { name: "size" i: 3 } }
      train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.2 } })",
                  ops);
  }

  // Some ranks get no weight, and some no example. The last batch has no weight at all.
  static void ExpectAsOnTheCpu(const std::string& ops) {
    const std::vector<std::string> feeds = {
        R"({"x": [[1, 2], [-1, 0.5], [3, -2], [0, 1]], "y": [[1], [0], [0], [1]], "w": [[0], [0], [3], [0.5]]})",
        R"({"x": [[2, 1], [-3, 1], [1, 4]], "y": [[0], [1], [1]], "w": [[1], [2], [7]]})",
        R"({"x": [[1, -1]], "y": [[1]], "w": [[2]]})",
        R"({"x": [[1, -1], [2, 3]], "y": [[1], [0]], "w": [[0], [0]]})"};
    SCOPED_TRACE(ops);
    for (const int ranks : RankCountsAtHand()) {
      SCOPED_TRACE(StrCat(ranks, " ranks"));
      ExpectParity(Learning(ops), {"loss"}, feeds, 2e-5, OnRanks(ranks));
    }
  }
};

TEST_F(LossesAndNormsOnThreads, AWeightedMeanIsTheWholeBatchs) {
  for (const char* loss :
       {R"("log_loss" input: ["z", "y", "w"])", R"("log_loss" input: ["z", "y", ""])",
        R"("squared_loss" input: ["z", "y", "w"])",
        R"("squared_loss" input: ["z", "y", "w"] attr { name: "reduction" s: "sum" })",
        R"("softmax_cross_entropy" input: ["a", "y", "w"])"}) {
    ExpectAsOnTheCpu(StrCat(R"(
      op { type: "fc" input: "a" output: "h" attr { name: "size" i: 1 } }
      op { type: "tanh" input: "h" output: "z" }
      op { output: "loss" type: )",
                            loss, " }"));
  }
}

TEST_F(LossesAndNormsOnThreads, MomentsAreTheWholeBatchs) {
  for (const char* type : {"batch_norm", "layer_norm"}) {
    ExpectAsOnTheCpu(StrCat(R"(op { input: "a" output: "h" type: ")", type, R"(" }
      op { type: "softmax_cross_entropy" input: ["h", "y"] output: "loss" })"));
  }
}

TEST_F(LossesAndNormsOnThreads, BatchNormOfWhatIsNoBatchIsRefused) {
  const std::string program = Learning(R"(
    op { type: "batch_norm" input: "a.w" output: "h" }
    op { type: "reduce_sum" input: "h" output: "loss" })");
  EXPECT_THAT([&] { ProgramRunner(program, {}, OnRanks(1)); }, Refuses("the rows of a batch"));
}

TEST_F(LossesAndNormsOnThreads, BatchNormScoresByItsAverages) {
  CompileOptions options = OnGpu();
  options.scoring = true;
  ExpectParity(R"(
    var { name: "x" shape: [-1, 1] }
    var { name: "y.mean" param { initializer { type: "fill_constant" value: 7 } } }
    op { type: "batch_norm" input: "x" output: "y" })",
               {"y"}, {R"({"x": [[101], [1000000]]})"}, 1e-5, options);
}

TEST_F(LossesAndNormsOnThreads, WholeBatchesMatchTheCpu) {
  const int64_t rows = IsSimulated() ? 171 : 16384;
  for (const char* type : {"batch_norm", "layer_norm"}) {
    ExpectCallParity({type, {RandomFloats({rows, 132})}});
  }
  ExpectCallParity(
      {"squared_loss",
       {RandomFloats({rows, 2}), RandomFloats({rows, 2}), RandomFloats({rows, 2}, 0)}});
}

TEST_F(LossesAndNormsOnThreads, TheFirstBadValueIsNamed) {
  const LoDTensor ones = Floats({3}, {1, 1, 1});
  ExpectSameError({"log_loss", {ones, ones, Floats({3}, {1, -2.5, NAN})}}, "weight -2.5");
  ExpectSameError({"squared_loss", {ones, Floats({3}, {1, INFINITY, NAN})}}, "label inf");
}

TEST_F(LossesAndNormsOnThreads, ShippedModelsTakeTablesWithoutNumbersOrKeys) {
  const GpuOptions shared = OnRanks(std::min(2, RankCountsAtHand().back())).gpu;
  for (const char* model : {"lr", "fm", "deepfm", "ctr_dnn"}) {
    for (const TableShape& table : AwkwardTables()) {
      SCOPED_TRACE(StrCat(model, " on ", table.numbers, " numbers and ",
                          ::testing::PrintToString(table.keys)));
      for (const GpuOptions& gpu : {GpuOptions(), shared}) {
        EXPECT_THAT(CompareWithCpu(ShippedStep(model, table), 1e-4, gpu), ::testing::IsEmpty());
      }
    }
  }
}

}  // namespace
}  // namespace hedgerow::testing

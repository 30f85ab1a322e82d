#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/kernels/cpu/harness.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

// A program, its feed, and what to read after a step.
struct TiledCase {
  std::string program;
  nlohmann::json feed;
  std::vector<std::string> fetches;
  std::string tiled_type;

  std::vector<float> Run(const std::vector<std::string>& disabled, int tiled) const {
    ProgramRunner runner(program, fetches, {.disabled_passes = disabled});
    EXPECT_EQ(runner.Count(tiled_type), tiled);
    const nlohmann::json step = runner.Step(feed.dump());
    std::vector<float> numbers;
    for (const std::string& name : fetches) {
      const nlohmann::json& value = step[name];
      numbers.append_range(Flatten(value.is_object() ? value["data"] : value));
    }
    return numbers;
  }

  void ExpectThePlainAnswer(double tolerance) const {
    ForEachInstructionSet([&] {
      const std::vector<float> plain = Run({"tiling"}, 0);
      EXPECT_TRUE(Close(Run({}, 1), std::vector<double>(plain.begin(), plain.end()), tolerance));
    });
  }
};

nlohmann::json RandomRows(int64_t rows, int64_t width, uint64_t seed) {
  nlohmann::json matrix = nlohmann::json::array();
  for (int64_t i = 0; i < rows; ++i) matrix.push_back(RandomFloats(width, seed + 10 * i, -1, 1));
  return matrix;
}

// Its lists take the lengths in turn.
TiledCase AttentionCase(int width, int hidden, int bags, const std::vector<int>& lengths) {
  std::vector<int> offsets = {0};
  for (int bag = 0; bag < bags; ++bag)
    offsets.push_back(offsets.back() + lengths[bag % lengths.size()]);
  const char* random = R"(param { initializer { type: "uniform_random" min: -0.5 max: 0.5 } } })";
  return {StrCat(R"(var { name: "past" lod_level: 1 shape: [-1, )", width, "] }",
                 R"(var { name: "candidate" shape: [-1, )", width, "] }",
                 R"(var { name: "unit.b" )", random, R"(var { name: "unit.alpha" )", random,
                 R"(var { name: "attention.b" shape: [1] )", random, R"(
      op { type: "sequence_expand" input: ["candidate", "past"] output: "query" }
      op { type: "mul" input: ["past", "query"] output: "product" }
      op { type: "concat" input: ["past", "product", "query"] output: "compared" }
      op { type: "fc" input: "compared" output: "unit" attr { name: "activation" s: "prelu" }
           attr { name: "size" i: )",
                 hidden, R"( } }
      op { type: "fc" input: "unit" output: "attention" attr { name: "size" i: 1 } }
      op { type: "sequence_pool" input: ["past", "attention"] output: "interest" }
      op { type: "tanh" input: "interest" output: "bounded" }
      op { type: "reduce_sum" input: "bounded" output: "loss" }
      train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.5 } })"),
          {{"past", {{"data", RandomRows(offsets.back(), width, 1)}, {"lod", {offsets}}}},
           {"candidate", RandomRows(bags, width, 2)}},
          {"interest", "past@GRAD", "candidate@GRAD", "unit.w@GRAD", "unit.b@GRAD",
           "unit.alpha@GRAD", "attention.w@GRAD", "attention.b@GRAD"},
          "attention_pool"};
}

// Some items repeat, and some weights are 0.
TiledCase SoftmaxCase(int examples, int width, const char* reduction) {
  const std::vector<int32_t> keys = RandomIndices(examples, 3, 0, examples / 2 + 1);
  return {StrCat(R"(var { name: "users" shape: [-1, )", width, "] }",
                 R"(var { name: "items" shape: [-1, )", width, R"(] }
      var { name: "keys" dtype: INT64 shape: [-1] }
      var { name: "counts" shape: [-1] }
      var { name: "weight" shape: [-1] }
      var { name: "gain" shape: [1] param { initializer { type: "fill_constant" value: 3 } } }
      op { type: "mul" input: ["users", "gain"] output: "query" }
      op { type: "in_batch_negatives" input: ["keys", "counts"] output: ["offsets", "chosen"] }
      op { type: "matmul" input: ["query", "items"] output: "scores" attr { name: "transpose_y" b: true } }
      op { type: "add" input: ["scores", "offsets"] output: "logits" }
      op { type: "softmax_cross_entropy" input: ["logits", "chosen", "weight"] output: "each"
           attr { name: "reduction" s: ")",
                 reduction, R"(" } }
      op { type: "scale" input: "each" output: "loss" attr { name: "scale" f: 2 } }
      train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.5 } })"),
          {{"users", RandomRows(examples, width, 1)},
           {"items", RandomRows(examples, width, 2)},
           {"keys", keys},
           {"counts", keys},
           {"weight", RandomIndices(examples, 4, 0, 3)}},
          {"loss", "users@GRAD", "items@GRAD"},
          "in_batch_softmax"};
}

// Two mixtures of three experts. The shares may be one row for all examples.
TiledCase MixtureCase(int examples, int share_rows) {
  return {R"(
      var { name: "x" shape: [-1, 2] }
      var { name: "y" shape: [-1, 6] }
      op { type: "fc" input: "x" output: "wide" attr { name: "size" i: 600 } }
      op { type: "reshape" input: "wide" output: "experts" attr { name: "shape" ints: [0, 1, 3, 200] } }
      op { type: "reshape" input: "y" output: "shares" attr { name: "shape" ints: [0, 2, 3, 1] } }
      op { type: "mul" input: ["experts", "shares"] output: "weighed" }
      op { type: "reduce_sum" input: "weighed" output: "mixtures" attr { name: "axis" i: 2 } }
      op { type: "tanh" input: "mixtures" output: "bounded" }
      op { type: "reduce_sum" input: "bounded" output: "loss" }
      train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.5 } })",
          {{"x", RandomRows(examples, 2, 1)}, {"y", RandomRows(share_rows, 6, 2)}},
          {"loss", "x@GRAD", "y@GRAD"},
          "sum_of_products"};
}

TEST(Tiling, PoolsByAttentionAsThePlainOperatorsDo) {
  AttentionCase(16, 36, 5, {20, 0, 1, 33, 3}).ExpectThePlainAnswer(1e-4);
  AttentionCase(1, 1, 3, {2, 70}).ExpectThePlainAnswer(1e-4);
  AttentionCase(19, 5, 70, {1, 2, 0}).ExpectThePlainAnswer(1e-4);
}

TEST(Tiling, IgnoresTheQueryOfAnEmptyList) {
  TiledCase attention = AttentionCase(2, 3, 2, {2, 0});
  attention.program.replace(attention.program.find(R"(["candidate", "past"])"), 12, R"(["huge")");
  attention.program.insert(
      0, R"(op { type: "scale" input: "candidate" output: "huge" attr { name: "scale" f: 4 } })");
  attention.feed["candidate"][1] = {3e38, 3e38};
  attention.ExpectThePlainAnswer(1e-4);
}

TEST(Tiling, TakesTheSoftmaxOverABatchAsThePlainOperatorsDo) {
  SoftmaxCase(1, 3, "sum").ExpectThePlainAnswer(1e-5);
  SoftmaxCase(16, 32, "mean").ExpectThePlainAnswer(1e-5);
  SoftmaxCase(163, 5, "sum").ExpectThePlainAnswer(1e-4);
}

TEST(Tiling, SumsProductsToTheBit) {
  MixtureCase(29, 29).ExpectThePlainAnswer(0);
  MixtureCase(7, 1).ExpectThePlainAnswer(0);
}

TEST(Tiling, LeavesAProgramAloneThatAsksForAGradientInBetween) {
  TiledCase attention = AttentionCase(4, 3, 2, {2});
  attention.fetches = {"compared@GRAD"};
  EXPECT_EQ(attention.Run({}, 0), attention.Run({"tiling"}, 0));
}

TEST(Tiling, StillGivesATensorInBetween) {
  TiledCase softmax = SoftmaxCase(5, 4, "sum");
  softmax.fetches = {"scores"};
  EXPECT_EQ(softmax.Run({}, 1), softmax.Run({"tiling"}, 0));
}

TEST(Tiling, RefusesWhatThePlainOperatorsRefuse) {
  TiledCase attention = AttentionCase(4, 3, 3, {2});
  attention.feed["candidate"] = RandomRows(2, 4, 1);
  EXPECT_THROW(attention.Run({}, 1), InputError);
  TiledCase softmax = SoftmaxCase(5, 4, "sum");
  softmax.feed["weight"][3] = -1;
  EXPECT_THROW(softmax.Run({}, 1), InputError);
  softmax.feed["weight"] = {1, 1};
  EXPECT_THROW(softmax.Run({}, 1), InputError);
}

TEST(Tiling, RefusesAFedMatrixWithTooFewRows) {
  TiledCase attention = AttentionCase(2, 3, 1, {2});
  const size_t layer = attention.program.find(R"(op { type: "fc" input: "unit")");
  attention.program.replace(layer, attention.program.find('\n', layer) - layer, R"(
      var { name: "w" shape: [-1, 1] }
      op { type: "matmul" input: ["unit", "w"] output: "weighed" }
      op { type: "add" input: ["weighed", "attention.b"] output: "attention" })");
  attention.fetches = {"interest"};
  attention.feed["w"] = RandomRows(3, 1, 1);
  attention.ExpectThePlainAnswer(1e-4);
  attention.feed["w"] = RandomRows(2, 1, 1);
  EXPECT_THROW(attention.Run({}, 1), InputError);
}

TEST(TilingOnThreads, GivesTheSameBits) {
  for (const TiledCase& test :
       {AttentionCase(16, 36, 130, {1, 2}), SoftmaxCase(140, 4, "sum"), MixtureCase(29, 29)}) {
    ExpectSameBitsOnAnyThreads([&] { return test.Run({}, 1); });
  }
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include <random>

#include "framework/base/text.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

constexpr int kFields = 4;

// `factors` weighs the ids. The columns beside the fields have a gradient of their own.
std::string FieldNetwork(const char* factors = "values") {
  return StrCat(R"(
      var { name: "ids" dtype: INT64 shape: [-1] lod_level: 2 }
      var { name: "values" shape: [-1] }
      var { name: "x" shape: [-1, 1] }
      var { name: "gain" shape: [1] param { initializer { type: "fill_constant" value: 1 } } }
      var { name: "t" type: SELECTED_ROWS shape: [-1, 9] param {} }
      op { type: "mul" input: ["values", "gain"] output: "learned" }
      op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" }
      op { type: "split" input: "rows" output: ["one", "vectors"] attr { name: "sections" ints: [1, 8] } }
      op { type: "sequence_pool" input: ["vectors", ")",
                factors, R"("] output: "bags" }
      op { type: "sequence_stack" input: "bags" output: "fields" attr { name: "length" i: 4 } }
      op { type: "flatten" input: "fields" output: "flat" }
      op { type: "fc" input: "x" output: "side" attr { name: "size" i: 3 } }
      op { type: "concat" input: ["side", "flat", "x"] output: "h0" }
      op { type: "fc" input: "h0" output: "h1" attr { name: "size" i: 33 } attr { name: "activation" s: "relu" } }
      op { type: "dropout" input: "h1" output: "kept" attr { name: "rate" f: 0.3 } }
      op { type: "fc" input: "kept" output: "h2" attr { name: "size" i: 5 } attr { name: "activation" s: "relu" } }
      op { type: "fc" input: "h2" output: "deep" attr { name: "size" i: 1 } }
      op { type: "fm_interaction" input: "fields" output: "pairs" }
      op { type: "sum" input: ["deep", "pairs"] output: "logit" }
      op { type: "tanh" input: "logit" output: "bounded" }
      op { type: "reduce_mean" input: "bounded" output: "loss" }
      train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.5 } })");
}

// Most bags have one of two ids with the value 1. The others are empty, longer or weighed.
std::string FieldFeed(std::mt19937& random) {
  constexpr int kExamples = 60;
  nlohmann::json feed;
  std::vector<int> examples = {0};
  std::vector<size_t> bags = {0};
  for (int bag = 1; bag <= kExamples * kFields; ++bag) {
    for (auto n = random() % 8 > 0 ? 1 : random() % 3; n > 0; --n) {
      feed["ids"]["data"].push_back(random() % 2);
      feed["values"].push_back(random() % 8 > 0 ? 1 : 0.5);
    }
    bags.push_back(feed["values"].size());
    if (bag % kFields != 0) continue;
    examples.push_back(bag);
    feed["x"].push_back(nlohmann::json::array({static_cast<double>(random() % 9) / 9}));
  }
  feed["ids"]["lod"] = {examples, bags};
  return feed.dump();
}

struct FieldRun {
  FieldRun(const std::string& program, const std::vector<std::string>& disabled,
           const char* fetch = "logit")
      : runner(program, {fetch, "side.w", "h1.w", "gain"}, {.disabled_passes = disabled}) {
    std::mt19937 random(1);
    nlohmann::json last;
    for (int step = 0; step < 3; ++step) last = runner.Step(FieldFeed(random));
    numbers = Flatten({last[fetch], last["side.w"], last["h1.w"], last["gain"]});
  }

  ProgramRunner runner;
  std::vector<float> numbers;
};

void ExpectThePlainAnswer(const std::string& program, const char* fetch, int keyed_gradients) {
  const FieldRun keyed(program, {}, fetch);
  const FieldRun plain(program, {"keyed_products"}, fetch);
  EXPECT_EQ(keyed.runner.Count("keyed_fc"), 1);
  EXPECT_EQ(keyed.runner.Count("keyed_fc_grad"), keyed_gradients);
  EXPECT_EQ(plain.runner.Count("keyed_fc"), 0);
  EXPECT_THAT(keyed.numbers, ::testing::Pointwise(::testing::FloatNear(1e-5F), plain.numbers));
}

TEST(KeyedProducts, TrainAsPlainOnesDo) { ExpectThePlainAnswer(FieldNetwork(), "logit", 1); }

TEST(KeyedProducts, LeaveAGradientAloneThatIsReadForEachExample) {
  ExpectThePlainAnswer(FieldNetwork(), "flat@GRAD", 0);
  ExpectThePlainAnswer(FieldNetwork("learned"), "logit", 0);
}

TEST(KeyedProducts, KeepTheirBitsWhicheverOtherPassesRun) {
  const FieldRun all(FieldNetwork(), {});
  EXPECT_EQ(all.runner.Count("gated_matmul"), 2);
  EXPECT_EQ(all.runner.Count("relu_grad") + all.runner.Count("dropout_grad"), 0);
  for (const std::string& pass : OptionalPasses()) {
    if (pass == "keyed_products") continue;
    EXPECT_EQ(FieldRun(FieldNetwork(), {pass}).numbers, all.numbers) << pass;
  }
}

}  // namespace
}  // namespace hedgerow::testing

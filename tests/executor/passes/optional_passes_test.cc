#include <random>

#include "kernels/cpu/parallel.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

// Gives every optional pass something to do.
std::string Network(const std::string& pool, int width) {
  return StrCat(R"(
      var { name: "ids" dtype: INT64 shape: [-1] lod_level: 1 }
      var { name: "factors" shape: [-1] }
      var { name: "a" type: SELECTED_ROWS shape: [-1, )",
                width, R"(] param {} table { entry { count_filter: 2 } } }
      var { name: "b" type: SELECTED_ROWS shape: [-1, )",
                width, R"(] param {} }
      var { name: "c" type: SELECTED_ROWS shape: [-1, 6] param {} }
      op { type: "lookup_sparse_table" input: ["a", "ids"] output: "ra" attr { name: "padding_idx" i: 0 } }
      op { type: "lookup_sparse_table" input: ["b", "ids"] output: "rb" attr { name: "padding_idx" i: 0 } }
      op { type: "sequence_pool" input: ["ra", "factors"] output: "bags" attr { name: "pool" s: ")",
                pool, R"(" } }
      op { type: "fm_interaction" input: "rb" output: "pairs" }
      op { type: "fc" input: "bags" output: "h" attr { name: "size" i: 5 } attr { name: "activation" s: "relu" } }
      op { type: "fc" input: "h" output: "top" attr { name: "size" i: 1 } }
      op { type: "exp" input: "h" output: "unused" }
      op { type: "lookup_sparse_table" input: ["c", "ids"] output: "rc" attr { name: "padding_idx" i: 0 } }
      op { type: "split" input: "rc" output: ["c1", "c2", "c3"] attr { name: "sections" ints: [1, 3, 2] } }
      op { type: "sequence_pool" input: "c1" output: "wide" }
      op { type: "fm_interaction" input: "c2" output: "more_pairs" attr { name: "partners" i: 5 } }
      op { type: "sum" input: ["top", "pairs", "wide", "more_pairs"] output: "logit" }
      op { type: "tanh" input: "logit" output: "bounded" }
      op { type: "reduce_mean" input: "bounded" output: "loss" }
      train { loss: "loss" optimizer { type: "adagrad" learning_rate: 0.1 } })");
}

// Ragged bags, some empty, of repeated and padding ids.
std::string RandomFeed(std::mt19937& random, int bags) {
  std::vector<int64_t> ids;
  std::vector<double> factors;
  std::vector<size_t> offsets = {0};
  for (int bag = 0; bag < bags; ++bag) {
    for (auto n = random() % 5; n > 0; --n) {
      ids.push_back(static_cast<int64_t>(random() % (uint64_t{2} * bags)));
      factors.push_back(static_cast<double>(random() % 64) / 21 - 1);
    }
    offsets.push_back(ids.size());
  }
  nlohmann::json feed = {{"factors", factors}};
  feed["ids"] = {{"data", ids}, {"lod", nlohmann::json::array({offsets})}};
  return feed.dump();
}

// The text of the last of several steps, which holds every bit of the model.
std::string TrainAndPrint(const std::string& program, const std::vector<std::string>& disabled,
                          int bags = 12) {
  ProgramRunner runner(program, {"logit", "a", "b", "c", "h.w", "top.b"},
                       {.disabled_passes = disabled});
  std::mt19937 random(bags);
  std::string last;
  for (const int share : {1, 3, 2}) last = runner.StepText(RandomFeed(random, bags / share));
  return last;
}

TEST(OptionalPasses, EachKeepsTheAnswerToTheBit) {
  for (const auto& [pool, width] : {std::pair{"sum", 1}, {"mean", 16}, {"sqrt", 29}, {"max", 3}}) {
    const std::string program = Network(pool, width);
    const std::string plain = TrainAndPrint(program, OptionalPasses());
    EXPECT_EQ(TrainAndPrint(program, {}), plain) << pool;
    for (const std::string& pass : OptionalPasses()) {
      EXPECT_EQ(TrainAndPrint(program, {pass}), plain) << pool << " without " << pass;
    }
  }
}

TEST(OptionalPassesOnThreads, KeepTheAnswerToTheBit) {
  std::vector<std::string> results;
  for (const int threads : {1, 2, 7}) {
    cpu::RunWithThreads(threads,
                        [&] { results.push_back(TrainAndPrint(Network("mean", 16), {}, 5000)); });
  }
  EXPECT_TRUE(results[1] == results[0]);
  EXPECT_TRUE(results[2] == results[0]);
}

// The plan of one program with a pass, and without.
struct Comparison {
  explicit Comparison(const char* pass)
      : with(Network("mean", 4), {"loss"}),
        without(Network("mean", 4), {"loss"}, {.disabled_passes = {pass}}) {}
  ProgramRunner with;
  ProgramRunner without;
};

TEST(OptionalPasses, DeadCodeFires) {
  const Comparison plans("dead_code");
  EXPECT_EQ(plans.with.Count("exp"), 0);
  EXPECT_EQ(plans.without.Count("exp"), 1);
}

TEST(OptionalPasses, TablesShareOneDeduplication) {
  const Comparison plans("dedup_keys");
  EXPECT_EQ(plans.with.Count("unique_keys"), 1);
  EXPECT_EQ(plans.with.Count("pull_rows"), 3);
  EXPECT_EQ(plans.with.Count("lookup_sparse_table_grad"), 0);
  EXPECT_EQ(plans.without.Count("lookup_sparse_table"), 3);
}

TEST(OptionalPasses, FusionFiresAndLeavesNoPartsBehind) {
  const Comparison plans("fusion");
  for (const char* fused : {"pool_rows", "pool_rows_grad", "fm_rows", "fm_rows_grad"}) {
    EXPECT_EQ(plans.with.Count(fused), 2) << fused;
    EXPECT_EQ(plans.without.Count(fused), 0) << fused;
  }
  EXPECT_EQ(plans.with.Count("fused_fc"), 2);
  EXPECT_EQ(plans.with.Count("matmul"), plans.without.Count("matmul") - 3);
  EXPECT_EQ(plans.with.Count("gated_matmul"), 1);
  EXPECT_EQ(plans.with.Count("split_rows") + plans.with.Count("split_rows_grad"), 2);
  EXPECT_EQ(plans.with.Count("split") + plans.with.Count("concat") + plans.with.Count("relu"), 0);
  EXPECT_EQ(plans.with.Count("gather_rows"), 1) << "only for the shape of the unused part's zeros";
}

TEST(OptionalPasses, DeduplicationRunsAhead) {
  const Comparison plans("read_ahead");
  EXPECT_EQ(plans.with.plan().read_ahead_ops, 1);
  EXPECT_EQ(plans.with.plan().graph.ops()[0].type, "unique_keys");
  EXPECT_EQ(plans.without.plan().read_ahead_ops, 0);
}

TEST(OptionalPasses, IndependentOperatorsShareAWave) {
  const Comparison plans("overlap");
  EXPECT_EQ(plans.with.plan().waves[0].size(), 3);
  EXPECT_THAT(plans.without.plan().waves, ::testing::Each(::testing::SizeIs(1)));
}

TEST(OptionalPasses, TemporariesShareBuffers) {
  const Comparison plans("memory_plan");
  const MemoryPlan& memory = plans.with.plan().memory;
  std::set<size_t> buffers;
  for (const auto& entry : memory.buffer_of) buffers.insert(entry.second);
  EXPECT_LT(buffers.size(), memory.buffer_of.size());
  EXPECT_FALSE(memory.views.empty());
  EXPECT_TRUE(plans.without.plan().memory.buffer_of.empty());
}

TEST(OptionalPasses, ReadsAndChangesOfAParameterKeepTheirOrder) {
  ProgramRunner runner(R"(
      var { name: "w" shape: [1, 1] param { initializer { type: "values" values: 2 } } }
      var { name: "x" shape: [1, 1] } var { name: "b" shape: [1] }
      op { type: "assign" input: "w" output: "before" }
      op { type: "matmul" input: ["x", "w"] output: "product" }
      op { type: "sgd" input: ["w", "x"] attr { name: "learning_rate" f: 1 } }
      op { type: "assign" input: "w" output: "after" }
      op { type: "add" input: ["product", "b"] output: "y" })",
                       {"before", "y", "after"});
  EXPECT_EQ(runner.StepText(R"({"x": [[3]], "b": [10]})"),
            R"({"before": [[2]], "y": [[16]], "after": [[-1]]})");
}

}  // namespace
}  // namespace hedgerow::testing

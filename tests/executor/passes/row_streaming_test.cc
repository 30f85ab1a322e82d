#include <gtest/gtest.h>

#include <random>

#include "kernels/cpu/parallel.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

struct PooledTable {
  std::string pool = "sum";
  std::string optimizer = R"(type: "adagrad" learning_rate: 0.1)";
  std::string more = {};

  // Wide enough that a few thousand rows are not worth a copy.
  std::string Text() const {
    return StrCat(R"(
      var { name: "ids" dtype: INT64 shape: [-1] lod_level: 1 }
      var { name: "factors" shape: [-1] }
      var { name: "t" type: SELECTED_ROWS shape: [-1, 117] param {} table { entry { count_filter: 2 } } }
      op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" attr { name: "padding_idx" i: 0 } }
      op { type: "sequence_pool" input: ["rows", "factors"] output: "bags" attr { name: "pool" s: ")",
                  pool, R"(" } }
      op { type: "tanh" input: "bags" output: "bounded" }
      op { type: "fc" input: "bounded" output: "top" attr { name: "size" i: 1 } }
      op { type: "reduce_mean" input: "top" output: "loss" }
      train { loss: "loss" optimizer { )",
                  optimizer, " } }", more);
  }

  int CountWith(const char* flag, const std::vector<std::string>& fetches = {"loss"}) const {
    const ProgramRunner runner(Text(), fetches);
    return static_cast<int>(std::ranges::count_if(runner.plan().graph.ops(), [&](const OpDesc& op) {
      return op.attrs.GetOptional<bool>(flag).value_or(false);
    }));
  }

  // Steps with many keys, few, and many again, of which some repeat, wait or are padding.
  std::string Train(const std::vector<std::string>& disabled) const {
    ProgramRunner runner(Text(), {"top"}, {.disabled_passes = disabled});
    std::mt19937 random(1);
    std::string tops;
    for (const int bags : {1500, 20, 1400, 1500}) {
      std::vector<int64_t> ids;
      std::vector<double> factors;
      std::vector<size_t> offsets = {0};
      for (int bag = 0; bag < bags; ++bag) {
        for (auto n = random() % 7; n > 0; --n) {
          ids.push_back(static_cast<int64_t>(random() % (n == 1 ? 5 : 6000)));
          factors.push_back(static_cast<double>(random() % 64) / 21 - 1);
        }
        offsets.push_back(ids.size());
      }
      nlohmann::json feed = {{"factors", factors}};
      feed["ids"] = {{"data", ids}, {"lod", nlohmann::json::array({offsets})}};
      tops += runner.StepText(feed.dump());
    }
    return tops;
  }
};

TEST(RowStreaming, LeavesRowsInTheTableAndDefersTheirGradient) {
  EXPECT_EQ(PooledTable().CountWith("in_place"), 1);
  EXPECT_EQ(PooledTable().CountWith("deferred"), 1);
}

TEST(RowStreaming, KeepsWhatSomethingElseReads) {
  EXPECT_EQ(PooledTable().CountWith("in_place", {"rows"}), 0);
  EXPECT_EQ(PooledTable{.pool = "max"}.CountWith("in_place"), 0);
  EXPECT_EQ(PooledTable().CountWith("deferred", {"t@GRAD"}), 0);
  for (const char* clip : {"clip_norm: 1", "clip_value: 1"}) {
    const PooledTable clipped{.optimizer = StrCat(R"(type: "sgd" learning_rate: 1 )", clip)};
    EXPECT_EQ(clipped.CountWith("deferred"), 0) << clip;
  }
}

TEST(RowStreaming, APoolAfterTheUpdateSeesTheRowsThatWereLookedUp) {
  const PooledTable late{.more = R"(
      op { type: "sgd" input: ["t", "t@GRAD"] attr { name: "learning_rate" f: 1 } }
      op { type: "sequence_pool" input: "rows" output: "late" })"};
  EXPECT_EQ(late.CountWith("in_place", {"late"}), 0);
}

TEST(RowStreaming, KeepsTheAnswerToTheBit) {
  for (const PooledTable& table :
       {PooledTable(),
        PooledTable{.pool = "sqrt", .optimizer = R"(type: "sgd" learning_rate: 1 l2: 0.01)"}}) {
    EXPECT_TRUE(table.Train({}) == table.Train({"fusion"})) << table.pool;
  }
}

TEST(RowStreamingOnThreads, KeepsTheAnswerToTheBit) {
  std::vector<std::string> results;
  for (const int threads : {1, 3}) {
    cpu::RunWithThreads(threads, [&] { results.push_back(PooledTable{.pool = "mean"}.Train({})); });
  }
  EXPECT_TRUE(results[1] == results[0]);
}

}  // namespace
}  // namespace hedgerow::testing

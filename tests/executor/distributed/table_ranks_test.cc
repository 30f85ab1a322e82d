#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "framework/checkpoint/model_writer.h"
#include "kernels/math/hash.h"
#include "tests/executor/distributed/job.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"
#include "tests/support/thread_ranks.h"

namespace hedgerow::testing {
namespace {

// Eight examples of up to five ids, which drift so that old keys go unseen. Batch 2 has no ids in
// its bags, and 0 is padding.
std::vector<std::string> DriftingBatches() {
  std::vector<std::string> lines;
  uint64_t draws = 0;
  const auto below = [&](uint64_t limit) { return math::Mix(++draws) % limit; };
  for (uint64_t step = 0; step < 7; ++step) {
    std::vector<uint64_t> ids;
    std::vector<size_t> offsets = {0};
    nlohmann::json line;
    for (int example = 0; example < 8; ++example) {
      for (uint64_t n = step == 2 ? 0 : below(6); n > 0; --n)
        ids.push_back(below(2) * 4 * step + below(14));
      offsets.push_back(ids.size());
      line["other"].push_back(below(20));
      line["y"].push_back({below(2)});
    }
    line["ids"] = {{"data", ids}, {"lod", {offsets}}};
    lines.push_back(line.dump());
  }
  return lines;
}

// `lookups` make `rows` and `singles` from the table `t`.
Job JobOnBags(const std::string& lookups, const std::string& train) {
  return JobOf(StrCat(R"(
    var { name: "ids" dtype: INT64 shape: [-1] lod_level: 1 }
    var { name: "other" dtype: INT64 shape: [-1] }
    var { name: "y" shape: [-1, 1] })",
                      lookups, R"(
    op { type: "sequence_pool" input: "rows" output: "bags" attr { name: "pool" s: "mean" } }
    op { type: "concat" input: ["bags", "singles"] output: "h" }
    op { name: "top" type: "fc" input: "h" output: "logit" attr { name: "size" i: 1 } }
    op { type: "log_loss" input: ["logit", "y"] output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.05 } )",
                      train, "}"),
               DriftingBatches(), {"loss", "logit"});
}

struct TableSettings {
  std::string table = {};
  std::string optimizer = R"(type: "adagrad" initial_accumulator: 1)";
  std::string upkeep = {};
  std::string train = {};
};

Job TableJob(const TableSettings& settings) {
  return JobOnBags(StrCat(R"(var { name: "t" type: SELECTED_ROWS shape: [-1, 3] table { )",
                          settings.table, " } param { optimizer { learning_rate: 0.5 ",
                          settings.optimizer, " } } }", settings.upkeep, R"(
    op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" attr { name: "padding_idx" i: 0 } }
    op { type: "lookup_sparse_table" input: ["t", "other"] output: "singles" })"),
                   settings.train);
}

constexpr const char* kEndEverySecondDay =
    R"(op { type: "end_day" input: "t" attr { name: "every" i: 2 } })";

Job CtrJob() {
  return JobOnBags(StrCat(R"(
    var { name: "t" type: SELECTED_ROWS param {}
          table { entry { count_filter: 2 } ctr { embedx_dim: 2 embedx_threshold: 2 } } })",
                          kEndEverySecondDay, R"(
    op { type: "ctr_lookup" input: ["t", "ids", "y"] output: "rows" }
    op { type: "ctr_lookup" input: ["t", "other", "y"] output: "singles" })"),
                   "");
}

float KeysIn(const JobOutcome& outcome) { return outcome.at("keys")[0]; }

TEST(TableRanksOnThreads, OwnersMergeGradientsWithOrWithoutTheOptionalPasses) {
  Job job = TableJob({});
  ExpectAsOneProcess(job);
  job.options.disabled_passes = OptionalPasses();
  ExpectAsOneProcess(job);
}

TEST(TableRanksOnThreads, AdmissionCountsTheOccurrencesOfAllShares) {
  const float all = KeysIn(OutcomeOf(TableJob({}), {1}));
  for (const char* entry : {"entry { count_filter: 3 }", "entry { probability: 0.2 }"}) {
    const float admitted = KeysIn(ExpectAsOneProcess(TableJob({.table = entry})));
    EXPECT_GT(admitted, 0);
    EXPECT_LT(admitted, all);
  }
}

TEST(TableRanksOnThreads, ABudgetIsForAllRanksTogether) {
  for (const char* budget : {"max_keys: 12", R"(max_keys: 12 evict_by: "count")",
                             "max_bytes: 900 entry { count_filter: 2 }"}) {
    EXPECT_GT(ExpectAsOneProcess(TableJob({.table = budget})).at("evicted")[0], 0) << budget;
  }
}

TEST(TableRanksOnThreads, KeysAgeAlikeOnRanksThatSeeNone) {
  const Job job =
      TableJob({.table = "shrink_days: 1", .upkeep = R"(op { type: "end_day" input: "t" })"});
  EXPECT_LT(KeysIn(ExpectAsOneProcess(job, {{1, 1}, RankShares(24, 1)})),
            KeysIn(OutcomeOf(TableJob({}), {1})));
}

TEST(TableRanksOnThreads, DecayAndClippingAreThoseOfOneProcess) {
  ExpectAsOneProcess(TableJob({.optimizer = R"(type: "sgd" l2: 0.1)"}),
                     {{1, 1}, RankShares(24, 1)});
  ExpectAsOneProcess(TableJob({.optimizer = R"(type: "sgd" clip_norm: 0.01)"}));
  ExpectAsOneProcess(TableJob({.train = "clip_global_norm: 0.05"}));
}

TEST(TableRanksOnThreads, TheCtrAccessorCountsTheShowsAndClicksOfAllShares) {
  const JobOutcome outcome = ExpectAsOneProcess(CtrJob());
  EXPECT_THAT(outcome, ::testing::Contains(::testing::Key(::testing::StartsWith("t.vector2 key"))));
}

TEST(TableRanksOnThreads, NoRankHasAllOfASparseGradientToFetch) {
  Job job = TableJob({});
  job.options.fetches = {"t@GRAD"};
  EXPECT_THAT([&] { OutcomeOf(job, {1, 1}); }, Refuses("only a part of 't@GRAD'"));
}

TEST(TableRanksOnThreads, EachRankOwnsAnEqualRunOfShards) {
  const auto shards = [](const char* table, int ranks) {
    const Graph graph = BuildGraph(TableJob({.table = table}).program, {});
    int64_t count = 0;
    OnRanks(ranks, [&](Cluster& cluster) {
      Model model(graph, 1, cluster);
      if (cluster.leads()) count = model.tables()[0]->shard_count();
    });
    return count;
  };
  EXPECT_EQ(shards("shards: 1", 1), 1);
  EXPECT_EQ(shards("shards: 1", 2), 16);
  EXPECT_EQ(shards("", 3), 66);
  EXPECT_EQ(shards("shards: 4096", 3), 4095);
}

// Trains on ranks of `threads` threads each, which then call `finish`.
JobOutcome TrainOnRanks(const Job& job, int ranks, int threads,
                        const std::function<void(Model&)>& finish) {
  JobOutcome state;
  OnRanks(
      ranks,
      [&](Cluster& cluster) {
        CompileOptions options = job.options;
        options.cluster = &cluster;
        TensorRunner runner(job.program, options);
        for (const Feeds& batch : job.batches)
          runner.Step(ShareOf(batch, RankShares(ranks, 1), cluster.rank()));
        finish(runner.model());
        AddStateOf(runner.model(), state);
      },
      threads);
  return state;
}

TEST(TableRanksOnThreads, TheBitsDoNotDependOnTheThreadsOfARank) {
  const Job job = TableJob({.train = "clip_global_norm: 0.05"});
  const auto nothing = [](Model& /*model*/) {};
  EXPECT_EQ(TrainOnRanks(job, 3, 3, nothing), TrainOnRanks(job, 3, 1, nothing));
}

TEST(TableRanksOnThreads, WhatTwoRanksSaveLoadsOnAnyNumberUnlessAFileIsMissing) {
  for (const Job& job : {TableJob({.table = "entry { count_filter: 3 }"}), CtrJob()}) {
    const TempFolder folder;
    std::filesystem::path generation;
    const JobOutcome saved = TrainOnRanks(job, 2, 1, [&](Model& model) {
      ModelWriter writer(LocalFileSystem(), folder.Path("model"), {.cluster = &model.cluster()});
      const SaveResult result = writer.Save({}, model.run(), model.scope());
      if (model.cluster().leads()) generation = result.path;
    });
    const auto load_on = [&](int ranks) {
      return TrainOnRanks({job.program, job.options, {}}, ranks, 1, [&](Model& model) {
        SavedModel(LocalFileSystem(), folder.Path("model"))
            .LoadInto(model.scope(), SavedModel::Parts::kAll);
      });
    };
    for (const int ranks : {1, 3, 16}) EXPECT_EQ(load_on(ranks), saved) << ranks;
    const std::string file = generation / checkpoint::TableFileName(0, 1);
    ASSERT_TRUE(std::filesystem::remove(file));
    for (const int ranks : {1, 3}) EXPECT_THAT([&] { load_on(ranks); }, Refuses(file));
  }
}

}  // namespace
}  // namespace hedgerow::testing

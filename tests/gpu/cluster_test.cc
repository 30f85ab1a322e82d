#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "executor/devices/team.h"
#include "executor/gpu/parameter_server.h"
#include "framework/gpu/backend.h"
#include "jobs/scoring/evaluator.h"
#include "tests/gpu/training.h"
#include "tests/support/thread_ranks.h"

namespace hedgerow::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// `visible` has what each rank sees.
std::vector<int> GpusOfRanks(int first, const std::vector<std::vector<std::string>>& visible) {
  std::vector<int> chosen(visible.size());
  OnRanks(static_cast<int>(visible.size()), [&](Cluster& cluster) {
    chosen[cluster.rank()] = GpuOfRank(cluster, first, visible[cluster.rank()]);
  });
  return chosen;
}

TEST(GpuOfRankOnThreads, RanksTakeTheMachinesGpusInTurnOrTheOnlyOneTheySee) {
  const std::vector<std::string> three = {"a", "b", "c"};
  EXPECT_THAT(GpusOfRanks(0, {three, three, three}), ElementsAre(0, 1, 2));
  EXPECT_THAT(GpusOfRanks(1, {three, three}), ElementsAre(1, 2));
  EXPECT_THAT(GpusOfRanks(0, {{"a"}, {"b"}, {"c"}}), ElementsAre(0, 0, 0));
}

TEST(GpuOfRankOnThreads, TooFewGpusAreRefused) {
  const std::vector<std::string> two = {"a", "b"};
  EXPECT_THAT([&] { GpusOfRanks(0, {two, two, two}); },
              ThrowsMessage<InputError>(HasSubstr("too few GPUs: rank 2 finds none left")));
  EXPECT_THAT([&] { GpusOfRanks(1, {two, two}); },
              ThrowsMessage<InputError>(HasSubstr("too few GPUs: rank 1 finds none left")));
  EXPECT_THAT([&] { GpusOfRanks(0, {{"a"}, {"b"}, {"b"}}); },
              ThrowsMessage<InputError>(HasSubstr("rank 2 would share that of rank 1")));
}

// The ranks of a cluster are threads here, each with a GPU.
class JoinedGpusOnThreads : public GpuTrainingTest {
 protected:
  static int MostRanks() { return std::min(static_cast<int>(LoadGpuBackend().list().size()), 3); }

  static void OnJoinedGpus(int ranks, const std::function<void(Cluster&, Exchange&)>& work) {
    OnRanks(ranks, [&](Cluster& cluster) {
      gpu::Gpu& gpu = LoadGpuBackend().open(cluster.rank());
      const std::unique_ptr<gpu::Queue> queue = gpu.NewQueue({});
      const gpu::UseQueue use(queue.get());
      cluster.gpu_exchange(0) = LoadGpuBackend().join(cluster, gpu);
      work(cluster, *cluster.gpu_exchange(0));
    });
  }

  static float SumOver(Exchange& exchange, float own) {
    gpu::Array<float> value;
    value.Upload(std::vector{own});
    exchange.AllReduce(value.data(), 1, value.data());
    return Download(value.data(), 1).front();
  }
};

TEST_F(JoinedGpusOnThreads, RunsAndSumsArrive) {
  for (int ranks = 1; ranks <= MostRanks(); ++ranks) {
    OnJoinedGpus(ranks, [&](Cluster& cluster, Exchange& exchange) {
      // Each rank gets one item more from every peer than the rank before it.
      std::vector<int64_t> sent;
      std::vector<int64_t> expected;
      std::vector<int64_t> sent_counts(ranks);
      std::iota(sent_counts.begin(), sent_counts.end(), 1);
      for (int peer = 0; peer < ranks; ++peer) {
        sent.insert(sent.end(), peer + 1, 10 * cluster.rank() + peer + 1);
        expected.insert(expected.end(), cluster.rank() + 1, 10 * peer + cluster.rank() + 1);
      }
      std::vector<int64_t> counts(ranks);
      exchange.SwapCounts(sent_counts, counts);
      gpu::Array<int64_t> from;
      gpu::Array<int64_t> to;
      exchange.AllToAll(from.Upload(sent), sent_counts, to.Reserve(std::ssize(expected)), counts,
                        sizeof(int64_t));
      EXPECT_EQ(Download(to.data(), std::ssize(expected)), expected);
      EXPECT_EQ(SumOver(exchange, static_cast<float>(1 << cluster.rank())), (1 << ranks) - 1);
    });
  }
}

class GpuClusterOnThreads : public JoinedGpusOnThreads {
 protected:
  void SetUp() override {
    JoinedGpusOnThreads::SetUp();
    if (!IsSkipped() && MostRanks() < 2) GTEST_SKIP() << "It needs two GPUs.";
  }

  static CompileOptions OnGpuOf(Cluster& cluster, GpuOptions gpu = {}) {
    CompileOptions options = OnGpu(std::move(gpu));
    options.cluster = &cluster;
    return options;
  }

  void ExpectAsOnTheCpu(const Program& program, EpochPlan schedule = {}) {
    // The last batch leaves all ranks but one no example.
    IsSimulated() ? WriteLog(23, 11) : WriteLog(2 * 511 + 1, 511);
    const double tolerance = IsSimulated() ? 1e-4 : 1e-2;
    const Trained cpu = Train(program, {}, schedule);
    const std::vector<float> predictions = Predict(program, *cpu.model, {});
    const EvalReport report = Evaluator(program, source_.schema, {}).Evaluate(*cpu.model, source_);
    for (int ranks = 1; ranks <= MostRanks(); ++ranks) {
      OnRanks(ranks, [&](Cluster& cluster) {
        SCOPED_TRACE(StrCat("rank ", cluster.rank(), " of ", ranks));
        const CompileOptions options =
            OnGpuOf(cluster, {.note = [](const std::string& line) { ADD_FAILURE() << line; }});
        const Trained own = Train(program, options, schedule);
        EXPECT_NEAR(*own.progress.loss, *cpu.progress.loss, tolerance);
        const std::vector<float> gathered = Predict(program, *own.model, options);
        if (cluster.leads()) ExpectClose(gathered, predictions, tolerance);
        const EvalReport measured =
            Evaluator(program, source_.schema, options).Evaluate(*own.model, source_);
        EXPECT_EQ(measured.examples, report.examples);
        EXPECT_NEAR(measured.logloss.value(), report.logloss.value(), tolerance);
        ExpectSameState(*own.model, *cpu.model, tolerance);
      });
    }
  }
};

TEST_F(GpuClusterOnThreads, FmLearnsAndScoresAsOnTheCpu) {
  ExpectAsOnTheCpu(Shipped("fm", {"embeddings.param.optimizer.l2=0.01"}), {.epochs = 2});
}

TEST_F(GpuClusterOnThreads, DeepFmLearnsAndScoresAsOnTheCpu) {
  ExpectAsOnTheCpu(Shipped("deepfm", {"fc1.size=4", "fc2.size=4", "fc3.size=4"}));
}

TEST_F(GpuClusterOnThreads, KeysWaitAndAgeAsOnTheCpu) {
  ExpectAsOnTheCpu(
      Shipped("ctr_dnn", {"fc1.size=4", "fc2.size=4", "embeddings.table.entry.count_filter=2",
                          "embeddings.table.ctr.embedx_threshold=0.5"}),
      {.epochs = 2, .day_per_file = true});
}

TEST_F(GpuClusterOnThreads, TrainingIsValidatedEvaluatedAndSettledOnTheWay) {
  WriteLog(20, 8);
  const Program program = Shipped("fm");
  // The keys of all ranks after each step, and the leader's losses after each epoch.
  const auto history = [&](const CompileOptions& options) {
    const Trainer trainer(program, source_.schema, options, Validating::kOnCpuOrOneGpu);
    const Evaluator evaluator(program, source_.schema, options);
    Model model(trainer.plan().graph, 1, *options.cluster);
    ProgressiveValidation validation(trainer.prediction(), false);
    std::vector<float> seen;
    const auto after_step = [&](const TrainProgress& /*progress*/) {
      model.Settle();
      seen.push_back(static_cast<float>(model.cluster().Sum(model.tables().front()->rows())));
    };
    const auto after_epoch = [&](const TrainProgress& /*progress*/) {
      seen.push_back(static_cast<float>(evaluator.Evaluate(model, source_).logloss.value()));
      if (model.cluster().leads())
        seen.push_back(static_cast<float>(validation.SoFar().value().logloss.value()));
      return true;
    };
    trainer.Train(model, source_, {.epochs = 2}, after_step, {&validation, after_epoch});
    return seen;
  };
  const std::vector<float> expected = history({});
  // Simulated GPUs also show that reading ahead, on other threads, makes no call of the cluster.
  OnRanks(
      MostRanks(),
      [&](Cluster& cluster) {
        const std::vector<float> seen = history(OnGpuOf(cluster));
        if (cluster.leads()) ExpectClose(seen, expected, 1e-4);
      },
      IsSimulated() ? 2 : 1);
}

TEST_F(GpuClusterOnThreads, AllPlansOfARankShareOneGpuAndOneExchange) {
  OnRanks(MostRanks(), [&](Cluster& cluster) {
    const GpuTeam first(0, {}, cluster);
    const GpuTeam second(0, {}, cluster);
    EXPECT_EQ(&first.gpu(0), &LoadGpuBackend().open(cluster.rank()));
    EXPECT_EQ(second.exchange(0), first.exchange(0));
  });
}

TEST_F(GpuClusterOnThreads, BadInputInOneShareEndsAllRanks) {
  WriteLog(7, 4);
  folder_.Write("log.tsv", ReadFile(folder_.Path("log.tsv")) + "not an example\n");
  source_.files = ListDataFiles(LocalFileSystem(), folder_.Path("log.tsv"));
  OnRanks(2, [&](Cluster& cluster) {
    EXPECT_THAT([&] { cluster.Together([&] { Train(Shipped("fm"), OnGpuOf(cluster)); }); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("rank 1: "), HasSubstr("log.tsv:8"))));
  });
}

TEST_F(GpuClusterOnThreads, NoGpuStartsATransferThatAFailedRankWouldMiss) {
  OnJoinedGpus(MostRanks(), [](Cluster& cluster, Exchange& exchange) {
    const auto step = [&] {
      Require(cluster.rank() != 1, "bad input");
      SumOver(exchange, 100);
    };
    EXPECT_THAT([&] { cluster.Together(step); }, ThrowsMessage<InputError>("rank 1: bad input"));
    EXPECT_EQ(SumOver(exchange, 1), cluster.ranks());
  });
}

TEST_F(GpuClusterOnThreads, ATransferThatOneRankCannotStartIsAbortedOnAll) {
  if (!IsSimulated()) GTEST_SKIP() << "Only a simulated GPU refuses a negative length.";
  OnJoinedGpus(MostRanks(), [](Cluster& cluster, Exchange& exchange) {
    gpu::Array<float> value;
    value.Reserve(1);
    const auto step = [&] {
      exchange.AllReduce(value.data(), cluster.rank() == 1 ? -1 : 1, value.data());
    };
    EXPECT_THAT([&] { cluster.Together(step); },
                ThrowsMessage<Error>("rank 1: an all-reduce has a negative length"));
    EXPECT_THAT([&] { SumOver(exchange, 1); },
                ThrowsMessage<Error>(HasSubstr("has ended with an error")));
  });
}

TEST_F(GpuClusterOnThreads, TablesThatOutgrowOneRanksGpuAreRefusedOnAll) {
  WriteLog(160, 5);
  OnRanks(2, [&](Cluster& cluster) {
    const CompileOptions options = OnGpuOf(cluster, {.table_bytes = cluster.leads() ? 0 : 60000});
    EXPECT_THAT([&] { Train(Shipped("fm"), options); },
                ThrowsMessage<InputError>(HasSubstr("the tables do not fit the GPUs of 2 ranks")));
  });
}

// A rank that has no ids of its own is still sent keys.
TEST_F(GpuClusterOnThreads, RoomIsMadeForTheIdsOfAllRanks) {
  WriteLog(1, 1);
  OnRanks(2, [&](Cluster& cluster) {
    const Program program = Shipped("fm");
    const CompileOptions options = OnGpuOf(cluster);
    const Trainer trainer(program, source_.schema, options);
    Model model(trainer.plan().graph, 1, cluster);
    ParameterServer server(trainer.plan(), model);
    constexpr int64_t kIds = 5000;
    server.MakeRoom([&](const std::string& /*feed*/) { return cluster.leads() ? kIds : 0; });
    const gpu::UseQueue use(&server.state(0).queue());
    EXPECT_GE(server.state(0).mirrors().front().table->occupancy().slots, kIds);
  });
}

TEST_F(GpuClusterOnThreads, TheLeaderTellsOfKeysThatAnyRanksCapRefused) {
  WriteLog(8, 4);
  std::vector<std::string> notes;
  OnRanks(2, [&](Cluster& cluster) {
    GpuOptions gpu{.max_keys = 10};
    if (cluster.leads()) gpu.note = [&](const std::string& line) { notes.push_back(line); };
    Train(Shipped("fm"), OnGpuOf(cluster, gpu));
  });
  EXPECT_THAT(notes,
              ::testing::Contains(AllOf(HasSubstr("Rank 1: Table"), HasSubstr("the cap refused"))));
}

TEST_F(GpuClusterOnThreads, WhatOnlyOneProcessCanDoIsRefused) {
  WriteLog(1, 1);
  OnRanks(2, [&](Cluster& cluster) {
    EXPECT_THAT([&] { Train(Shipped("fm"), OnGpuOf(cluster, {.count = 2})); },
                ThrowsMessage<InputError>(HasSubstr("launch one rank for each GPU")));
    EXPECT_THAT([&] { Train(Shipped("fm", {"embeddings.table.max_keys=100"}), OnGpuOf(cluster)); },
                ThrowsMessage<InputError>(HasSubstr("its place is")));
  });
}

}  // namespace
}  // namespace hedgerow::testing

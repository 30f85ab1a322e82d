#include <gmock/gmock.h>

#include "kernels/cpu/parallel.h"
#include "tests/gpu/ranks.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

class SharedModelsOnThreads : public GpuRanksTest {
 protected:
  // Narrow layers keep simulated GPUs quick. In ctr_dnn, keys wait, and soon earn vectors.
  static Program Small(const std::string& name) {
    if (name == "fm") return Shipped(name, {"embeddings.param.optimizer.l2=0.01"});
    if (name == "deepfm") return Shipped(name, {"fc1.size=4", "fc2.size=4", "fc3.size=4"});
    return Shipped(name, {"fc1.size=4", "fc2.size=4", "embeddings.table.entry.count_filter=2",
                          "embeddings.table.ctr.embedx_threshold=0.5"});
  }

  void ExpectSameAsOnOne(const std::string& name) {
    // The last batch leaves some ranks no example.
    IsSimulated() ? WriteLog(24, 11) : WriteLog(2 * 511 + 2, 511);
    const Program program = Small(name);
    const Trained cpu = Train(program, {});
    const Trained one = Train(program, OnGpu());
    for (const int ranks : RankCountsAtHand()) {
      SCOPED_TRACE(StrCat(ranks, " ranks"));
      const Trained shared = Train(program, OnRanks(ranks));
      for (const Trained* expected : {&one, &cpu}) {
        ExpectSameState(*shared.model, *expected->model, IsSimulated() ? 1e-4 : 1e-2);
        EXPECT_NEAR(*shared.progress.loss, *expected->progress.loss, 1e-4);
      }
      CompileOptions plain = OnRanks(ranks, {.queue = {.graphs = false}});
      plain.disabled_passes = {"dead_code", "read_ahead", "overlap", "memory_plan"};
      ExpectSameState(*Train(program, plain).model, *shared.model, 0);
    }
  }
};

TEST_F(SharedModelsOnThreads, FmLearnsAsOnOneGpu) { ExpectSameAsOnOne("fm"); }
TEST_F(SharedModelsOnThreads, DeepFmLearnsAsOnOneGpu) { ExpectSameAsOnOne("deepfm"); }
TEST_F(SharedModelsOnThreads, CtrDnnLearnsAsOnOneGpu) { ExpectSameAsOnOne("ctr_dnn"); }

TEST_F(SharedModelsOnThreads, PassesChangeNoBit) {
  IsSimulated() ? WriteLog(160, 5) : WriteLog(20000, 255);
  for (const auto& [name, wanted] : {std::pair("fm", 3), std::pair("ctr_dnn", 2)}) {
    const int ranks = std::min(wanted, RankCountsAtHand().back());
    const Program program = Small(name);
    const Trained whole = Train(program, OnRanks(ranks));
    std::vector<std::string> notes;
    const CompileOptions tight =
        OnRanks(ranks, {.table_bytes = IsSimulated() ? 60000 : 5000000 / ranks,
                        .occupancy = true,
                        .note = [&](const std::string& line) { notes.push_back(line); }});
    cpu::RunWithThreads(3, [&] { ExpectSameState(*Train(program, tight).model, *whole.model, 0); });
    EXPECT_THAT(notes, ::testing::Contains(HasSubstr(", pass 3: "))) << name;
  }
}

TEST_F(SharedModelsOnThreads, AModelCarriesOnWithAnotherNumberOfRanks) {
  WriteLog(12, 7);
  const Program program = Small("ctr_dnn");
  const Trained expected = Train(program, OnGpu());
  const Trained shared = Train(program, OnGpu());
  for (const int ranks : RankCountsAtHand()) {
    Trainer(program, source_.schema, OnGpu())
        .Train(*expected.model, source_, {}, [](const TrainProgress&) {});
    Trainer(program, source_.schema, OnRanks(ranks))
        .Train(*shared.model, source_, {}, [](const TrainProgress&) {});
  }
  ExpectSameState(*shared.model, *expected.model, 1e-4);
}

TEST_F(SharedModelsOnThreads, AStepAddsUpTheLossAndThenAllDenseGradientsTogether) {
  WriteLog(1, 1);
  const Trainer trainer(Shipped("deepfm"), source_.schema, OnRanks(1));
  std::vector<size_t> addends;
  for (const OpDesc& op : trainer.plan().graph.ops()) {
    if (op.type == "all_reduce") addends.push_back(op.inputs.size());
  }
  EXPECT_THAT(addends, ::testing::ElementsAre(1, 10));
}

TEST_F(SharedModelsOnThreads, ADivergedRunStopsAllRanksAndLeavesTheModel) {
  WriteLog(64, 4);
  const Trainer trainer(Shipped("fm", {"embeddings.param.optimizer.learning_rate=1e30"}),
                        source_.schema, OnRanks(RankCountsAtHand().back()));
  Model model(trainer.plan().graph, 1);
  EXPECT_THAT([&] { trainer.Train(model, source_, {}, [](const TrainProgress&) {}); },
              ::testing::ThrowsMessage<Error>(HasSubstr("at step 2: training has diverged")));
  EXPECT_EQ(model.keys(), 0);
}

}  // namespace
}  // namespace hedgerow::testing

#include "jobs/training/trainer.h"

#include <gmock/gmock.h>

#include "data/formats/criteo.h"
#include "data/formats/synth.h"
#include "executor/program/program_io.h"
#include "framework/checkpoint/model_writer.h"
#include "framework/checkpoint/saved_model.h"
#include "framework/operator.h"
#include "tests/support/paths.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

// Three files, of which the second ends exactly with a batch.
class ResumeOnThreads : public ::testing::Test {
 protected:
  ResumeOnThreads() {
    int64_t first = 0;
    for (const int64_t rows : {21, 32, 5}) {
      std::string log;
      WriteSyntheticLog(1, first, rows, [&](std::string_view text) { log += text; });
      folder_.Write(StrCat("logs/", first += rows, ".tsv"), log);
    }
    source_ = {.files = ListDataFiles(LocalFileSystem(), folder_.Path("logs")),
               .schema = CriteoSchema(),
               .batch_size = 16};
  }

  // Stops after every `interval` steps, and goes on from a save with another number of threads.
  // Returns the bytes of the last save.
  std::string TrainInPieces(const Trainer& trainer, EpochPlan schedule, uint64_t interval,
                            const Sampling& sampling = {}) {
    const std::string path = folder_.Path("model");
    std::filesystem::remove_all(path);
    Dataset source = source_;
    source.sampling = sampling;
    for (int piece = 0;; ++piece) {
      Model model(trainer.plan().graph, 1);
      if (piece > 0) {
        const SavedModel saved(LocalFileSystem(), path);
        saved.LoadInto(model.scope(), SavedModel::Parts::kAll);
        model.run() = saved.run();
      }
      std::atomic<bool> stop = false;
      source.stop = &stop;
      TrainProgress progress;
      cpu::RunWithThreads(piece % 3 + 1, [&] {
        progress = trainer.Train(model, source, schedule, [&](const TrainProgress&) {
          stop = model.run().step % interval == 0;
        });
      });
      const SaveResult saved =
          ModelWriter(LocalFileSystem(), path).Save({}, model.run(), model.scope());
      if (progress.finished)
        return ReadFile(saved.path + "/manifest") + ReadFile(saved.path + "/table-0");
      schedule.first_epoch = progress.epoch;
      source.start = progress.position;
    }
  }

  static Trainer MakeTrainer(const std::string& optimizer) {
    const std::string settings =
        StrCat(R"({ type: ")", optimizer, R"(" l2: 0.1 warmup_steps: 3 })");
    return {ReadProgram(LocalFileSystem(), SourcePath("models/lr.pbtxt"),
                        {"weights.param.optimizer=" + settings, "train.optimizer=" + settings,
                         "weights.table={ shards: 2 entry { probability: 0.6 } shrink_days: 2 "
                         "max_keys: 300 }"}),
            CriteoSchema(),
            {}};
  }

  static Trainer MakeCtrTrainer() {
    return {ReadProgram(LocalFileSystem(), SourcePath("models/ctr_dnn.pbtxt"),
                        {"fc1.size=4", "fc2.size=4", "embeddings.table.shards=2",
                         "embeddings.table.ctr.embedx_threshold=1"}),
            CriteoSchema(),
            {}};
  }

  // The manifest, with its checksums of all else, after these runs of one model.
  std::string TrainRuns(const Trainer& trainer, const std::vector<EpochPlan>& runs) {
    Model model(trainer.plan().graph, 1);
    for (const EpochPlan& schedule : runs)
      trainer.Train(model, source_, schedule, [](const TrainProgress&) {});
    ModelWriter writer(LocalFileSystem(), folder_.Path("runs"));
    return ReadFile(writer.Save({}, model.run(), model.scope()).path + "/manifest");
  }

  const Dataset& source() const { return source_; }

 private:
  TempFolder folder_;
  Dataset source_;
};

constexpr uint64_t kNever = 1000;

TEST_F(ResumeOnThreads, EveryOptimizerGivesTheBitsOfAnUnbrokenRun) {
  for (const std::string& optimizer : Optimizers().Names()) {
    const Trainer trainer = MakeTrainer(optimizer);
    EXPECT_TRUE(TrainInPieces(trainer, {}, 1) == TrainInPieces(trainer, {}, kNever)) << optimizer;
  }
}

TEST_F(ResumeOnThreads, AnyPlaceInAnyEpochPlanDoes) {
  const Trainer trainer = MakeTrainer("adagrad");
  std::set<std::string> results;
  for (const EpochPlan schedule : {EpochPlan{2}, EpochPlan{2, true}, EpochPlan{2, false, true}}) {
    const std::string unbroken = TrainInPieces(trainer, schedule, kNever);
    EXPECT_TRUE(TrainInPieces(trainer, schedule, 1) == unbroken);
    EXPECT_TRUE(TrainInPieces(trainer, schedule, 3) == unbroken);
    results.insert(unbroken);
  }
  EXPECT_EQ(results.size(), 3);
}

TEST_F(ResumeOnThreads, AnyPlaceInAnyEpochOfTheCtrAccessorDoes) {
  const Trainer trainer = MakeCtrTrainer();
  for (const EpochPlan schedule :
       {EpochPlan{3}, EpochPlan{2, true}, EpochPlan{2, true, false, 0, true}}) {
    EXPECT_TRUE(TrainInPieces(trainer, schedule, 1) == TrainInPieces(trainer, schedule, kNever));
  }
}

TEST_F(ResumeOnThreads, RepeatingAllTheDataIsAnotherEpoch) {
  const Trainer trainer = MakeCtrTrainer();
  for (const bool days : {false, true}) {
    const std::string whole = TrainRuns(trainer, {{3, days}});
    const EpochPlan again = {.day_per_file = days, .repeats_all = true};
    EXPECT_TRUE(TrainRuns(trainer, {{2, days}, again}) == whole) << days;
    EXPECT_TRUE(TrainRuns(trainer, {{1, days}, {2, days, false, 0, true}}) == whole) << days;
    EXPECT_FALSE(TrainRuns(trainer, {{2, days}, {1, days}}) == whole) << days;
  }
}

TEST(Trainer, ReportsAnySummedLossForEachExample) {
  TempFolder folder;
  std::string log;
  WriteSyntheticLog(1, 0, 10, [&](std::string_view text) { log += text; });
  folder.Write("log.tsv", log);
  folder.Write("even.pbtxt", R"(
    data { label: "label" dense: "counts" }
    var { name: "w" shape: [13, 3] param { initializer { type: "fill_constant" } } }
    op { type: "matmul" input: ["counts", "w"] output: "logits" }
    op { type: "softmax_cross_entropy" input: ["logits", "label"] output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 0 } })");
  const Dataset source{.files = ListDataFiles(LocalFileSystem(), folder.Path("log.tsv")),
                       .schema = CriteoSchema(),
                       .batch_size = 4};
  for (const char* setting : {"loss.reduction=sum", "loss.reduction=mean"}) {
    const Trainer trainer(ReadProgram(LocalFileSystem(), folder.Path("even.pbtxt"), {setting}),
                          CriteoSchema(), {});
    Model model(trainer.plan().graph, 1);
    const TrainProgress progress = trainer.Train(model, source, {}, [](const TrainProgress&) {});
    EXPECT_NEAR(progress.loss.value_or(0), std::log(3), 1e-6) << setting;
  }
}

TEST_F(ResumeOnThreads, AnyPlaceInShuffledOrSplitDataDoes) {
  const Trainer trainer = MakeTrainer("adagrad");
  std::set<std::string> results;
  for (const Sampling sampling : {Sampling{20}, Sampling{0, 0.3}, Sampling{99, 0.3}}) {
    for (const EpochPlan schedule : {EpochPlan{2}, EpochPlan{2, true}}) {
      const std::string unbroken = TrainInPieces(trainer, schedule, kNever, sampling);
      EXPECT_TRUE(TrainInPieces(trainer, schedule, 1, sampling) == unbroken);
      results.insert(unbroken);
    }
  }
  EXPECT_EQ(results.size(), 6);
}

TEST_F(ResumeOnThreads, EachEpochAndEachDayIsShuffledAfresh) {
  const Trainer trainer = MakeTrainer("adagrad");
  Model model(trainer.plan().graph, 1);
  Dataset shuffled = source();
  shuffled.sampling.shuffle_buffer = 20;
  std::set<uint64_t> seeds;
  trainer.Train(model, shuffled, {2, true},
                [&](const TrainProgress& now) { seeds.insert(now.position.shuffle_seed); });
  EXPECT_EQ(seeds.size(), 6);
}

}  // namespace
}  // namespace hedgerow::testing

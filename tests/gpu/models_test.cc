#include <gmock/gmock.h>

#include "data/formats/criteo.h"
#include "data/formats/format.h"
#include "jobs/export/serving_export.h"
#include "tests/gpu/training.h"
#include "tests/support/idx_files.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

class GpuModelsTest : public GpuTrainingTest {
 protected:
  static CompileOptions Wholly(GpuOptions options = {}) {
    options.note = [](const std::string& line) { ADD_FAILURE() << line; };
    return OnGpu(std::move(options));
  }

  // Narrow layers keep a simulated GPU quick.
  static Program Sized(const std::string& name) {
    if (!IsSimulated() || name == "lr" || name == "fm") return Shipped(name);
    std::vector<std::string> overrides = {"fc1.size=8", "fc2.size=4"};
    if (name == "deepfm") overrides.emplace_back("fc3.size=4");
    return Shipped(name, overrides);
  }
};

TEST_F(GpuModelsTest, TheStepsBeforeABadRowStay) {
  WriteLog(256, 64);
  Dataset bad = source_;
  const std::string path = folder_.Write("bad.tsv", ReadFile(bad.files[0].path) + "7\tx\n");
  bad.files = ListDataFiles(LocalFileSystem(), path);
  const Program program = Shipped("fm");
  const auto predict_after_failure = [&](const CompileOptions& options) {
    const Trainer trainer(program, bad.schema, options);
    Model model(trainer.plan().graph, 1);
    EXPECT_THROW(trainer.Train(model, bad, {}, [](const TrainProgress&) {}), InputError);
    EXPECT_EQ(model.run().step, 4);
    return Predict(program, model, {});
  };
  ExpectClose(predict_after_failure(Wholly()), predict_after_failure({}), 1e-4);
}

TEST_F(GpuModelsTest, EveryClickModelTrainsAndScoresAsOnTheCpu) {
  IsSimulated() ? WriteLog(70, 16) : WriteLog(20000, 512);
  for (const char* name : {"lr", "fm", "deepfm", "ctr_dnn"}) {
    SCOPED_TRACE(name);
    const Program program = Sized(name);
    const Trained cpu = Train(program, {});
    const Trained gpu = Train(program, Wholly());
    EXPECT_NEAR(*gpu.progress.loss, *cpu.progress.loss, 1e-3);
    EXPECT_EQ(gpu.model->keys(), cpu.model->keys());
    const std::vector<float> expected = Predict(program, *cpu.model, {});
    ExpectClose(Predict(program, *cpu.model, Wholly()), expected, 1e-5);
    ExpectClose(Predict(program, *gpu.model, Wholly()), expected, 0.02);
  }
}

TEST_F(GpuModelsTest, EncodedRowsAreDecodedOnUpload) {
  WriteLog(70, 16);
  for (const Program& program :
       {Shipped("fm", {"embeddings.param.optimizer.l2=0.5"}), Sized("ctr_dnn")}) {
    const Trained trained = Train(program, {});
    for (const RowPrecision precision : {RowPrecision::kFp16, RowPrecision::kInt8}) {
      proto::Manifest manifest;
      Exporter(LocalFileSystem(), folder_.Path("s"), {}, precision)
          .Export(manifest, *trained.model);
      Model served(Trainer(program, source_.schema, {}).plan().graph, 1);
      SavedModel(LocalFileSystem(), folder_.Path("s"))
          .LoadInto(served.scope(), SavedModel::Parts::kWeights);
      ASSERT_GT(served.keys(), 0);
      ASSERT_NE(served.tables()[0]->layout().precision(), RowPrecision::kFp32);
      ExpectClose(Predict(program, served, Wholly()), Predict(program, served, {}), 1e-5);
    }
  }
}

TEST_F(GpuModelsTest, ProgressiveValidationRunsOnlyWhenAskedFor) {
  WriteLog(70, 16);
  const Program program = Shipped("lr");
  const auto validate = [&](const CompileOptions& options, Validating validating) {
    const Trainer trainer(program, source_.schema, options, validating);
    Model model(trainer.plan().graph, 1);
    ProgressiveValidation validation(trainer.prediction(), false);
    trainer.Train(model, source_, {}, [](const TrainProgress&) {}, {&validation});
    return validation.SoFar();
  };
  EXPECT_FALSE(validate(Wholly(), Validating::kOnCpu));
  EXPECT_FALSE(validate(Wholly({.always_exchange = true}), Validating::kOnCpuOrOneGpu));
  EXPECT_NEAR(validate(Wholly(), Validating::kOnCpuOrOneGpu).value().logloss.value(),
              validate({}, Validating::kOnCpu).value().logloss.value(), 1e-4);
}

TEST_F(GpuModelsTest, BothLeNetsTrainArePrunedAndScoreAsOnTheCpu) {
  WriteImages(folder_, "a", IsSimulated() ? 6 : 200, 28);
  source_.files = ListDataFiles(LocalFileSystem(), folder_.Path("a-images-idx3-ubyte"));
  source_.batch_size = IsSimulated() ? 2 : 64;
  source_.schema = DescribeFile(LocalFileSystem(), source_.files[0], {}, {});
  for (const std::string name : {"lenet_300_100", "lenet_5"}) {
    SCOPED_TRACE(name);
    std::vector<std::string> overrides = {"fc1.w.param.hook={type: 'pruning' sparsity_ratio: 0.5}"};
    if (IsSimulated()) overrides.emplace_back("fc1.size=4");
    if (IsSimulated() && name == "lenet_5")
      overrides.insert(overrides.end(), {"conv1.filters=2", "conv2.filters=2"});
    const Program program = Shipped(name, overrides);
    const Trained cpu = Train(program, {});
    const Trained gpu = Train(program, Wholly());
    ExpectSameState(*gpu.model, *cpu.model, 1e-3);
    ExpectClose(Predict(program, *gpu.model, Wholly()), Predict(program, *gpu.model, {}), 1e-4);
  }
}

// On a real GPU these differ in how work is started, in which streams overlap, and in which
// temporaries share memory.
TEST_F(GpuModelsTest, NeitherGraphsNorOverlapChangeABit) {
  IsSimulated() ? WriteLog(40, 16) : WriteLog(60000, 1024);
  const Program program = Sized("deepfm");
  const Trained usual = Train(program, Wholly());
  ExpectSameState(*Train(program, Wholly()).model, *usual.model, 0);
  CompileOptions plain = Wholly({.queue = {.graphs = false}});
  plain.disabled_passes = {"read_ahead", "overlap", "memory_plan"};
  ExpectSameState(*Train(program, plain).model, *usual.model, 0);
}

TEST_F(GpuModelsTest, AScheduledRateReachesAReplayedStep) {
  IsSimulated() ? WriteLog(40, 4) : WriteLog(6400, 64);
  const Program program =
      Shipped("lr", {"weights.param.optimizer.warmup_steps=100", "weights.param.optimizer.l2=0.1"});
  ExpectSameState(*Train(program, Wholly()).model, *Train(program, {}).model, 1e-4);
}

TEST_F(GpuModelsTest, ADivergedRunStopsAndLeavesTheModelAsItWas) {
  WriteLog(64, 4);
  const Trainer trainer(Shipped("fm", {"embeddings.param.optimizer.learning_rate=1e30"}),
                        source_.schema, Wholly());
  Model model(trainer.plan().graph, 1);
  EXPECT_THAT(
      [&] { trainer.Train(model, source_, {}, [](const TrainProgress&) {}); },
      ::testing::ThrowsMessage<Error>(::testing::HasSubstr("at step 2: training has diverged")));
  EXPECT_EQ(model.keys(), 0);
}

TEST_F(GpuModelsTest, DeepFmPredictsCriteoAsOnTheCpu) {
  const std::optional<std::string> train = FindData("criteo/train.tsv");
  const std::optional<std::string> test = FindData("criteo/test.tsv");
  if (!train || !test || IsSimulated()) GTEST_SKIP() << "It needs a real GPU and the Criteo sample";
  const Program program = Shipped("deepfm");
  source_ = {.files = ListDataFiles(LocalFileSystem(), *train), .schema = CriteoSchema()};
  const Trained cpu = Train(program, {});
  const Trained gpu = Train(program, Wholly());
  source_.files = ListDataFiles(LocalFileSystem(), *test);
  const std::vector<float> expected = Predict(program, *cpu.model, {});
  const std::vector<float> actual = Predict(program, *gpu.model, Wholly());
  float largest = 0;
  for (size_t i = 0; i < expected.size(); ++i)
    largest = std::max(largest, std::abs(actual.at(i) - expected[i]));
  std::printf("The largest difference in %zu predictions is %g\n", expected.size(), largest);
  EXPECT_LE(largest, 0.005);
}

}  // namespace
}  // namespace hedgerow::testing

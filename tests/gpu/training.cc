#include "tests/gpu/training.h"

#include "data/formats/criteo.h"
#include "data/formats/synth.h"
#include "executor/program/program_io.h"
#include "jobs/scoring/scorer.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {

void GpuTrainingTest::WriteLog(int64_t rows, int64_t batch_size) {
  std::string log;
  WriteSyntheticLog(1, 0, rows, [&](std::string_view text) { log += text; });
  folder_.Write("log.tsv", log);
  source_ = {.files = ListDataFiles(LocalFileSystem(), folder_.Path("log.tsv")),
             .schema = CriteoSchema(),
             .batch_size = batch_size};
}

Program GpuTrainingTest::Shipped(const std::string& name,
                                 const std::vector<std::string>& overrides) {
  return ReadProgram(LocalFileSystem(), SourcePath("models/" + name + ".pbtxt"), overrides);
}

GpuTrainingTest::Trained GpuTrainingTest::Train(const Program& program,
                                                const CompileOptions& options,
                                                EpochPlan schedule) const {
  const Trainer trainer(program, source_.schema, options);
  Trained trained{std::make_unique<Model>(trainer.plan().graph, 1, *options.cluster), {}};
  trained.progress = trainer.Train(*trained.model, source_, schedule, [](const TrainProgress&) {});
  return trained;
}

std::vector<float> GpuTrainingTest::Predict(const Program& program, Model& model,
                                            const CompileOptions& options) const {
  std::vector<float> all;
  Scorer(program, source_.schema, options)
      .Predict(model, source_,
               [&](std::span<const float> values, int64_t /*width*/) { all.append_range(values); });
  return all;
}

}  // namespace hedgerow::testing

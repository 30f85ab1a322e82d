#include <array>
#include <cstdio>

#include "benchmarks/support/run.h"
#include "benchmarks/support/timing.h"
#include "executor/program/program_io.h"
#include "framework/base/error.h"
#include "framework/checkpoint/saved_model.h"
#include "jobs/export/compaction.h"
#include "jobs/export/dense_rounding.h"
#include "jobs/scoring/scorer.h"

namespace hedgerow::benchmark {
namespace {

constexpr std::string_view kUsage = R"(Usage: scoring_benchmark MODEL MODEL DATA_FILES
Times the scoring of two saved models in turn, for the pruning benchmark. Each line names a
measure and gives each model's median examples a second: the forward pass alone at several batch
sizes, and then `file`, which also reads and parses the data.)";

constexpr int kRepeats = 5;
constexpr double kLeastSeconds = 0.2;
// The forward pass goes round this many batches, so that it does not repeat one input.
constexpr int kBatches = 8;

// `work` returns the examples that it scored.
double ExamplesPerSecond(FunctionRef<int64_t()> work) {
  int64_t examples = 0;
  double seconds = 0;
  while (seconds < kLeastSeconds) seconds += SecondsFor([&] { examples += work(); });
  return static_cast<double>(examples) / seconds;
}

class Contender {
 public:
  Contender(const std::string& path, const std::string& data)
      : saved_(LocalFileSystem(), path),
        program_(ProgramOf(saved_.manifest().program(), path)),
        data_{.files = ListDataFiles(LocalFileSystem(), data),
              .schema = saved_.manifest().schema()},
        scorer_(program_, data_.schema,
                {.densities = DensitiesOf(saved_.manifest()),
                 .int8_parameters = Int8ParametersOf(saved_.manifest())}),
        model_(scorer_.plan().graph, saved_.run().seed) {
    saved_.LoadInto(model_.scope(), SavedModel::Parts::kWeights);
  }

  double ForwardRate(int64_t batch_size) {
    std::vector<Batch> batches(kBatches);
    std::deque<StepInputs> steps;
    int64_t examples = 0;
    for (Batch& batch : batches) {
      BatchStream(LocalFileSystem(), data_.files, data_.schema,
                  {.batch_size = batch_size, .start = {0, examples}}, {&batch, 1},
                  [](size_t /*slot*/) {})
          .Next();
      Fill(batch, steps.emplace_back(scorer_.plan(), model_));
      examples += batch.examples;
    }
    Executor executor(scorer_.plan(), model_);
    return ExamplesPerSecond([&] {
      for (StepInputs& inputs : steps) {
        inputs.Prepare();
        executor.Step(inputs);
      }
      return examples;
    });
  }

  double FileRate() {
    return ExamplesPerSecond([&] {
      int64_t examples = 0;
      scorer_.Predict(model_, data_, [&](std::span<const float> values, int64_t width) {
        examples += std::ssize(values) / width;
      });
      return examples;
    });
  }

 private:
  void Fill(const Batch& batch, StepInputs& inputs) const {
    const DataDesc names = program_.data.value_or(DataDesc());
    if (Variable* feed = inputs.Feed(names.label)) feed->tensor() = batch.label;
    if (Variable* feed = inputs.Feed(names.dense)) feed->tensor() = batch.dense;
    if (Variable* feed = inputs.Feed(names.sparse)) feed->tensor() = batch.sparse;
  }

  SavedModel saved_;
  Program program_;
  Dataset data_;
  Scorer scorer_;
  Model model_;
};

void Compare(const std::string& name, std::array<Contender, 2>& models,
             FunctionRef<double(Contender&)> rate) {
  std::array<std::vector<double>, 2> rates;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    for (size_t i = 0; i < models.size(); ++i) rates[i].push_back(rate(models[i]));
  }
  std::printf("%s %.0f %.0f\n", name.c_str(), Median(rates[0]), Median(rates[1]));
}

int CompareScoring(const Operands& operands) {
  Require(operands.size() == 3, "it needs two models and their data\n", kUsage);
  const std::string& data = operands[2];
  std::array<Contender, 2> models = {Contender(operands[0], data), Contender(operands[1], data)};
  for (const int64_t batch_size : {1024, 64, 1}) {
    Compare(StrCat(batch_size), models,
            [&](Contender& model) { return model.ForwardRate(batch_size); });
  }
  Compare("file", models, [](Contender& model) { return model.FileRate(); });
  return 0;
}

}  // namespace
}  // namespace hedgerow::benchmark

int main(int argc, char** argv) {
  namespace benchmark = hedgerow::benchmark;
  return benchmark::RunBenchmark(argc, argv, benchmark::kUsage, &benchmark::CompareScoring);
}

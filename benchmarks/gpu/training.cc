#include <algorithm>
#include <cstdio>
#include <deque>
#include <fstream>

#include "benchmarks/gpu/measurements.h"
#include "benchmarks/support/timing.h"
#include "data/formats/criteo.h"
#include "executor/program/program_io.h"
#include "executor/working_set_reader.h"
#include "framework/base/error.h"
#include "jobs/scoring/evaluator.h"
#include "jobs/training/trainer.h"

namespace hedgerow::benchmark {
namespace {

constexpr int64_t kBatchSize = 16384;

std::vector<HeldBatch> Parse(const std::string& log) {
  std::vector<Batch> slots(cpu::CurrentThreads());
  BatchStream stream(LocalFileSystem(), ListDataFiles(LocalFileSystem(), log), CriteoSchema(),
                     {.batch_size = kBatchSize}, slots, [](size_t /*slot*/) {});
  std::vector<HeldBatch> batches;
  while (const std::optional<size_t> slot = stream.Next())
    batches.emplace_back(slots[*slot], stream);
  return batches;
}

// From a new model's first upload to the end of its last step, with all the growth of its tables.
// As when reading text, other threads prepare the next batches meanwhile.
double SecondsForEpoch(const Plan& plan, const DataDesc& data,
                       const std::vector<HeldBatch>& batches, Model& model) {
  constexpr int64_t kGroup = 4;
  Executor executor(plan, model);
  std::deque<StepInputs> slots;
  for (int i = 0; i < 3 * kGroup; ++i) slots.emplace_back(plan, model);
  const auto prepare = [&](int64_t i) {
    StepInputs& inputs = slots[i % slots.size()];
    inputs.Feed(data.label)->tensor() = batches[i].batch.label;
    inputs.Feed(data.dense)->tensor() = batches[i].batch.dense;
    inputs.Feed(data.sparse)->tensor() = batches[i].batch.sparse;
    inputs.Prepare();
  };
  const int64_t count = std::ssize(batches);
  const double seconds = SecondsFor([&] {
    for (int64_t next = 0; next < count + kGroup; next += kGroup) {
      cpu::ParallelFor(kGroup + 1, [&](int64_t task) {
        if (task > 0 && next + task <= count) prepare(next + task - 1);
        for (int64_t i = std::max<int64_t>(next - kGroup, 0);
             task == 0 && i < std::min(next, count); ++i) {
          executor.Step(slots[i % slots.size()]);
        }
      });
    }
    executor.Wait();
  });
  executor.Settle();
  return seconds;
}

}  // namespace

void MeasureTraining(const std::string& program_path, const std::string& folder, bool tf32) {
  const Program program = ReadProgram(LocalFileSystem(), program_path, {});
  const CompileOptions options{.place = Place{Device::kGpu, 0}, .gpu = {.queue = {.tf32 = tf32}}};
  const Trainer trainer(program, CriteoSchema(), options);
  const std::vector<HeldBatch> batches = Parse(folder + "/train.tsv");
  double examples = 0;
  for (const HeldBatch& held : batches) examples += static_cast<double>(held.batch.examples);
  // The first loads the libraries' kernels, and the median leaves it out.
  std::vector<double> seconds(5);
  std::unique_ptr<Model> model;
  for (double& run : seconds) {
    model = std::make_unique<Model>(trainer.plan().graph, 1);
    run = SecondsForEpoch(trainer.plan(), *program.data, batches, *model);
  }
  const EvalReport report =
      Evaluator(program, CriteoSchema(), options)
          .Evaluate(*model, {.files = ListDataFiles(LocalFileSystem(), folder + "/test.tsv"),
                             .schema = CriteoSchema(),
                             .batch_size = kBatchSize});
  std::printf(R"({"examples_per_second": %.0f, "auc": %.5f})"
              "\n",
              examples / Median(seconds), report.auc.value_or(0));
}

void WriteParsed(const std::string& folder) {
  for (const char* log : {"/train", "/test"}) {
    const std::vector<HeldBatch> batches = Parse(folder + log + ".tsv");
    for (const auto& [name, part] : {std::pair(".label", &Batch::label),
                                     {".dense", &Batch::dense},
                                     {".keys", &Batch::sparse}}) {
      std::ofstream file(folder + log + name, std::ios::binary);
      for (const HeldBatch& held : batches) {
        const LoDTensor& tensor = held.batch.*part;
        file.write(reinterpret_cast<const char*>(tensor.raw()), tensor.bytes());
      }
      if (!file.flush()) throw Error(StrCat("cannot write ", folder, log, name));
    }
  }
}

}  // namespace hedgerow::benchmark

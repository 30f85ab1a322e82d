#include <gflags/gflags.h>

#include <cstdio>

#include "benchmarks/lookup/adagrad_check.h"
#include "benchmarks/support/run.h"
#include "benchmarks/support/timing.h"
#include "framework/base/error.h"
#include "framework/io/file_system.h"
#include "framework/io/json.h"
#include "kernels/cpu/parallel.h"

DEFINE_int32(width, 0, "");
DEFINE_int64(rows, 0, "");
DEFINE_string(keys, "", "");
DEFINE_int32(bags, 0, "");
DEFINE_int32(ids_per_bag, 0, "");
DEFINE_bool(read_ahead, false, "");
DEFINE_bool(plan, false, "");

namespace hedgerow::benchmark {
namespace {

constexpr std::string_view kUsage =
    R"(Usage: lookup_benchmark --width=W --rows=N --keys=FILE --bags=B --ids_per_bag=L
Times pooled lookup, backward and Adagrad on a table with the keys [0, N), and prints the median
seconds of a step as JSON. FILE holds B x L little-endian 64-bit ids for each step.
  --read_ahead  each step deduplicates the next one's ids beside its own work, as in training
  --plan  lists the operators of a step on standard error)";

std::vector<uint64_t> ReadIds(const std::string& path, const BagShape& shape, int64_t rows) {
  constexpr int64_t kMostBytes = int64_t{4} << 30;
  const std::string bytes = ReadWholeFile(LocalFileSystem(), path, kMostBytes);
  Require(!bytes.empty() && bytes.size() % (shape.ids() * sizeof(uint64_t)) == 0, path, " has ",
          bytes.size(), " bytes, but must hold one or more steps of ", shape.ids(), " 64-bit ids");
  std::vector<uint64_t> ids(bytes.size() / sizeof(uint64_t));
  std::ranges::copy(bytes, reinterpret_cast<char*>(ids.data()));
  for (size_t i = 0; i < ids.size(); ++i) {
    Require(ids[i] < static_cast<uint64_t>(rows), path, ": id ", i, " is ",
            static_cast<int64_t>(ids[i]), ", which is outside [0, ", rows, ")");
  }
  return ids;
}

// Either way, each timing holds one step and one deduplication.
std::vector<double> TimeSteps(TableTraining& training, std::span<const uint64_t> ids) {
  const int64_t step_ids = training.shape().ids();
  const int64_t steps = std::ssize(ids) / step_ids;
  const auto prepare = [&](int64_t step) {
    training.Prepare(step, ids.subspan(step % steps * step_ids, step_ids));
  };
  if (FLAGS_read_ahead) prepare(0);
  std::vector<double> seconds(steps);
  for (int64_t step = 0; step < steps; ++step) {
    const auto prepare_next = [&] { prepare(step + 1); };
    seconds[step] = SecondsFor([&] {
      cpu::BackgroundJob reader(prepare_next);
      if (FLAGS_read_ahead) {
        reader.Start();
      } else {
        prepare(step);
      }
      training.Run(step);
    });
  }
  return seconds;
}

int MeasurePooledLookups(const Operands& operands) {
  const BagShape shape{FLAGS_width, FLAGS_bags, FLAGS_ids_per_bag};
  Require(operands.empty() && !FLAGS_keys.empty() &&
              std::min({shape.width, shape.bags, shape.ids_per_bag, FLAGS_rows}) > 0,
          "it needs five flags, with numbers above 0\n", kUsage);
  Require(shape.ids() <= limits::kTensorElements, "a step may have at most ",
          limits::kTensorElements, " ids");
  const std::vector<uint64_t> ids = ReadIds(FLAGS_keys, shape, FLAGS_rows);
  TableTraining training(shape);
  for (const OpDesc& op : training.plan().graph.ops()) {
    if (FLAGS_plan) static_cast<void>(std::fprintf(stderr, "%s\n", op.type.c_str()));
  }
  training.GrowTo(FLAGS_rows);
  // On ids of their own, so that they do not bring the file's rows into the cache.
  constexpr int kWarmUpSteps = 6;
  for (int i = 0; i < kWarmUpSteps; ++i) training.TimeUniformStep();

  AdagradCheck check(training, ids);
  const double seconds = Median(TimeSteps(training, ids));
  check.Verify();
  std::printf("%s", JsonObject().Add("seconds_per_step", seconds).Line().c_str());
  return 0;
}

}  // namespace
}  // namespace hedgerow::benchmark

int main(int argc, char** argv) {
  namespace benchmark = hedgerow::benchmark;
  return benchmark::RunBenchmark(argc, argv, benchmark::kUsage, &benchmark::MeasurePooledLookups);
}

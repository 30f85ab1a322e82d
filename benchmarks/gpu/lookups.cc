#include <algorithm>
#include <cmath>
#include <cstdio>
#include <deque>

#include "benchmarks/gpu/measurements.h"
#include "benchmarks/support/timing.h"
#include "executor/executor.h"
#include "executor/program/program_io.h"
#include "framework/operator.h"
#include "framework/variable/selected_rows.h"
#include "kernels/gpu/array.h"
#include "kernels/math/random.h"

namespace hedgerow::benchmark {
namespace {

constexpr int kTables = 10;
constexpr int64_t kRowWidth = 128;
constexpr int64_t kIds = 104'857;
// So many batches of new keys fill a table, and so many then take turns.
constexpr int kBatches = 16;
constexpr int64_t kRows = kBatches * kIds;
constexpr double kExponent = 1.05;

// Stands for the network, without which the rows would be dead code.
struct RowSink {
  static void Describe(OpMaker& maker) {
    maker.AddInput("X", "Left as they are.").Variadic();
    maker.HasSideEffects();
  }
  static void InferShape(ShapeContext& /*context*/) {}
  static void Run(KernelContext& /*context*/) {}
};
HEDGEROW_REGISTER_OPERATOR("row_sink", RowSink);
HEDGEROW_REGISTER_KERNEL("row_sink", kGpu, float, &RowSink::Run);

// A reshape is free, and is not run ahead. So the ids are on the GPU before a step, and all the
// rest, deduplication too, is within it.
Program LookupProgram(const std::string& optimizer) {
  std::string text;
  std::string sink = R"(op { type: "row_sink" )";
  for (int i = 0; i < kTables; ++i) {
    std::string table = StrCat(R"(
      var { name: "fed#" dtype: INT64 shape: [-1] }
      var { name: "t#" type: SELECTED_ROWS shape: [-1, )",
                               kRowWidth, R"(] param {} }
      op { type: "reshape" input: "fed#" output: "ids#" attr { name: "shape" ints: -1 } }
      op { type: "lookup_sparse_table" input: ["t#", "ids#"] output: "rows#" })");
    if (optimizer != "none") {
      table += StrCat(R"(
        var { name: "g#" shape: [)",
                      kIds, ", ", kRowWidth, R"(] param { initializer { type: "uniform_random" } } }
        op { type: "lookup_sparse_table_grad" input: ["t#", "ids#", "g#"] output: "t#@GRAD" }
        op { type: ")",
                      optimizer,
                      R"(" input: ["t#", "t#@GRAD"] attr { name: "learning_rate" f: 0.01 } })");
    }
    std::ranges::replace(table, '#', static_cast<char>('0' + i));
    text += table;
    sink += StrCat(R"(input: "rows)", i, R"(" )");
  }
  return ParseProgram(text + sink + "}", "lookups");
}

// A row's number, with chances that fall as a power of it.
uint64_t PowerLaw(double fraction) {
  const double power = 1 - kExponent;
  const double rank = std::pow(1 + fraction * (std::pow(kRows + 1, power) - 1), 1 / power);
  return std::min(static_cast<uint64_t>(rank) - 1, uint64_t{kRows} - 1);
}

class LookupBench {
 public:
  explicit LookupBench(const std::string& optimizer)
      : optimizer_(optimizer),
        plan_(Compile(LookupProgram(optimizer), {.place = Place{Device::kGpu, 0}})),
        model_(plan_.graph, 1),
        executor_(plan_, model_) {
    for (int i = 0; i < kBatches; ++i) batches_.emplace_back(plan_, model_);
  }

  // `row` gives the number of the row for each id of all batches.
  void Draw(FunctionRef<uint64_t(math::RandomStream table, uint64_t i)> row) {
    KeyGroups groups;
    distinct_ = 0;
    uint64_t first = 0;
    for (StepInputs& batch : batches_) {
      for (int table = 0; table < kTables; ++table) {
        LoDTensor& ids = batch.Feed(StrCat("fed", table))->tensor();
        ids.Resize({kIds});
        auto* keys = ids.data<uint64_t>();
        for (int64_t i = 0; i < kIds; ++i)
          keys[i] = math::Mix(row(math::RandomStream(table), first + i));
        groups.Build({keys, kIds}, std::nullopt);
        distinct_ += static_cast<double>(groups.keys().size()) / kBatches;
      }
      batch.Prepare();
      first += kIds;
    }
  }

  double MillisecondsPerStep(int first, int end) {
    executor_.Wait();
    return 1000.0 / (end - first) * SecondsFor([&] {
             for (int i = first; i < end; ++i) executor_.Step(batches_[i % kBatches]);
             executor_.Wait();
           });
  }

  void Report(const char* keys, double milliseconds) const {
    // The least: each id's row written, and read as a gradient; each key's row read, and with its
    // state read and written.
    const double floats_per_key = optimizer_ == "none" ? 1 : optimizer_ == "adam" ? 7 : 3;
    const double floats_per_id = optimizer_ == "none" ? 1 : 2;
    const double bytes =
        (distinct_ * floats_per_key + kTables * kIds * floats_per_id) * kRowWidth * sizeof(float);
    std::printf(R"({"optimizer": "%s", "keys": "%s", "ms": %.4f, "bytes": %.0f, "distinct": %.0f})"
                "\n",
                optimizer_.c_str(), keys, milliseconds, bytes, distinct_);
  }

  void ReportMedian(const char* keys) {
    std::vector<double> rounds(9);
    MillisecondsPerStep(0, 2 * kBatches);
    for (double& round : rounds) round = MillisecondsPerStep(0, 4 * kBatches);
    Report(keys, Median(rounds));
  }

 private:
  std::string optimizer_;
  Plan plan_;
  Model model_;
  Executor executor_;
  std::deque<StepInputs> batches_;
  // In a step, over all tables.
  double distinct_ = 0;
};

}  // namespace

void MeasureLookups(const std::string& optimizer) {
  LookupBench bench(optimizer);
  // A prime that does not divide kRows scatters the frequent rows over the table's memory.
  bench.Draw([](math::RandomStream /*table*/, uint64_t i) { return i * 1'000'003 % kRows; });
  constexpr int kWarmUp = 2;
  bench.MillisecondsPerStep(0, kWarmUp);
  bench.Report("all new", bench.MillisecondsPerStep(kWarmUp, kBatches));
  bench.Draw([](math::RandomStream table, uint64_t i) { return PowerLaw(table.Fraction(i)); });
  bench.ReportMedian("power law");
  bench.Draw([](math::RandomStream table, uint64_t i) { return table.Bits(i) % kRows; });
  bench.ReportMedian("uniform");
  bench.Draw([](math::RandomStream /*table*/, uint64_t /*i*/) { return uint64_t{0}; });
  bench.ReportMedian("one key");
}

void MeasureBandwidth() {
  constexpr int64_t kBytes = int64_t{1} << 30;
  constexpr int kCopies = 20;
  const GpuTeam team(0, {});
  const std::unique_ptr<gpu::Queue> queue = team.gpu(0).NewQueue({});
  const gpu::UseQueue use(queue.get());
  gpu::Array<std::byte> from;
  gpu::Array<std::byte> to;
  queue->Fill(from.Reserve(kBytes), 1, kBytes);
  queue->Copy(to.Reserve(kBytes), from.data(), kBytes);
  queue->Wait();
  const double seconds = SecondsFor([&] {
    for (int i = 0; i < kCopies; ++i) queue->Copy(to.data(), from.data(), kBytes);
    queue->Wait();
  });
  std::printf(R"({"gpu": "%s", "bytes_per_second": %.0f})"
              "\n",
              team.gpu(0).name().c_str(), 2.0 * kBytes * kCopies / seconds);
}

}  // namespace hedgerow::benchmark

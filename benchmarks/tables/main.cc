#include <gflags/gflags.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "benchmarks/support/run.h"
#include "benchmarks/support/table_training.h"
#include "benchmarks/support/timing.h"
#include "framework/checkpoint/model_writer.h"
#include "framework/checkpoint/saved_model.h"
#include "framework/operator.h"
#include "framework/table/ageing.h"

DEFINE_int64(grow_to, 0, "");

namespace hedgerow::benchmark {
namespace {

constexpr std::string_view kUsage = R"(Usage: table_benchmark FOLDER [--grow_to=KEYS]
Measures a table's memory, its pauses and its saves, which it writes in FOLDER.
  --grow_to=KEYS  instead, times a training step and counts the bytes a key at 1 million keys, at
                  each tenfold of that, and at KEYS. 100000000 needs 10 GB of memory)";

constexpr int64_t kKeys = 10'000'000;
constexpr int64_t kWidth = 8;
// About the distinct keys in 1024 examples of a Criteo log, but all of them new.
constexpr int64_t kBatchKeys = 8000;
constexpr int kRepeats = 5;

double ResidentBytes() {
  int64_t mapped = 0;
  int64_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return static_cast<double>(resident * sysconf(_SC_PAGESIZE));
}

void Report(const char* what, double value) { std::printf("| %s | %.2f |\n", what, value); }

// Rows as Adagrad trains them.
Table& AddTable(Scope& scope, const TableOptions& options) {
  Table& table =
      scope.Add("table", Variable(std::make_unique<Table>(kWidth, options, nullptr))).table();
  table.AddState({"adagrad.accumulator"});
  return table;
}

// Shows the table the keys [first, first + count) once each, and returns the slowest batch's
// seconds.
double See(Table& table, int64_t first, int64_t count) {
  const std::unique_ptr<Initializer> uniform = Initializers().Create({"uniform_random"});
  std::vector<uint64_t> keys;
  RowLocations found;
  double longest = 0;
  for (int64_t next = first; next < first + count;) {
    keys.resize(static_cast<size_t>(std::min(kBatchKeys, first + count - next)));
    for (uint64_t& key : keys) key = static_cast<uint64_t>(next++);
    longest = std::max(longest, SecondsFor([&] {
                         table.FindOrInsert(keys, nullptr, {uniform.get(), math::RandomStream(1)},
                                            found, nullptr);
                       }));
  }
  return longest;
}

// What cp and then sync would do.
void CopyWithFsync(const std::string& from, const std::string& to) {
  const std::unique_ptr<ReadableFile> source = LocalFileSystem().Open(from);
  const std::unique_ptr<WritableFile> copy = LocalFileSystem().Create(to);
  std::vector<char> buffer(size_t{1} << 20);
  for (int64_t offset = 0, bytes = 0; (bytes = source->Read(buffer)) > 0; offset += bytes) {
    copy->WriteAt(offset, {buffer.data(), static_cast<size_t>(bytes)});
  }
  copy->Sync();
}

void MeasureSaves(Scope& scope, const std::string& folder) {
  const std::string model = folder + "/model";
  std::vector<double> save_ratios;
  std::vector<double> load_ratios;
  for (int i = 0; i < kRepeats; ++i) {
    SaveResult saved;
    const double save =
        SecondsFor([&] { saved = ModelWriter(LocalFileSystem(), model).Save({}, {}, scope); });
    const double copy =
        SecondsFor([&] { CopyWithFsync(saved.path + "/table-0", folder + "/copy"); });
    std::filesystem::remove(folder + "/copy");
    Scope loaded;
    AddTable(loaded, {});
    const double load = SecondsFor(
        [&] { SavedModel(LocalFileSystem(), model).LoadInto(loaded, SavedModel::Parts::kAll); });
    std::filesystem::remove_all(model);
    static_cast<void>(std::fprintf(stderr, "%.0f MB: save %.2f s, copy %.2f s, load %.2f s\n",
                                   static_cast<double>(saved.bytes) / 1e6, save, copy, load));
    save_ratios.push_back(copy / save);
    load_ratios.push_back(copy / load);
  }
  Report("speed of saving, over that of a copy with fsync", Median(save_ratios));
  Report("speed of loading, over that of the same copy", Median(load_ratios));
}

void MeasureRows(const std::string& folder) {
  const double before = ResidentBytes();
  Scope scope;
  Table& table = AddTable(scope, {});
  const double pause = See(table, 0, kKeys);
  const auto payload = static_cast<double>(table.layout().floats() * sizeof(float));
  Report("bytes a key beyond weights and state, at 10M keys",
         (ResidentBytes() - before) / kKeys - payload);
  Report("longest batch while growing to 10M keys, ms", 1000 * pause);
  MeasureSaves(scope, folder);
}

void MeasureWaiting() {
  const double before = ResidentBytes();
  Scope scope;
  See(AddTable(scope, {.admission = {.count_filter = 2}}), 0, kKeys);
  Report("bytes a waiting key, at 10M keys", (ResidentBytes() - before) / kKeys);
}

void MeasureDays() {
  constexpr int64_t kDailyKeys = 1'000'000;
  Scope scope;
  Table& table = AddTable(scope, {.shrink_days = 3});
  double after_ten = 0;
  for (int day = 0; day < 30; ++day) {
    See(table, day * kDailyKeys, kDailyKeys);
    EndDay(table);
    table.MarkSaved();
    if (day == 9) after_ten = ResidentBytes();
  }
  Report("memory after 30 days of 1M fresh keys, over that after 10", ResidentBytes() / after_ten);
}

void MeasureGrowth(int64_t most_keys) {
  constexpr int kSteps = 200;
  TableTraining training({.width = kWidth, .bags = 1024, .ids_per_bag = 26});
  const double before = ResidentBytes();
  std::puts("| keys | ms a step | resident bytes a key |\n|---|---|---|");
  for (int64_t mark = 1'000'000; training.table().rows() < most_keys; mark *= 10) {
    training.GrowTo(std::min(mark, most_keys));
    std::vector<double> seconds(kSteps);
    for (double& step : seconds) step = training.TimeUniformStep();
    const auto keys = static_cast<double>(training.table().rows());
    std::printf("| %.0f | %.3f | %.1f |\n", keys, 1000 * Median(seconds),
                (ResidentBytes() - before) / keys);
    static_cast<void>(std::fflush(stdout));
  }
}

int MeasureTables(const Operands& operands) {
  Require(FLAGS_grow_to >= 0 && operands.size() == 1, kUsage);
  if (FLAGS_grow_to > 0) {
    MeasureGrowth(FLAGS_grow_to);
    return 0;
  }
  const std::string folder = operands[0] + "/saves";
  Require(std::filesystem::create_directory(folder), folder, " exists already");
  std::puts("| what | measured |\n|---|---|");
  MeasureWaiting();
  MeasureDays();
  MeasureRows(folder);
  std::filesystem::remove(folder);
  return 0;
}

}  // namespace
}  // namespace hedgerow::benchmark

int main(int argc, char** argv) {
  namespace benchmark = hedgerow::benchmark;
  return benchmark::RunBenchmark(argc, argv, benchmark::kUsage, &benchmark::MeasureTables);
}

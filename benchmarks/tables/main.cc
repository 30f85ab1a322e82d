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

constexpr std::string_view kUsage = R"(Usage: table_benchmark NEW_FOLDER | --grow_to=KEYS
Measures a table's memory, its pauses and its saves, on the disk of NEW_FOLDER, and prints them
beside their targets. Exit status: 0 if every target is met, 1 if one is missed, 2 if it failed.
  --grow_to=KEYS  instead, times a training step and counts the bytes a key at 1 million keys, at
                  each tenfold of that, and at KEYS)";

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

class Report {
 public:
  Report() { std::puts("| what | measured | target | verdict |\n|---|---|---|---|"); }

  void AtMost(const char* what, double value, double target) {
    Add(what, value, "at most", target, value <= target);
  }
  void AtLeast(const char* what, double value, double target) {
    Add(what, value, "at least", target, value >= target);
  }
  bool met() const { return met_; }

 private:
  void Add(const char* what, double value, const char* bound, double target, bool met) {
    std::printf("| %s | %.2f | %s %g | %s |\n", what, value, bound, target, met ? "met" : "MISSED");
    met_ = met_ && met;
  }

  bool met_ = true;
};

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

void MeasureSaves(Scope& scope, const std::string& folder, Report& report) {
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
  report.AtLeast("speed of saving, over that of a copy with fsync", Median(save_ratios), 0.5);
  report.AtLeast("speed of loading, over that of the same copy", Median(load_ratios), 0.5);
}

void MeasureRows(const std::string& folder, Report& report) {
  const double before = ResidentBytes();
  Scope scope;
  Table& table = AddTable(scope, {});
  const double pause = See(table, 0, kKeys);
  const auto payload = static_cast<double>(table.layout().floats() * sizeof(float));
  report.AtMost("bytes a key beyond weights and state, at 10M keys",
                (ResidentBytes() - before) / kKeys - payload, 40);
  report.AtMost("longest batch while growing to 10M keys, ms", 1000 * pause, 50);
  MeasureSaves(scope, folder, report);
}

void MeasureWaiting(Report& report) {
  const double before = ResidentBytes();
  Scope scope;
  See(AddTable(scope, {.admission = {.count_filter = 2}}), 0, kKeys);
  report.AtMost("bytes a waiting key, at 10M keys", (ResidentBytes() - before) / kKeys, 24);
}

void MeasureDays(Report& report) {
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
  report.AtMost("memory after 30 days of 1M fresh keys, over that after 10",
                ResidentBytes() / after_ten, 1.02);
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
  if (FLAGS_grow_to > 0 && operands.empty()) {
    MeasureGrowth(FLAGS_grow_to);
    return 0;
  }
  Require(FLAGS_grow_to == 0 && operands.size() == 1,
          "it needs either a folder or a number of keys above 0\n", kUsage);
  const std::string& folder = operands[0];
  Require(std::filesystem::create_directory(folder), folder, " exists already");
  Report report;
  MeasureWaiting(report);
  MeasureDays(report);
  MeasureRows(folder, report);
  std::filesystem::remove(folder);
  return report.met() ? 0 : 1;
}

}  // namespace
}  // namespace hedgerow::benchmark

int main(int argc, char** argv) {
  namespace benchmark = hedgerow::benchmark;
  return benchmark::RunBenchmark(argc, argv, benchmark::kUsage, &benchmark::MeasureTables);
}

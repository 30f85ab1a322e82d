// The table and deduplication. An item is a key.
#include <numeric>

#include "benchmarks/micro/cases.h"
#include "framework/registry/initializer.h"
#include "framework/table/table.h"
#include "framework/variable/selected_rows.h"

namespace hedgerow::benchmark {
namespace {

constexpr int64_t kTableWidth = 8;

void FillTable(Table& table, int64_t keys) {
  constexpr int64_t kNewKeys = 8192;
  const std::unique_ptr<Initializer> uniform = Initializers().Create({"uniform_random"});
  std::vector<uint64_t> batch;
  RowLocations found;
  for (int64_t first = 0; first < keys; first += kNewKeys) {
    batch.resize(std::min(kNewKeys, keys - first));
    std::iota(batch.begin(), batch.end(), first);
    table.FindOrInsert(batch, nullptr, {uniform.get(), math::RandomStream(1)}, found, nullptr);
  }
}

// A table's whole life, with its growth and its release.
void TableInsert(State& state) {
  Repeat(state, state.range(0), [&] {
    Table table(kTableWidth, {}, nullptr);
    FillTable(table, state.range(0));
  });
}
HEDGEROW_BENCHMARK(TableInsert)->ArgName("keys")->Arg(100'000)->Arg(4'000'000);

void TableFind(State& state) {
  const int64_t keys = state.range(0);
  Table table(kTableWidth, {}, nullptr);
  FillTable(table, keys);
  // The batches take turns, and are enough to reach most of the table.
  std::vector<std::vector<uint64_t>> batches(keys / kBatchIds + 1);
  for (size_t i = 0; i < batches.size(); ++i) batches[i] = RandomIds(keys, i);
  std::vector<float> weights(kBatchIds * kTableWidth);
  RowLocations found;
  size_t turn = 0;
  Repeat(state, kBatchIds,
         [&] { table.Find(batches[turn++ % batches.size()], found, weights.data()); });
}
HEDGEROW_BENCHMARK(TableFind)->ArgName("keys")->Arg(100'000)->Arg(4'000'000);

void Deduplicate(State& state) {
  // Several, so that the processor cannot learn the branches of one.
  std::vector<std::vector<uint64_t>> batches(16);
  for (size_t i = 0; i < batches.size(); ++i) batches[i] = RandomIds(state.range(0), i);
  KeyGroups groups;
  size_t turn = 0;
  Repeat(state, kBatchIds, [&] { groups.Build(batches[turn++ % batches.size()], std::nullopt); });
}
HEDGEROW_BENCHMARK(Deduplicate)->ArgName("keys")->Arg(8000)->Arg(10'000'000);

}  // namespace
}  // namespace hedgerow::benchmark

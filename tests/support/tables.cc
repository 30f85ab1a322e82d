#include "tests/support/tables.h"

#include "framework/registry/initializer.h"
#include "framework/table/shard.h"
#include "tests/support/bits.h"

namespace hedgerow::testing {
namespace {

class UniformInitializer final : public Initializer {
 public:
  void Fill(math::RandomStream random, const Shape& shape, float* out) const override {
    for (int64_t i = 0; i < shape.elements(); ++i) out[i] = random.Uniform(i, -1, 1);
  }
};

}  // namespace

std::unique_ptr<Table> MakeTable(int64_t width, int64_t shards, uint32_t count_filter,
                                 const std::vector<StateSpec>& states) {
  auto table = std::make_unique<Table>(width, TableOptions{shards, {count_filter}}, nullptr);
  for (const StateSpec& spec : states) table->AddState(spec);
  return table;
}

RowSource UniformRows(uint64_t seed) {
  static const UniformInitializer initializer;
  return {&initializer, math::RandomStream(seed)};
}

std::vector<uint64_t> RandomKeys(int64_t count, uint64_t seed) {
  const math::RandomStream random(seed);
  std::vector<uint64_t> keys(count);
  for (int64_t i = 0; i < count; ++i) keys[i] = random.Bits(i);
  return keys;
}

RowLocations See(Table& table, const std::vector<uint64_t>& keys) {
  RowLocations found;
  table.FindOrInsert(keys, nullptr, UniformRows(), found, nullptr);
  return found;
}

std::map<uint64_t, KeyContents> ContentsOf(const Table& table) {
  const auto floats = static_cast<size_t>(table.layout().floats());
  std::map<uint64_t, KeyContents> contents;
  for (int64_t i = 0; i < table.shard_count(); ++i) {
    for (const auto& [key, slot] : table.shard(i).SortedEntries()) {
      contents[key] = {slot.stats().count, Bits({slot.row(), slot.row() == nullptr ? 0 : floats})};
    }
  }
  return contents;
}

}  // namespace hedgerow::testing

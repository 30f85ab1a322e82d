#include <gmock/gmock.h>

#include <optional>

#include "framework/table/ageing.h"
#include "framework/table/shard.h"
#include "kernels/cpu/parallel.h"
#include "tests/framework/checkpoint/sample_chain.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

constexpr uint32_t kCountFilter = 2;
constexpr uint64_t kChainKeys = 60;

// What a table with a count filter must hold, in the plainest terms.
struct Store {
  struct Entry {
    uint32_t count = 0;
    uint32_t day = 0;
    std::optional<float> weight = std::nullopt;

    bool operator==(const Entry&) const = default;
  };

  std::map<uint64_t, Entry> entries = {};
  uint32_t day = 0;
  bool day_ended = false;

  void BeginDay() { day += std::exchange(day_ended, false) ? 1 : 0; }
  bool operator==(const Store&) const = default;
};

Store StoreOf(const Table& table) {
  Store store{.day = table.clock().day, .day_ended = table.clock().day_ended};
  for (int64_t i = 0; i < table.shard_count(); ++i) {
    for (const auto& [key, slot] : table.shard(i).SortedEntries()) {
      store.entries[key] = {slot.stats().count, slot.stats().day()};
      if (slot.row() != nullptr) store.entries[key].weight = *slot.row();
    }
  }
  return store;
}

// Does the same to a table and its folder as to a Store.
class CheckpointChainProperty : public ::testing::TestWithParam<uint64_t> {
 protected:
  CheckpointChainProperty() { Start(); }

  uint64_t Draw(uint64_t bound) { return random_.Bits(draws_++) % bound; }
  Table& table() { return scope_.Get("t").table(); }

  void Start() {
    scope_ = Scope();
    scope_.Add("t", Variable(MakeTable(1, 3, kCountFilter, {kSteps})));
    writer_.emplace(files_, "model", SaveOptions{.keep = 3, .deltas = 7});
  }

  void Reload() {
    Start();
    const SavedModel saved(files_, "model");
    saved.LoadInto(scope_, SavedModel::Parts::kAll);
    writer_->ContinueFrom(saved.manifest().id());
    store_ = saved_.at(saved.run().step);
  }

  void SeeAndUpdate(uint64_t key) {
    const auto weight = static_cast<float>(draws_);
    table().Apply(See(table(), {key}), [&](int64_t /*first*/, std::span<float* const> rows) {
      if (rows[0] != nullptr) *rows[0] = weight;
    });
    store_.BeginDay();
    Store::Entry& entry = store_.entries[key];
    entry.day = store_.day;
    if (++entry.count >= kCountFilter) entry.weight = weight;
  }

  void ChangeSomething() {
    const uint64_t choice = Draw(40);
    const uint64_t key = Draw(kChainKeys);
    if (choice < 32) {
      SeeAndUpdate(key);
    } else if (choice < 38) {
      table().Erase({&key, 1});
      store_.entries.erase(key);
    } else if (choice == 38) {
      EndDay(table());
      store_.BeginDay();
      store_.day_ended = true;
    } else {
      Shrink(table(), 2);
      std::erase_if(store_.entries, [&](const auto& e) { return store_.day - e.second.day >= 2; });
    }
  }

  void Save() {
    deltas_ += writer_->Save({}, {.step = saved_.size()}, scope_).delta ? 1 : 0;
    saved_.push_back(store_);
    ASSERT_TRUE(ImageOf(files_, "model") == ImageOf(scope_));
    Variable loaded(MakeTable(1, 1 + static_cast<int64_t>(Draw(6))));
    SavedModel(files_, "model").LoadVariable("t", loaded, false);
    ASSERT_TRUE(StoreOf(loaded.table()) == store_);
  }

  void Restart() {
    writer_.reset();
    const uint64_t choice = Draw(3);
    const std::vector<GenerationInfo> kept = VerifyModel(files_, "model");
    const GenerationInfo& target = choice == 0 ? kept[Draw(kept.size())] : kept.back();
    if (choice == 0) RollBackModel(files_, "model", target.number);
    if (choice == 1) MergeModel(files_, "model", "model", {.keep = 2});
    Reload();
    ASSERT_TRUE(StoreOf(table()) == saved_.at(target.step));
  }

  void Live(int saves, bool restarts) {
    for (int i = 0; i < saves && !HasFailure(); ++i) {
      SCOPED_TRACE(saved_.size());
      for (uint64_t changes = Draw(25); changes > 0; --changes) ChangeSomething();
      Save();
      if (restarts && Draw(4) == 0) Restart();
    }
  }

  const math::RandomStream random_{GetParam()};
  uint64_t draws_ = 0;
  MemoryFileSystem files_;
  std::optional<ModelWriter> writer_;
  Scope scope_;
  Store store_;
  // By step.
  std::vector<Store> saved_;
  int deltas_ = 0;
};

INSTANTIATE_TEST_SUITE_P(Seeds, CheckpointChainProperty, ::testing::Values(1, 2, 3));

TEST_P(CheckpointChainProperty, BaseAndDeltasEqualAFullSaveAndAPlainMap) {
  cpu::RunWithThreads(1, [&] {
    Live(120, true);
    // Enough saves of one table for the numbers of its intervals to start again.
    Live(KeyStats::kLastInterval + 20, false);
  });
  EXPECT_GT(deltas_, 300);
}

}  // namespace
}  // namespace hedgerow::testing

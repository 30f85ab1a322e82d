#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <ranges>
#include <set>

#include "framework/registry/initializer.h"
#include "framework/table/ageing.h"
#include "framework/table/budget.h"
#include "framework/table/shard.h"
#include "kernels/cpu/parallel.h"
#include "tests/support/tables.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

std::vector<uint64_t> Range(uint64_t first, size_t count, uint64_t stride = 1) {
  std::vector<uint64_t> keys(count);
  for (size_t i = 0; i < count; ++i) keys[i] = first + i * stride;
  return keys;
}

std::vector<uint64_t> KeysOf(const Table& table) {
  std::vector<uint64_t> keys;
  for (const auto& entry : ContentsOf(table)) keys.push_back(entry.first);
  return keys;
}

void AddOne(Table& table, const std::vector<uint64_t>& keys) {
  table.Apply(See(table, keys), [&](int64_t /*first*/, std::span<float* const> rows) {
    for (float* row : rows) {
      for (int64_t i = 0; i < table.layout().floats(); ++i) row[i] += 1;
    }
  });
}

TEST(TableErase, AReusedRowIsAsInAFreshTable) {
  const auto used = MakeTable(2, 1, 1, {{"state"}});
  for (int i = 0; i < 100; ++i) AddOne(*used, {1});
  const float* old_row = See(*used, {1}).rows[0];
  EXPECT_EQ(used->Erase(Range(1, 1)).rows, 1);
  EXPECT_EQ(See(*used, {2}).rows[0], old_row);
  const auto fresh = MakeTable(2, 1, 1, {{"state"}});
  See(*fresh, {2});
  EXPECT_EQ(ContentsOf(*used), ContentsOf(*fresh));
}

TEST(TableErase, KeepsTheOtherKeys) {
  const auto table = MakeTable(1, 1);
  AddOne(*table, Range(1, 1000));
  const auto before = ContentsOf(*table);
  EXPECT_EQ(table->Erase(Range(1, 600, 2)).rows, 500);
  See(*table, Range(2, 500, 2));
  EXPECT_EQ(table->rows(), 500);
  for (const auto& [key, contents] : ContentsOf(*table))
    EXPECT_EQ(contents.bits, before.at(key).bits);
}

TEST(TableErase, MakesEarlierLocationsStale) {
  const auto table = MakeTable(1, 4);
  const RowLocations locations = See(*table, {1});
  table->Erase(Range(1, 1));
  EXPECT_FALSE(table->IsCurrent(locations));
}

TEST(TableErase, AgreesWithAMapWhileTheIndexIsCrowded) {
  // About 800 keys fill the smallest index to its limit, so probes run on and wrap around.
  const auto table = MakeTable(1, 1, 2);
  std::map<uint64_t, uint32_t> counts;
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    std::set<uint64_t> chosen;
    while (chosen.size() < 40) chosen.insert(random() % 1150);
    const std::vector<uint64_t> keys(chosen.begin(), chosen.end());
    if (round % 3 == 2) {
      table->Erase(keys);
      for (const uint64_t key : keys) counts.erase(key);
    } else {
      See(*table, keys);
      for (const uint64_t key : keys) ++counts[key];
    }
    ASSERT_EQ(table->rows() + table->waiting(), counts.size());
    for (const auto& [key, count] : counts)
      ASSERT_EQ(table->shard(0).Find(key).stats().count, count) << key;
  }
}

TEST(TableAgeing, AKeyTrainedTodaySurvivesOneDay) {
  const auto table = MakeTable(1, 4, 2);
  See(*table, {1, 2, 3});
  See(*table, {1, 3});
  EndDay(*table);
  EXPECT_EQ(Shrink(*table, 1).rows, 0) << "the next day has not begun";
  See(*table, {3, 4});
  EXPECT_EQ(Shrink(*table, 2).rows, 0);
  const Removal removal = Shrink(*table, 1);
  EXPECT_EQ(removal.rows, 1);
  EXPECT_EQ(removal.waiting, 1);
  EXPECT_THAT(KeysOf(*table), ElementsAre(3, 4));
  See(*table, {1});
  EXPECT_EQ(ContentsOf(*table).at(1), KeyContents{1}) << "a key that returns starts afresh";
}

TEST(TableAgeing, ReadingDoesNotKeepAKeyAlive) {
  Table table(1, {.shrink_days = 2}, nullptr);
  See(table, {1});
  EndDay(table);
  EndDay(table);
  RowLocations found;
  table.Find(Range(1, 1), found, nullptr);
  EXPECT_EQ(table.rows(), 1);
  EXPECT_EQ(EndDay(table).rows, 1);
}

TEST(TableAgeing, MemoryLevelsOff) {
  constexpr size_t kDailyKeys = 20000;
  Table table(8, {.shards = 4, .shrink_days = 1}, nullptr);
  int64_t early_bytes = 0;
  for (uint64_t day = 0; day < 20; ++day) {
    See(table, Range(day * kDailyKeys, kDailyKeys));
    EndDay(table);
    if (day == 3) early_bytes = table.bytes();
  }
  EXPECT_EQ(table.rows(), kDailyKeys);
  EXPECT_LE(table.bytes(), early_bytes + early_bytes / 20);
  EXPECT_TRUE(table.shard(0).erased().empty()) << "keys that no save holds need no record";
}

TEST(TableBudget, EvictsByAgeOrByCount) {
  for (const auto& [order, survivors] :
       {std::pair(EvictBy::kAge, std::vector<uint64_t>{2, 3}), {EvictBy::kCount, {1, 2}}}) {
    Table table(1, {.max_keys = 2, .evict_by = order}, nullptr);
    for (int i = 0; i < 3; ++i) See(table, {1, 2});
    EXPECT_EQ(EnforceBudget(table).rows, 0);
    EndDay(table);
    See(table, {2, 3});
    EXPECT_EQ(EnforceBudget(table).rows, 1);
    EXPECT_EQ(KeysOf(table), survivors);
  }
}

TEST(TableBudget, BytesCoverWaitingKeysAndParts) {
  Table table(4, {.admission = {.count_filter = 2}, .max_bytes = 20000}, nullptr);
  Table part(16, {}, nullptr);
  table.AddPart(part);
  See(table, Range(0, 5000));
  See(table, Range(0, 300));
  See(part, Range(0, 300));
  EXPECT_EQ(EnforceBudget(table).waiting, 4700);
  EXPECT_THAT(BudgetedBytes(table), ::testing::AllOf(::testing::Le(19000), ::testing::Gt(18800)));
  EXPECT_EQ(KeysOf(part), KeysOf(table));
}

TEST(TableBudgetOnThreads, TheChoiceDependsOnlyOnTheContents) {
  std::vector<std::vector<uint64_t>> survivors;
  for (const auto& [threads, shards] : {std::pair(1, 1), {2, 64}, {7, 5}}) {
    Table table(1, {.shards = shards, .max_keys = 4000}, nullptr);
    cpu::RunWithThreads(threads, [&] {
      See(table, Range(0, 10000));
      See(table, Range(0, 1000));
      EXPECT_EQ(EnforceBudget(table).rows, 6200);
    });
    survivors.push_back(KeysOf(table));
    EXPECT_EQ(survivors.back(), survivors.front());
    EXPECT_EQ(survivors.back()[999], 999) << "those seen twice stay";
  }
}

// Sees `keys`, and for a few values of `event` also changes the table in another way.
void SeeAndChange(Table& table, const std::vector<uint64_t>& keys, uint64_t event) {
  See(table, keys);
  if (event == 0) EndDay(table);
  if (event == 1) table.Erase(std::span(keys).first(20));
  if (event == 2) *table.Put(keys[0], 0, 0) = 0;
}

TEST(TableBudget, ShortlistsEvictWhatAScanWould) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 12; ++round) {
    const TableOptions options{.shards = 1 + round % 4,
                               .admission = {.count_filter = round % 2 == 0 ? 0U : 2U},
                               .max_keys = round % 3 != 0 ? 600 : 0,
                               .max_bytes = round % 3 != 1 ? 30'000 : 0,
                               .evict_by = round < 6 ? EvictBy::kAge : EvictBy::kCount};
    Table listing(1, options, nullptr);
    Table scanning(1, options, nullptr);
    for (int step = 0; step < 100; ++step) {
      std::set<uint64_t> drawn;
      for (int i = 0; i < 150; ++i) drawn.insert(random() % (1 + random() % 4000));
      const std::vector<uint64_t> keys(drawn.begin(), drawn.end());
      const uint64_t event = random() % 30;
      SeeAndChange(listing, keys, event);
      SeeAndChange(scanning, keys, event);
      for (int64_t i = 0; i < scanning.shard_count(); ++i) scanning.shard(i).shortlist().reset();
      ASSERT_EQ(EnforceBudget(listing).waiting, EnforceBudget(scanning).waiting);
      ASSERT_EQ(KeysOf(listing), KeysOf(scanning)) << "round " << round << ", step " << step;
    }
    EXPECT_GT(listing.erased().rows + listing.erased().waiting, 1000);
  }
}

TEST(TableBudget, EvictsTheFirstOfASortedList) {
  constexpr int64_t kBudget = 4000;
  Table table(1, {.shards = 5, .max_keys = kBudget, .evict_by = EvictBy::kCount}, nullptr);
  std::mt19937_64 random(1);
  std::map<uint64_t, uint32_t> counts;
  for (int step = 0; step < 16; ++step) {
    std::set<uint64_t> drawn;
    for (int i = 0; i < (step % 8 == 0 ? 6000 : 400); ++i) drawn.insert(random() % 9000);
    See(table, {drawn.begin(), drawn.end()});
    for (const uint64_t key : drawn) ++counts[key];
    EnforceBudget(table);
    std::vector<std::tuple<uint32_t, uint64_t, uint64_t>> order;
    order.reserve(counts.size());
    for (const auto& [key, count] : counts) order.emplace_back(count, math::Mix(key), key);
    std::ranges::sort(order);
    order.resize(order.size() > kBudget ? order.size() - kBudget * 19 / 20 : 0);
    for (const auto& [count, hash, key] : order) counts.erase(key);
    ASSERT_TRUE(std::ranges::equal(KeysOf(table), counts | std::views::keys)) << "step " << step;
  }
}

TEST(TableBudget, FindsTheLeastValuableEvenInOneShard) {
  Table table(1, {.shards = 8, .max_keys = 2000, .evict_by = EvictBy::kCount}, nullptr);
  std::vector<uint64_t> keys = Range(0, 4000);
  See(table, keys);
  std::erase_if(keys, [](uint64_t key) { return math::ShardOf(key, 8) < 5; });
  See(table, keys);
  EnforceBudget(table);
  EXPECT_EQ(table.rows(), 1900);
  EXPECT_TRUE(std::ranges::includes(KeysOf(table), keys));
}

}  // namespace
}  // namespace hedgerow::testing

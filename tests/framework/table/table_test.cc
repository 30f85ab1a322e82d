#include "framework/table/table.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "framework/registry/initializer.h"
#include "framework/table/shard.h"
#include "kernels/cpu/parallel.h"
#include "tests/support/bits.h"
#include "tests/support/expect.h"
#include "tests/support/tables.h"

namespace hedgerow::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using Extent = StateSpec::Extent;

// The plain model of a table whose rows have one more float of state, which starts at 7.
class ReferenceTable {
 public:
  ReferenceTable(int64_t width, uint32_t count_filter) : width_(width), filter_(count_filter) {}

  void See(uint64_t key, uint32_t times) {
    counts_[key] += times;
    if (counts_[key] < filter_ || rows_.contains(key)) return;
    std::vector<float>& row = rows_[key] = std::vector<float>(width_ + 1, 7);
    const RowSource source = UniformRows();
    source.initializer->Fill(source.random.Fork(key), {width_}, row.data());
  }

  void AddToRow(uint64_t key, float amount) {
    if (!rows_.contains(key)) return;
    for (float& value : rows_[key]) value += amount;
  }

  std::vector<float> Weights(const std::vector<uint64_t>& keys) const {
    std::vector<float> weights(keys.size() * width_);
    for (size_t i = 0; i < keys.size(); ++i) {
      const auto row = rows_.find(keys[i]);
      if (row != rows_.end()) std::copy_n(row->second.begin(), width_, &weights[i * width_]);
    }
    return weights;
  }

  std::map<uint64_t, KeyContents> Contents() const {
    std::map<uint64_t, KeyContents> contents;
    for (const auto& [key, count] : counts_) contents[key].count = count;
    for (const auto& [key, row] : rows_) contents[key].bits = Bits(row);
    return contents;
  }

  int64_t rows() const { return std::ssize(rows_); }
  int64_t waiting() const { return std::ssize(counts_) - rows(); }

 private:
  int64_t width_;
  uint32_t filter_;
  std::map<uint64_t, uint32_t> counts_;
  std::map<uint64_t, std::vector<float>> rows_;
};

void TrainBoth(const std::vector<uint64_t>& keys, math::RandomStream random, Table& table,
               ReferenceTable& reference) {
  std::vector<int32_t> offsets = {0};
  for (const uint64_t key : keys) {
    const auto times = static_cast<int32_t>(1 + random.Bits(key) % 2);
    offsets.push_back(offsets.back() + times);
    reference.See(key, times);
  }
  RowLocations found;
  std::vector<float> weights(keys.size() * table.width(), -9);
  table.FindOrInsert(keys, offsets.data(), UniformRows(), found, weights.data());
  ASSERT_TRUE(weights == reference.Weights(keys));

  table.Apply(found, [&](int64_t first, std::span<float* const> rows) {
    for (size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] == nullptr) continue;
      for (int64_t j = 0; j <= table.width(); ++j) rows[i][j] += static_cast<float>(first + i);
    }
  });
  for (size_t i = 0; i < keys.size(); ++i) reference.AddToRow(keys[i], static_cast<float>(i));
}

void CompareWithReference(int64_t width, int64_t shards, uint32_t count_filter) {
  const auto table = MakeTable(width, shards, count_filter, {{"state", Extent::kPerRow, 7}});
  ReferenceTable reference(width, count_filter);
  for (uint64_t round = 0; round < 10; ++round) {
    const math::RandomStream random = math::RandomStream(width).Fork(round);
    std::vector<uint64_t> keys = RandomKeys(round % 3 == 0 ? 3000 : 37, random.Bits(0));
    for (uint64_t& key : keys) key = key % 6000 - 3000;  // both ends of the range

    RowLocations found;
    std::vector<float> weights(keys.size() * width, -9);
    table->Find(keys, found, weights.data());
    ASSERT_TRUE(weights == reference.Weights(keys));

    const std::set<uint64_t> distinct(keys.begin(), keys.end());
    TrainBoth({distinct.begin(), distinct.end()}, random, *table, reference);
    ASSERT_EQ(table->rows(), reference.rows());
    ASSERT_EQ(table->waiting(), reference.waiting());
  }
  EXPECT_TRUE(ContentsOf(*table) == reference.Contents());
}

TEST(TableThreads, BehavesLikeAMap) {
  cpu::RunWithThreads(1, [] { CompareWithReference(1, 64, 1); });
  cpu::RunWithThreads(2, [] { CompareWithReference(5, 1, 3); });
  cpu::RunWithThreads(3, [] { CompareWithReference(8, 7, 2); });
  cpu::RunWithThreads(7, [] { CompareWithReference(19, 64, 4); });
}

TEST(Table, KeepsExtremeKeysApart) {
  const std::vector<uint64_t> keys = {
      0, 1, 9007199254740992, 9007199254740993, INT64_MAX, uint64_t{1} << 63, UINT64_MAX};
  const auto table = MakeTable(1, 1);
  RowLocations found;
  // The empty entries of the index hold the key 0.
  See(*table, {5});
  table->Find(keys, found, nullptr);
  EXPECT_THAT(found.rows, Each(nullptr));
  const std::vector<float*> rows = See(*table, keys).rows;
  EXPECT_EQ(std::set(rows.begin(), rows.end()).size(), keys.size());
  table->Find(keys, found, nullptr);
  EXPECT_EQ(found.rows, rows);
}

TEST(Table, TheCountFilterCountsEveryOccurrenceAndOnlyInTraining) {
  const auto table = MakeTable(1, 4, 3);
  const std::vector<uint64_t> keys = {10, 20};
  const std::vector<int32_t> twice_and_thrice = {0, 2, 5};
  RowLocations found;
  table->FindOrInsert(keys, twice_and_thrice.data(), UniformRows(), found, nullptr);
  EXPECT_THAT(found.rows, ElementsAre(nullptr, ::testing::NotNull()));
  table->Find(keys, found, nullptr);
  EXPECT_EQ(table->waiting(), 1);
  EXPECT_EQ(StatsOf(See(*table, {10}).rows[0]).count, 3);
  EXPECT_EQ(table->waiting(), 0);
  EXPECT_EQ(table->rows(), 2);
}

TEST(Table, CountsStopAtTheirMaximum) {
  const auto table = MakeTable(1, 1, UINT32_MAX);
  const std::vector<uint64_t> key = {1};
  const std::vector<int32_t> offsets = {0, INT32_MAX};
  RowLocations found;
  for (int i = 0; i < 4; ++i) {
    table->FindOrInsert(key, offsets.data(), UniformRows(), found, nullptr);
    EXPECT_EQ(table->rows(), i < 2 ? 0 : 1);
  }
  EXPECT_EQ(ContentsOf(*table).at(1).count, UINT32_MAX);
}

TEST(TableThreads, ANewRowDependsOnlyOnTheSeedAndTheKey) {
  std::vector<uint64_t> keys = RandomKeys(5000, 1);
  const auto fill = [&](int threads, int64_t shards, uint64_t seed) {
    const auto table = MakeTable(4, shards);
    std::ranges::sort(keys, {}, [&](uint64_t key) { return math::Mix(key + threads); });
    RowLocations found;
    cpu::RunWithThreads(
        threads, [&] { table->FindOrInsert(keys, nullptr, UniformRows(seed), found, nullptr); });
    return ContentsOf(*table);
  };
  const auto expected = fill(1, 1, 1);
  EXPECT_TRUE(fill(2, 64, 1) == expected);
  EXPECT_TRUE(fill(7, 5, 1) == expected);
  EXPECT_FALSE(fill(1, 1, 2) == expected);
  EXPECT_NE(expected.at(keys[0]), expected.at(keys[1]));
}

TEST(Table, SpreadsRegularKeysEvenlyOverShards) {
  std::vector<uint64_t> keys(100000);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = 64 * i;
  const auto table = MakeTable(1, 8);
  See(*table, keys);
  for (int64_t i = 0; i < 8; ++i) {
    EXPECT_NEAR(static_cast<double>(table->shard(i).rows()), 12500, 625);
  }
}

TEST(Table, RowsStayInPlaceAndMemoryFollowsTheKeysAsItGrows) {
  constexpr int64_t kKeys = 300000;
  const auto table = MakeTable(1, 8);
  EXPECT_EQ(table->bytes(), 0);
  const std::vector<uint64_t> first = RandomKeys(1000, 0);
  const RowLocations before = See(*table, first);
  for (int64_t batch = 1; batch < kKeys / 1000; ++batch) See(*table, RandomKeys(1000, batch));
  RowLocations after;
  table->Find(first, after, nullptr);
  EXPECT_EQ(after.rows, before.rows);
  EXPECT_EQ(table->rows(), kKeys);
  EXPECT_LT(table->bytes(), kKeys * (4 + 40));
}

TEST(Table, LocationsAreCurrentUntilKeysMayHaveBeenAdded) {
  const auto table = MakeTable(1, 1);
  const auto other = MakeTable(1, 1);
  const RowLocations found = See(*table, {1});
  See(*other, {1});
  EXPECT_TRUE(table->IsCurrent(found));
  EXPECT_FALSE(other->IsCurrent(found));
  EXPECT_THAT(See(*table, {}).rows, ::testing::IsEmpty());
  See(*table, {2});
  EXPECT_FALSE(table->IsCurrent(found));
}

TEST(Table, StateLiesBesideTheWeightsAndIsDeclaredBeforeAnyRow) {
  const StateSpec moment{"moment", Extent::kPerElement, 3};
  const auto table = MakeTable(2, 1, 1, {moment, {"steps", Extent::kPerRow, 4}, moment});
  EXPECT_EQ(table->layout().floats(), 5);
  EXPECT_EQ(table->layout().OffsetOf("steps"), 4);
  EXPECT_THAT([&] { table->layout().OffsetOf("mask"); }, Refuses("'mask'"));
  EXPECT_THAT([&] { table->AddState({"moment", Extent::kPerRow}); }, Refuses("different extents"));
  EXPECT_THAT([&] { table->AddState({"power", Extent::kSingle}); }, Refuses("'power'"));

  EXPECT_THAT(std::span(See(*table, {1}).rows[0] + 2, 3), ElementsAre(3, 3, 4));
  EXPECT_NO_THROW(table->AddState(moment));
  EXPECT_THROW(table->AddState({"late"}), Error);
}

}  // namespace
}  // namespace hedgerow::testing

#include "framework/table/key_index.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "framework/table/shard.h"
#include "tests/support/tables.h"

namespace hedgerow::testing {
namespace {

// Keys that all start their probe in the last bucket of a small index.
std::vector<uint64_t> CollidingKeys(size_t count) {
  std::vector<uint64_t> keys;
  for (uint64_t key = 0; keys.size() < count; ++key) {
    if (math::Mix(key) >> 54 == 1023) keys.push_back(key);
  }
  return keys;
}

TEST(KeyIndex, KeepsEveryKeyThroughGrowth) {
  Arena arena;
  KeyIndex index(arena, 0, 1);
  const std::vector<uint64_t> keys = RandomKeys(100000, 1);
  for (size_t i = 0; i < keys.size(); ++i) {
    ASSERT_EQ(index.Find(keys[i]), 0);
    index.Insert(keys[i], i + 1);
    ASSERT_EQ(index.Find(keys[i / 2]), i / 2 + 1);
  }
  std::vector<uint64_t> visited(keys.size());
  index.ForEach([&](uint64_t key, uint64_t value) { visited.at(value - 1) += key; });
  EXPECT_TRUE(visited == keys);
  EXPECT_EQ(index.size(), 100000);
}

TEST(KeyIndex, ProbesOnPastFullBucketsAndAroundTheEnd) {
  Arena arena;
  KeyIndex index(arena, 0, 1);
  std::vector<uint64_t> keys = CollidingKeys(30);
  const uint64_t absent = keys.back();
  // Key 0 belongs in the first bucket, which the others have filled.
  keys.back() = 0;
  for (const uint64_t key : keys) index.Insert(key, 1);
  for (const uint64_t key : keys) *index.FindValue(key) = key + 2;
  for (const int64_t room : {0, 5000}) {
    index.Reserve(room);
    for (const uint64_t key : keys) EXPECT_EQ(index.Find(key), key + 2);
    EXPECT_EQ(index.Find(absent), 0);
    EXPECT_EQ(index.FindValue(absent), nullptr);
  }
}

TEST(KeyIndex, DoesNotGrowWithinWhatWasReserved) {
  for (const int64_t count : {1, 819, 820, 821, 20000}) {
    Arena arena;
    KeyIndex index(arena, 0, 1);
    index.Reserve(count);
    const int64_t reserved = arena.bytes();
    for (const uint64_t key : RandomKeys(count, 1)) index.Insert(key, 1);
    EXPECT_EQ(arena.bytes(), reserved) << count;
  }
}

TEST(Shard, ListsItsEntriesInOrderOfHash) {
  const auto table = MakeTable(1, 1);
  See(*table, CollidingKeys(30));
  See(*table, RandomKeys(700, 1));
  const std::vector<Shard::Entry> entries = table->shard(0).SortedEntries();
  EXPECT_EQ(entries.size(), 730);
  EXPECT_TRUE(std::ranges::is_sorted(
      entries, {}, [](const Shard::Entry& entry) { return math::Mix(entry.key); }));
}

TEST(Arena, GivesAlignedMemoryAndReusesBlocksAsZeros) {
  Arena arena;
  for (const size_t bytes : {1, 100, 3 << 20}) {
    std::byte* memory = arena.Allocate(bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(memory) % 64, 0);
    std::fill_n(memory, bytes, std::byte{1});
  }
  std::byte* block = arena.AllocateBlock();
  block[Arena::kBlockBytes - 1] = std::byte{1};
  arena.FreeBlock(block);
  EXPECT_EQ(arena.AllocateBlock(), block);
  EXPECT_EQ(block[Arena::kBlockBytes - 1], std::byte{0});
}

}  // namespace
}  // namespace hedgerow::testing

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "framework/table/arena.h"
#include "kernels/cpu/function_ref.h"
#include "kernels/math/hash.h"

namespace hedgerow {

// One shard's open-addressing map from any 64-bit key to a value that is not 0. A probe reads one
// cache line of four entries, and moves to the next only if that one is full. Buckets are in order
// of hash, so growing streams through memory. Lookups may run together; changes need it alone.
class KeyIndex {
 public:
  static constexpr size_t kBucketEntries = 4;

  // Entries fill from the front. A value of 0 marks an empty one.
  struct alignas(64) Bucket {
    std::array<uint64_t, kBucketEntries> keys;
    std::array<uint64_t, kBucketEntries> values;
  };

  // This is shard `shard` of `shards`, and sees only the keys that math::ShardOf sends there.
  KeyIndex(Arena& arena, uint64_t shard, uint64_t shards);

  int64_t size() const { return size_; }

  // Where the probe for a key starts. `hash` is math::Mix of the key.
  const Bucket* Home(uint64_t hash) const { return &BucketAt(HomeNumber(hash)); }

  // The key's value, or 0. `home` is the key's Home.
  uint64_t Find(uint64_t key, const Bucket* home) const {
    const uint64_t value = Match(*home, key);
    if (value != 0 || home->values.back() == 0) [[likely]] {
      return value;
    }
    const uint64_t* found = const_cast<KeyIndex*>(this)->FindValue(key);
    return found == nullptr ? 0 : *found;
  }

  // Null if the key is absent. The pointer lasts until the next insertion or erasure.
  uint64_t* FindValue(uint64_t key);
  // The key must be absent.
  void Insert(uint64_t key, uint64_t value);
  // The key must be present. Later entries move back, so that no marker is left to slow probes.
  void Erase(uint64_t key);
  void Reserve(int64_t keys);

  // In an order that depends on the history of insertions.
  void ForEach(FunctionRef<void(uint64_t key, uint64_t value)> visit) const;

 private:
  static constexpr uint64_t kBlockBuckets = Arena::kBlockBytes / sizeof(Bucket);

  // Without branches, as the position of a match cannot be predicted.
  static uint64_t Match(const Bucket& bucket, uint64_t key) {
    uint64_t value = 0;
    for (size_t i = 0; i < kBucketEntries; ++i) {
      value |= bucket.values[i] & -static_cast<uint64_t>(bucket.keys[i] == key);
    }
    return value;
  }

  // The high bits of hash x shards chose the shard; the low bits order the keys within it.
  uint64_t HomeNumber(uint64_t hash) const { return math::ScaleToRange(hash * shards_, buckets_); }
  Bucket& BucketAt(uint64_t n) const { return blocks_[n / kBlockBuckets][n % kBlockBuckets]; }
  uint64_t After(uint64_t n) const { return n + 1 == buckets_ ? 0 : n + 1; }
  static size_t Used(const Bucket& bucket);
  static void RemoveAt(Bucket& bucket, size_t position);
  void Place(uint64_t key, uint64_t value);
  void Rebuild(uint64_t blocks);

  Arena* arena_;
  uint64_t shards_;
  double phase_;
  std::vector<Bucket*> blocks_;
  uint64_t buckets_ = 1;
  int64_t size_ = 0;
  int64_t capacity_ = 0;
};

}  // namespace hedgerow

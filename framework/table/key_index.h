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
// of hash, so growing streams through memory. Lookups may run concurrently, but a change needs
// exclusive access.
class KeyIndex {
 public:
  static constexpr size_t kBucketEntries = 4;

  // Entries fill from the front. A value of 0 marks an empty one.
  struct alignas(64) Bucket {
    std::array<uint64_t, kBucketEntries> keys;
    std::array<uint64_t, kBucketEntries> values;

    bool full() const { return values.back() != 0; }
    // The key's value, or 0. Without branches, as the position of a match cannot be predicted.
    uint64_t Match(uint64_t key) const {
      uint64_t value = 0;
      // From the back, as the empty entries match the key 0.
#pragma GCC unroll 4
      for (size_t i = kBucketEntries; i-- > 0;) {
        uint64_t held = values[i];
        asm("" : "+r"(held));  // loaded in any case, so the choice becomes a conditional move
        value = __builtin_expect_with_probability(keys[i] == key, 1, 0.5) ? held : value;
      }
      return value;
    }
  };

  // This is shard `shard` of `shards`, and sees only the keys that math::ShardOf sends there.
  KeyIndex(Arena& arena, uint64_t shard, uint64_t shards);

  int64_t size() const { return size_; }

  // A probe starts at the Home of the key's math::Mix, and goes on until a bucket has a Match or is
  // not full. The high bits of hash x shards chose the shard; the low bits order the keys within
  // it.
  uint64_t Home(uint64_t hash) const { return math::ScaleToRange(hash * shards_, buckets_); }
  uint64_t After(uint64_t n, uint64_t steps = 1) const {
    return steps > 0 && n + steps >= buckets_ ? n + steps - buckets_ : n + steps;
  }
  Bucket& BucketAt(uint64_t n) const { return blocks_[n / kBlockBuckets][n % kBlockBuckets]; }

  // The key's value, or 0.
  uint64_t Find(uint64_t key) const;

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

  static size_t Used(const Bucket& bucket);
  static void RemoveAt(Bucket& bucket, size_t position);
  void Move(const Bucket* block, uint8_t* used);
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

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "framework/table/arena.h"
#include "kernels/cpu/processor.h"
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
  // Prefetches what inserting or erasing the key will need. Its first bucket is often full.
  [[gnu::always_inline]] void Prefetch(uint64_t key) const {
    const uint64_t home = Home(math::Mix(key));
    cpu::Prefetch(&BucketAt(home));
    cpu::Prefetch(&BucketAt(After(home)));
  }

  // Null if the key is absent. The pointer lasts until the next insertion or erasure.
  uint64_t* FindValue(uint64_t key);
  // The key must be absent.
  void Insert(uint64_t key, uint64_t value);
  // Returns the key's value, or 0. Later entries move back, so no marker is left to slow probes.
  uint64_t Erase(uint64_t key);
  void Reserve(int64_t keys);

  // Calls visit(key, value) in an order that depends on the history of insertions. With a `stride`,
  // it visits a sample of about one key in that many.
  template <typename Visit>
  void ForEach(const Visit& visit, uint64_t stride = 1) const {
    Run run;
    for (uint64_t n = 0; n < buckets_;) {
      n = List(n, stride, run);
      for (size_t i = 0; i < run.size; ++i) visit(run.keys[i], run.values[i]);
    }
  }

  // The entries of some buckets.
  struct Run {
    static constexpr size_t kBuckets = 64;
    std::array<uint64_t, kBuckets * kBucketEntries> keys;
    std::array<uint64_t, kBuckets * kBucketEntries> values;
    size_t size = 0;
  };
  uint64_t buckets() const { return buckets_; }
  // Fills `run` from every `stride`th bucket, starting at `first`. Returns the bucket to go on
  // from.
  uint64_t List(uint64_t first, uint64_t stride, Run& run) const;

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

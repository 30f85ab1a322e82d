#include "framework/table/key_index.h"

#include <algorithm>
#include <cmath>

namespace hedgerow {
namespace {

constexpr double kMaxLoad = 0.8;
// Sizes are powers of this, offset by each shard's phase. Shards then grow at different times,
// which avoids a long pause, and the table as a whole stays at about 22 bytes a key.
constexpr double kGrowth = 1.25;
// A shard below this many blocks doubles instead: its memory matters less than the copying.
constexpr uint64_t kSmallBlocks = 32;

// Stands in for the buckets of an empty index, and is never written.
KeyIndex::Bucket empty_bucket{};

}  // namespace

KeyIndex::KeyIndex(Arena& arena, uint64_t shard, uint64_t shards)
    : arena_(&arena),
      shards_(shards),
      phase_(static_cast<double>(shard) / static_cast<double>(shards)),
      blocks_{&empty_bucket} {}

uint64_t* KeyIndex::FindValue(uint64_t key) {
  for (uint64_t n = HomeNumber(math::Mix(key));; n = After(n)) {
    Bucket& bucket = BucketAt(n);
    if (Match(bucket, key) != 0) {
      return &bucket.values[static_cast<size_t>(std::ranges::find(bucket.keys, key) -
                                                bucket.keys.begin())];
    }
    if (bucket.values.back() == 0) return nullptr;
  }
}

void KeyIndex::Insert(uint64_t key, uint64_t value) {
  if (size_ == capacity_) {
    Reserve(blocks_.size() < kSmallBlocks ? 2 * size_ - size_ / 4 + 1 : size_ + 1);
  }
  Place(key, value);
  ++size_;
}

size_t KeyIndex::Used(const Bucket& bucket) {
  size_t used = 0;
  for (const uint64_t held : bucket.values) used += held != 0 ? 1 : 0;
  return used;
}

void KeyIndex::RemoveAt(Bucket& bucket, size_t position) {
  const size_t last = Used(bucket) - 1;
  bucket.keys[position] = bucket.keys[last];
  bucket.values[position] = bucket.values[last];
  bucket.keys[last] = 0;
  bucket.values[last] = 0;
}

void KeyIndex::Erase(uint64_t key) {
  uint64_t hole = HomeNumber(math::Mix(key));
  while (Match(BucketAt(hole), key) == 0) hole = After(hole);
  Bucket& found = BucketAt(hole);
  bool was_full = found.values.back() != 0;
  RemoveAt(found, static_cast<size_t>(std::ranges::find(found.keys, key) - found.keys.begin()));
  --size_;
  // Probes stop at a bucket that is not full, so the hole must take any entry that passed over it.
  const auto distance = [&](uint64_t from, uint64_t to) {
    return to >= from ? to - from : to + buckets_ - from;
  };
  for (uint64_t n = After(hole); was_full; n = After(n)) {
    Bucket& bucket = BucketAt(n);
    const size_t used = Used(bucket);
    was_full = used == kBucketEntries;
    for (size_t i = 0; i < used; ++i) {
      if (distance(HomeNumber(math::Mix(bucket.keys[i])), n) < distance(hole, n)) continue;
      BucketAt(hole).keys.back() = bucket.keys[i];
      BucketAt(hole).values.back() = bucket.values[i];
      RemoveAt(bucket, i);
      hole = n;
      break;
    }
  }
}

void KeyIndex::Reserve(int64_t keys) {
  if (keys <= capacity_) return;
  const double needed = std::ceil(static_cast<double>(keys) / kMaxLoad / kBucketEntries /
                                  static_cast<double>(kBlockBuckets));
  double blocks = std::pow(kGrowth, phase_);
  while (blocks < needed) blocks *= kGrowth;
  Rebuild(static_cast<uint64_t>(blocks));
}

void KeyIndex::ForEach(FunctionRef<void(uint64_t, uint64_t)> visit) const {
  for (uint64_t n = 0; n < buckets_; ++n) {
    const Bucket& bucket = BucketAt(n);
    for (size_t i = 0; i < kBucketEntries && bucket.values[i] != 0; ++i) {
      visit(bucket.keys[i], bucket.values[i]);
    }
  }
}

void KeyIndex::Place(uint64_t key, uint64_t value) {
  uint64_t n = HomeNumber(math::Mix(key));
  while (BucketAt(n).values.back() != 0) n = After(n);
  Bucket& bucket = BucketAt(n);
  const size_t used = Used(bucket);
  bucket.keys[used] = key;
  bucket.values[used] = value;
}

void KeyIndex::Rebuild(uint64_t blocks) {
  // Allocate first: if that fails, the index is as it was.
  std::vector<Bucket*> other(blocks);
  for (Bucket*& block : other) block = reinterpret_cast<Bucket*>(arena_->AllocateBlock());
  blocks_.swap(other);
  if (capacity_ == 0) other.clear();
  buckets_ = blocks * kBlockBuckets;
  capacity_ =
      static_cast<int64_t>(std::ceil(static_cast<double>(buckets_ * kBucketEntries) * kMaxLoad));
  for (Bucket* block : other) {
    for (const Bucket& bucket : std::span(block, kBlockBuckets)) {
      for (size_t i = 0; i < kBucketEntries && bucket.values[i] != 0; ++i) {
        Place(bucket.keys[i], bucket.values[i]);
      }
    }
    arena_->FreeBlock(reinterpret_cast<std::byte*>(block));
  }
}

}  // namespace hedgerow

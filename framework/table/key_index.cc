#include "framework/table/key_index.h"

#include <algorithm>
#include <cmath>
#include <cstring>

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

uint64_t KeyIndex::Find(uint64_t key) const {
  for (uint64_t n = Home(math::Mix(key));; n = After(n)) {
    const uint64_t value = BucketAt(n).Match(key);
    if (value != 0 || !BucketAt(n).full()) return value;
  }
}

uint64_t* KeyIndex::FindValue(uint64_t key) {
  for (uint64_t n = Home(math::Mix(key));; n = After(n)) {
    Bucket& bucket = BucketAt(n);
    if (bucket.Match(key) != 0) {
      return &bucket.values[static_cast<size_t>(std::ranges::find(bucket.keys, key) -
                                                bucket.keys.begin())];
    }
    if (!bucket.full()) return nullptr;
  }
}

void KeyIndex::Insert(uint64_t key, uint64_t value) {
  if (size_ == capacity_) {
    Reserve(blocks_.size() < kSmallBlocks ? 2 * size_ - size_ / 4 + 1 : size_ + 1);
  }
  uint64_t n = Home(math::Mix(key));
  while (BucketAt(n).full()) n = After(n);
  Bucket& bucket = BucketAt(n);
  const size_t used = Used(bucket);
  bucket.keys[used] = key;
  bucket.values[used] = value;
  ++size_;
}

size_t KeyIndex::Used(const Bucket& bucket) {
  size_t used = 0;
#pragma GCC unroll 4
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

uint64_t KeyIndex::Erase(uint64_t key) {
  uint64_t hole = Home(math::Mix(key));
  for (; BucketAt(hole).Match(key) == 0; hole = After(hole)) {
    if (!BucketAt(hole).full()) return 0;
  }
  Bucket& found = BucketAt(hole);
  const uint64_t value = found.Match(key);
  bool was_full = found.full();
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
      if (distance(Home(math::Mix(bucket.keys[i])), n) < distance(hole, n)) continue;
      BucketAt(hole).keys.back() = bucket.keys[i];
      BucketAt(hole).values.back() = bucket.values[i];
      RemoveAt(bucket, i);
      hole = n;
      break;
    }
  }
  return value;
}

void KeyIndex::Reserve(int64_t keys) {
  if (keys <= capacity_) return;
  const double needed = std::ceil(static_cast<double>(keys) / kMaxLoad / kBucketEntries /
                                  static_cast<double>(kBlockBuckets));
  double blocks = std::pow(kGrowth, phase_);
  while (blocks < needed) blocks *= kGrowth;
  Rebuild(static_cast<uint64_t>(blocks));
}

// How many entries a bucket holds cannot be predicted, so they are listed without a branch.
uint64_t KeyIndex::List(uint64_t first, uint64_t stride, Run& run) const {
  const uint64_t end = std::min(buckets_, first + Run::kBuckets * stride);
  size_t size = 0;
  for (; first < end; first += stride) {
    const Bucket& bucket = BucketAt(first);
    std::memcpy(&run.keys[size], &bucket.keys, sizeof(bucket.keys));
    std::memcpy(&run.values[size], &bucket.values, sizeof(bucket.values));
    size += Used(bucket);
  }
  run.size = size;
  return first;
}

// Inserts a block's entries. `used` counts those of each bucket. How many a bucket holds cannot be
// predicted, so they are first listed without a branch.
void KeyIndex::Move(const Bucket* block, uint8_t* used) {
  std::array<uint64_t, kBlockBuckets * kBucketEntries> keys;
  std::array<uint64_t, kBlockBuckets * kBucketEntries> values;
  size_t count = 0;
  for (const Bucket& bucket : std::span(block, kBlockBuckets)) {
    std::memcpy(&keys[count], &bucket.keys, sizeof(bucket.keys));
    std::memcpy(&values[count], &bucket.values, sizeof(bucket.values));
    count += Used(bucket);
  }
  // A store to `used` could change any member, as far as the compiler knows.
  const uint64_t shards = shards_;
  const uint64_t buckets = buckets_;
  Bucket* const* const blocks = blocks_.data();
  for (size_t i = 0; i < count; ++i) {
    uint64_t n = math::ScaleToRange(math::Mix(keys[i]) * shards, buckets);
    while (used[n] == kBucketEntries) n = After(n);
    const size_t position = used[n]++;
    Bucket& bucket = blocks[n / kBlockBuckets][n % kBlockBuckets];
    bucket.keys[position] = keys[i];
    bucket.values[position] = values[i];
  }
}

void KeyIndex::Rebuild(uint64_t blocks) {
  // Allocate first: if that fails, the index is as it was.
  std::vector<uint8_t> used(blocks * kBlockBuckets);
  std::vector<Bucket*> other(blocks);
  for (Bucket*& block : other) block = reinterpret_cast<Bucket*>(arena_->AllocateBlock());
  blocks_.swap(other);
  if (capacity_ == 0) other.clear();
  buckets_ = blocks * kBlockBuckets;
  capacity_ =
      static_cast<int64_t>(std::ceil(static_cast<double>(buckets_ * kBucketEntries) * kMaxLoad));
  for (Bucket* block : other) {
    Move(block, used.data());
    arena_->FreeBlock(reinterpret_cast<std::byte*>(block));
  }
}

}  // namespace hedgerow

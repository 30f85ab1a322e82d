#include "framework/table/probe.h"

#include <algorithm>

namespace hedgerow {
namespace {

// About the misses that a core keeps in flight.
constexpr size_t kBucketsAhead = 64;

struct ProbeCursor {
  const KeyIndex* index;
  const KeyIndex::Bucket* bucket;
  uint64_t bucket_number;
  size_t position;
};

// Looks into one bucket for each of cursor_at(0...count), which is called once for each, in order.
// Lists those that must go on in `unfinished`, and returns their number.
template <typename CursorAt>
size_t ProbeRound(const uint64_t* keys, size_t count, const CursorAt& cursor_at, uint64_t* slots,
                  ProbeCursor* unfinished) {
  ProbeCursor pending[kBucketsAhead];
  size_t left = 0;
  const auto start = [&](size_t i) {
    ProbeCursor cursor = cursor_at(i);
    cursor.bucket = &cursor.index->BucketAt(cursor.bucket_number);
    cpu::Prefetch(cursor.bucket);
    pending[i % kBucketsAhead] = cursor;
  };
  for (size_t i = 0; i < std::min(count, kBucketsAhead); ++i) start(i);
  for (size_t i = 0; i < count; ++i) {
    const ProbeCursor& cursor = pending[i % kBucketsAhead];
    const uint64_t value = cursor.bucket->Match(keys[cursor.position]);
    slots[cursor.position] = value;
    unfinished[left] = cursor;
    left += static_cast<size_t>(value == 0) & static_cast<size_t>(cursor.bucket->full());
    if (i + kBucketsAhead < count) start(i + kBucketsAhead);
  }
  return left;
}

}  // namespace

// A probe that passes its first bucket waits for the next round, so that no miss stalls the rest.
Probe::Probe(std::span<const Shard> shards, std::span<const uint64_t> keys) {
  ProbeCursor unfinished[kMostKeys];
  const auto at_home = [=](size_t i) {
    const uint64_t hash = math::Mix(keys[i]);
    const KeyIndex& index = shards[math::ScaleToRange(hash, shards.size())].index();
    return ProbeCursor{&index, nullptr, index.Home(hash), i};
  };
  const auto moved_on = [&](size_t i) {
    ProbeCursor cursor = unfinished[i];
    cursor.bucket_number = cursor.index->After(cursor.bucket_number);
    return cursor;
  };
  size_t left = ProbeRound(keys.data(), keys.size(), at_home, slots_.data(), unfinished);
  while (left > 0) left = ProbeRound(keys.data(), left, moved_on, slots_.data(), unfinished);
}

}  // namespace hedgerow

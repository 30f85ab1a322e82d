#include "framework/table/probe.h"

#include <algorithm>

namespace hedgerow {
namespace {

// Roughly how many cache misses a core keeps in flight.
constexpr size_t kBucketsAhead = 48;

// Looks `round` buckets past the home of the keys at position_of(0...count). Lists the positions of
// those that must go on in `unfinished`, and returns their number.
template <typename PositionOf>
size_t ProbeRound(std::span<const Shard> shards, const uint64_t* keys, size_t count,
                  const PositionOf& position_of, uint64_t round, uint64_t row_bytes,
                  uint64_t* slots, uint16_t* unfinished) {
  const KeyIndex::Bucket* buckets[Probe::kMostKeys];
  const auto start = [&](size_t i) {
    const uint64_t hash = math::Mix(keys[position_of(i)]);
    const KeyIndex& index = shards[math::ScaleToRange(hash, shards.size())].index();
    buckets[i] = &index.BucketAt(index.After(index.Home(hash), round));
    cpu::Prefetch(buckets[i]);
    // The last rounds have too few keys to hide the wait.
    if (round > 0) cpu::Prefetch(reinterpret_cast<uintptr_t>(buckets[i]) + 2 * sizeof(*buckets[i]));
  };
  size_t left = 0;
  const auto finish = [&](size_t i) {
    const size_t position = position_of(i);
    const uint64_t value = slots[position] = buckets[i]->Match(keys[position]);
    // For an absent key, prefetch a valid address: prefetching null would walk the page tables.
    const uint64_t row =
        value | (-static_cast<uint64_t>(value == 0) & reinterpret_cast<uintptr_t>(slots));
    cpu::Prefetch(row);
    cpu::Prefetch(row + row_bytes - 1);
    unfinished[left] = static_cast<uint16_t>(position);
    left += static_cast<size_t>(value == 0) & static_cast<size_t>(buckets[i]->full());
  };
  const size_t ahead = std::min(count, kBucketsAhead);
  for (size_t i = 0; i < ahead; ++i) start(i);
  for (size_t i = ahead; i < count; ++i) {
    start(i);
    finish(i - ahead);
  }
  for (size_t i = count - ahead; i < count; ++i) finish(i);
  return left;
}

}  // namespace

// A probe that passes its first bucket waits for the next round, so that no miss stalls the rest.
[[gnu::flatten]] Probe::Probe(std::span<const Shard> shards, std::span<const uint64_t> keys,
                              int64_t floats) {
  constexpr int64_t kLineFloats = 16;
  const uint64_t row_bytes = std::clamp<int64_t>(floats, 1, kLineFloats) * sizeof(float);
  uint16_t unfinished[kMostKeys];
  const auto each = [](size_t i) { return i; };
  const auto listed = [&](size_t i) { return unfinished[i]; };
  size_t left =
      ProbeRound(shards, keys.data(), keys.size(), each, 0, row_bytes, slots_.data(), unfinished);
  for (uint64_t round = 1; left > 0; ++round) {
    left =
        ProbeRound(shards, keys.data(), left, listed, round, row_bytes, slots_.data(), unfinished);
  }
}

}  // namespace hedgerow

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace hedgerow::cpu {

// The index of an id that is padding.
inline constexpr int32_t kNoRow = -1;

// Where Unique writes. Each array has room for n entries, and `offsets` for n + 1.
struct UniqueOutput {
  uint64_t* keys;    // the distinct ids, in order of first appearance
  int32_t* index;    // for each id, its place in `keys`, or kNoRow
  int32_t* offsets;  // key j occurs offsets[j + 1] - offsets[j] times,
  int32_t* order;    // at the rising positions order[offsets[j]...]; may be null
};

// Scratch memory that only grows. A usual batch fits the narrow slots, which take half the cache.
struct UniqueScratch {
  std::vector<uint16_t> narrow_slots;
  std::vector<int32_t> wide_slots;
  std::vector<int32_t> rank;
};

// Deduplicates n < 2^31 ids and returns the number of distinct ones.
int64_t Unique(const uint64_t* ids, int64_t n, std::optional<uint64_t> padding,
               const UniqueOutput& out, UniqueScratch& scratch);

}  // namespace hedgerow::cpu

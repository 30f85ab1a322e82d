#pragma once

#include <cstdint>
#include <optional>

#include "kernels/gpu/array.h"
#include "kernels/gpu/gpu.h"

namespace hedgerow::gpu {

// As cpu::UniqueOutput. With n the capacity of the ids, each array has room for n entries, and
// `offsets` for n + 1.
struct UniqueOutput {
  uint64_t* keys;
  // -1 for padding, and past the count of the ids.
  int32_t* index;
  // Those past the last key all equal the total. May be null, if `order` is too.
  int32_t* offsets = nullptr;
  // May be null, which saves a sort.
  int32_t* order = nullptr;
  // Of the keys. May be null.
  int32_t* count = nullptr;
};

struct UniqueScratch {
  Array<uint32_t> slots;
  Array<int32_t> firsts;
  Array<int32_t> ranks;
};

// Deduplicates fewer than 2^31 ids, exactly as cpu::Unique does.
void Unique(const uint64_t* ids, Extent extent, std::optional<uint64_t> padding,
            const UniqueOutput& out, UniqueScratch& scratch);

// The occurrences of distinct keys, as Unique gives them on the CPU or a GPU.
struct Groups {
  Extent keys;
  // The length of `index`.
  int64_t items;
  const int32_t* index;
  const int32_t* offsets;
  const int32_t* order;
};

// A chunk of a group's occurrences, other than its first.
struct LaterChunk {
  int32_t group;
  // Among the group's later chunks, and how many they are. Both are 0 where there is no chunk.
  int32_t number;
  int32_t count;
};

struct GroupScratch {
  Array<LaterChunk> chunks;
  Array<float> partials;
};

// out[j] = the sum of the rows of key j's occurrences. Many threads share a key that has many, in
// an order that depends on nothing but their number.
void SumGroups(const float* rows, int64_t width, const Groups& groups, GroupScratch& scratch,
               float* out);

}  // namespace hedgerow::gpu

#pragma once

#include <cstdint>

#include "kernels/cuda/extent.h"
#include "kernels/gpu/array.h"

namespace hedgerow::gpu {

// The occurrences of distinct keys, as either Unique gives them.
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

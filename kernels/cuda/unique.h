#pragma once

#include <cstdint>
#include <optional>

#include "kernels/cuda/extent.h"
#include "kernels/gpu/array.h"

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

}  // namespace hedgerow::gpu

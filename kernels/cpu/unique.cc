#include "kernels/cpu/unique.h"

#include <algorithm>
#include <bit>

#include "kernels/math/hash.h"

namespace hedgerow::cpu {
namespace {

// Fills `keys` and `index` through an open-addressing set whose slots hold places in `keys`.
// Whether an id is new cannot be predicted, so that decision is made without a branch.
int32_t AssignIndices(const uint64_t* ids, int64_t n, std::optional<uint64_t> padding,
                      const UniqueOutput& out, std::vector<int32_t>& slots) {
  const size_t capacity = std::bit_ceil(static_cast<size_t>(2 * n + 2));
  slots.assign(capacity, 0);
  const int shift = 64 - std::countr_zero(capacity);
  int32_t* const slot_at = slots.data();
  uint64_t* const keys = out.keys;
  int32_t* const index = out.index;
  int32_t distinct = 0;
  for (int64_t i = 0; i < n; ++i) {
    const uint64_t id = ids[i];
    if (id == padding) {
      index[i] = kNoRow;
      continue;
    }
    // An empty slot leads to this copy of the id, so only a collision fails the comparison.
    keys[distinct] = id;
    size_t slot = ((id ^ (id >> 29)) * math::kGoldenStride) >> shift;
    int32_t place = 0;
    for (;; slot = (slot + 1) & (capacity - 1)) {
      const int32_t stored = slot_at[slot] - 1;
      place = stored + ((stored >> 31) & (distinct + 1));
      if (keys[place] == id) [[likely]] {
        break;
      }
    }
    slot_at[slot] = place + 1;
    index[i] = place;
    distinct += static_cast<int32_t>(place == distinct);
  }
  return distinct;
}

}  // namespace

int64_t Unique(const uint64_t* ids, int64_t n, std::optional<uint64_t> padding,
               const UniqueOutput& out, std::vector<int32_t>& scratch) {
  const int32_t distinct = AssignIndices(ids, n, padding, out, scratch);

  // A counting sort of the positions. A position's rank among its key's is noted while counting.
  int32_t* const rank = scratch.data();
  int32_t* const counts = out.offsets + 1;
  std::fill_n(out.offsets, distinct + 1, 0);
  for (int64_t i = 0; i < n; ++i) {
    if (out.index[i] != kNoRow) rank[i] = counts[out.index[i]]++;
  }
  for (int32_t j = 0, total = 0; j < distinct; ++j) counts[j] = total += counts[j];
  if (out.order != nullptr) {
    for (int32_t i = 0; i < n; ++i) {
      if (out.index[i] != kNoRow) out.order[out.offsets[out.index[i]] + rank[i]] = i;
    }
  }
  return distinct;
}

}  // namespace hedgerow::cpu

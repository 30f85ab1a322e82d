#include "kernels/cpu/unique.h"

#include <algorithm>
#include <bit>
#include <span>

#include "kernels/math/hash.h"

namespace hedgerow::cpu {
namespace {

// Fills `keys` and `index`, counts each key in offsets[1...], and notes each position's rank among
// those of its key. The set's slots hold places in `keys`, plus 1. Whether an id is new cannot be
// predicted, so that decision is made without a branch.
template <typename Slot>
int32_t AssignIndices(const uint64_t* ids, int64_t n, std::optional<uint64_t> padding,
                      const UniqueOutput& out, std::span<Slot> slots, int32_t* rank) {
  const size_t last_slot = slots.size() - 1;
  const int shift = std::countl_zero(last_slot);
  uint64_t* const keys = out.keys;
  int32_t* const index = out.index;
  int32_t* const counts = out.offsets + 1;
  int32_t distinct = 0;
  for (int64_t i = 0; i < n; ++i) {
    const uint64_t id = ids[i];
    if (id == padding) {
      index[i] = kNoRow;
      continue;
    }
    // An empty slot leads to this copy of the id, so only a collision fails the comparison.
    keys[distinct] = id;
    counts[distinct] = 0;
    size_t slot = ((id ^ (id >> 29)) * math::kGoldenStride) >> shift;
    int32_t place = 0;
    for (;; slot = (slot + 1) & last_slot) {
      const int32_t stored = static_cast<int32_t>(slots[slot]) - 1;
      place = stored + ((stored >> 31) & (distinct + 1));
      if (keys[place] == id) [[likely]] {
        break;
      }
    }
    slots[slot] = static_cast<Slot>(place + 1);
    index[i] = place;
    rank[i] = counts[place]++;
    distinct += static_cast<int32_t>(place == distinct);
  }
  return distinct;
}

}  // namespace

int64_t Unique(const uint64_t* ids, int64_t n, std::optional<uint64_t> padding,
               const UniqueOutput& out, UniqueScratch& scratch) {
  scratch.rank.resize(static_cast<size_t>(n));
  int32_t* const rank = scratch.rank.data();
  const auto assign = [&](auto& slots) {
    slots.assign(std::bit_ceil(static_cast<size_t>(2 * n + 2)), 0);
    return AssignIndices(ids, n, padding, out, std::span(slots), rank);
  };
  const int32_t distinct =
      n <= UINT16_MAX ? assign(scratch.narrow_slots) : assign(scratch.wide_slots);
  // The rest of a counting sort of the positions.
  int32_t* const offsets = out.offsets;
  offsets[0] = 0;
  for (int32_t j = 1, total = 0; j <= distinct; ++j) offsets[j] = total += offsets[j];
  for (int32_t i = 0; out.order != nullptr && i < n; ++i) {
    if (out.index[i] != kNoRow) out.order[offsets[out.index[i]] + rank[i]] = i;
  }
  return distinct;
}

}  // namespace hedgerow::cpu

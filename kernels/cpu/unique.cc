#include "kernels/cpu/unique.h"

#include <algorithm>
#include <bit>
#include <span>

#include "kernels/math/hash.h"

namespace hedgerow::cpu {
namespace {

// The work is split into several loops. In a single loop, each store's address would wait for a
// chain of loads, and later loads would wait for that store. Whether an id is new cannot be
// predicted, so no loop branches on it.

// Writes the position at which each id first occurs, or kNoRow. Slots hold positions, plus 1.
template <typename Slot>
void FindFirsts(const uint64_t* ids, int32_t n, std::optional<uint64_t> padding,
                std::span<Slot> slots, int32_t* firsts) {
  const size_t last_slot = slots.size() - 1;
  const int shift = std::countl_zero(last_slot);
  for (int32_t i = 0; i < n; ++i) {
    const uint64_t id = ids[i];
    if (id == padding) {
      firsts[i] = kNoRow;
      continue;
    }
    // An empty slot leads to this very id, so only a collision fails the comparison.
    for (size_t slot = ((id ^ (id >> 29)) * math::kGoldenStride) >> shift;;
         slot = (slot + 1) & last_slot) {
      const int32_t stored = static_cast<int32_t>(slots[slot]) - 1;
      const int32_t first = stored + ((stored >> 31) & (i + 1));
      if (ids[first] != id) [[unlikely]] {
        continue;
      }
      slots[slot] = static_cast<Slot>(first + 1);
      firsts[i] = first;
      break;
    }
  }
}

// Turns the first positions in `index` into places in `keys`, and fills that.
int32_t NumberKeys(const uint64_t* ids, int32_t n, uint64_t* keys, int32_t* index) {
  int32_t distinct = 0;
  for (int32_t i = 0; i < n; ++i) {
    const int32_t first = index[i];
    if (first == kNoRow) continue;
    keys[distinct] = ids[i];
    index[i] = distinct;
    index[i] = index[first];
    distinct += static_cast<int32_t>(first == i);
  }
  return distinct;
}

// A counting sort of the positions by key.
void GroupPositions(int32_t n, int32_t distinct, const UniqueOutput& out, int32_t* rank) {
  const int32_t* const index = out.index;
  int32_t* const offsets = out.offsets;
  int32_t* const order = out.order;
  std::fill_n(offsets, distinct + 1, 0);
  for (int32_t i = 0; i < n; ++i) {
    if (index[i] != kNoRow) rank[i] = offsets[index[i] + 1]++;
  }
  for (int32_t j = 1, total = 0; j <= distinct; ++j) offsets[j] = total += offsets[j];
  if (order == nullptr) return;
  for (int32_t i = 0; i < n; ++i) {
    if (index[i] != kNoRow) order[offsets[index[i]] + rank[i]] = i;
  }
}

}  // namespace

int64_t Unique(const uint64_t* ids, int64_t n, std::optional<uint64_t> padding,
               const UniqueOutput& out, UniqueScratch& scratch) {
  const auto count = static_cast<int32_t>(n);
  const auto find_firsts = [&](auto& slots, int64_t least_slots) {
    slots.assign(std::bit_ceil(static_cast<size_t>(least_slots)), 0);
    FindFirsts(ids, count, padding, std::span(slots), out.index);
  };
  n <= UINT16_MAX ? find_firsts(scratch.narrow_slots, 4 * n + 2)
                  : find_firsts(scratch.wide_slots, 2 * n);
  const int32_t distinct = NumberKeys(ids, count, out.keys, out.index);
  scratch.rank.resize(static_cast<size_t>(n));
  GroupPositions(count, distinct, out, scratch.rank.data());
  return distinct;
}

}  // namespace hedgerow::cpu

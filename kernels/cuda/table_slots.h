#pragma once

#include "kernels/cuda/launch.h"
#include "kernels/cuda/table.h"

// What the table's kernels do with one key. No kernel both probes and claims: a claimed slot gets
// its key only afterwards.
namespace hedgerow::gpu {

inline constexpr int64_t kAbsent = -1;

// This hash differs from the one that picks a key's GPU. With that one, each GPU would use only a
// part of its slots.
HEDGEROW_DEVICE int64_t HomeSlot(const TableView& table, uint64_t key) {
  return static_cast<int64_t>(
      math::ScaleToRange(math::Mix(key + math::kGoldenStride), table.slot_count));
}

HEDGEROW_DEVICE int64_t NextSlot(const TableView& table, int64_t slot) {
  return slot + 1 == table.slot_count ? 0 : slot + 1;
}

HEDGEROW_DEVICE int64_t Probe(const TableView& table, uint64_t key) {
  for (int64_t at = HomeSlot(table, key);; at = NextSlot(table, at)) {
    const TableSlot slot = table.slots[at];
    if (slot.state == TableSlot::kEmpty) return kAbsent;
    if (slot.key == key) return at;
  }
}

// Gives an absent key a slot, in which it waits.
HEDGEROW_DEVICE TableSlot& Claim(const TableView& table, uint64_t key) {
  int64_t at = HomeSlot(table, key);
  while (CompareAndSwap(&table.slots[at].state, TableSlot::kEmpty, TableSlot::kWaiting) !=
         TableSlot::kEmpty) {
    at = NextSlot(table, at);
  }
  table.slots[at].key = key;
  return table.slots[at];
}

HEDGEROW_DEVICE bool HasRow(uint32_t state) {
  return (state & ~TableSlot::kTouched) >= TableSlot::kFirstRow;
}

HEDGEROW_DEVICE int64_t RowNumber(uint32_t state) {
  return (state & ~TableSlot::kTouched) - TableSlot::kFirstRow;
}

// Null for a key that waits.
HEDGEROW_DEVICE float* RowOf(const TableView& table, uint32_t state) {
  if (!HasRow(state)) return nullptr;
  const int64_t number = RowNumber(state);
  const int64_t slab = number >> table.slab_bits;
  return table.slabs[slab] + (number - (slab << table.slab_bits)) * table.format.stride;
}

// The state of a slot with a row that no key has had.
HEDGEROW_DEVICE uint32_t TakeRow(TableCounts* counts) {
  return TableSlot::kFirstRow + static_cast<uint32_t>(AtomicAdd(&counts->rows, 1));
}

}  // namespace hedgerow::gpu

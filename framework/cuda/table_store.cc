#include "framework/cuda/table_store.h"

#include <algorithm>
#include <bit>

namespace hedgerow {
namespace {

// Counts and the numbers of rows have 31 bits.
constexpr int64_t kMostKeys = INT32_MAX - 8;

// Slabs are a small share of the budget, so that little of it is lost in their ends.
int SlabBits(const gpu::RowFormat& format, const TableBudget& budget) {
  constexpr int64_t kLargest = int64_t{32} << 20;
  const int64_t bytes = std::min(budget.limit / 256, kLargest);
  const int64_t rows = std::max<int64_t>(bytes / (format.stride * int64_t{sizeof(float)}), 1);
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(rows))) - 1;
}

}  // namespace

TableStore::TableStore(const gpu::RowFormat& format, TableBudget& budget)
    : format_(format), budget_(&budget), slab_bits_(SlabBits(format, budget)) {}

int64_t TableStore::BytesFor(int64_t keys, int64_t rows) const {
  return keys * kSlotsPerKey * int64_t{sizeof(gpu::TableSlot)} +
         (SlabsFor(rows) << slab_bits_) * format_.stride * int64_t{sizeof(float)};
}

int64_t TableStore::Reserve(int64_t keys, int64_t rows) {
  keys = std::max<int64_t>(keys, 1);
  const int64_t for_rows = BytesFor(0, std::max<int64_t>(rows - row_capacity(), 0));
  // The old index lasts until the new one is filled.
  const int64_t for_keys = keys > key_capacity() ? BytesFor(keys, 0) : 0;
  const int64_t room = budget_->limit - budget_->used;
  if (for_rows + for_keys > room || keys > kMostKeys) return for_rows + for_keys;
  if (for_keys > 0) {
    // Doubling keeps rehashing rare, but must leave room for the rows of the keys that it allows.
    const int64_t doubled = std::min(2 * key_capacity(), kMostKeys);
    const bool ample = BytesFor(doubled, std::max<int64_t>(doubled - row_capacity(), 0)) <= room;
    GrowIndex(ample ? std::max(keys, doubled) : keys);
  }
  if (for_rows > 0) AddSlabs(rows);
  return 0;
}

void TableStore::GrowIndex(int64_t keys) {
  gpu::Queue& queue = gpu::CurrentQueue();
  if (slot_count_ == 0) queue.Fill(counts_.Reserve(1), 0, sizeof(gpu::TableCounts));
  gpu::Array<gpu::TableSlot> slots;
  gpu::TableView grown = view();
  grown.slot_count = keys * kSlotsPerKey;
  grown.slots = slots.Reserve(grown.slot_count);
  queue.Fill(grown.slots, 0, BytesFor(keys, 0));
  gpu::Rehash(view(), grown);
  budget_->used += BytesFor(keys, 0) - BytesFor(key_capacity(), 0);
  slots_ = std::move(slots);
  slot_count_ = grown.slot_count;
}

void TableStore::AddSlabs(int64_t rows) {
  while (row_capacity() < rows) {
    gpu::Array<float> slab;
    slab.Reserve(format_.stride << slab_bits_);
    slabs_.push_back(std::move(slab));
    budget_->used += BytesFor(0, 1);
  }
  std::vector<float*> addresses;
  addresses.reserve(slabs_.size());
  for (const gpu::Array<float>& slab : slabs_) addresses.push_back(slab.data());
  slab_addresses_.Upload(addresses);
}

gpu::TableView TableStore::view() const {
  return {slots_.data(), slot_count_, slab_addresses_.data(), slab_bits_, format_, counts_.data()};
}

}  // namespace hedgerow

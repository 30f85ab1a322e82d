#include "framework/table/shard.h"

#include <algorithm>
#include <cstring>

namespace hedgerow {

std::byte* Shard::TakeRow() {
  const size_t row_bytes = layout_->row_bytes();
  std::byte* memory = free_rows_;
  if (memory != nullptr) {
    std::memcpy(static_cast<void*>(&free_rows_), memory, sizeof(free_rows_));
    cpu::PrefetchRange(reinterpret_cast<uintptr_t>(free_rows_), row_bytes);
    return memory;
  }
  if (slab_.size() < row_bytes) {
    const size_t slab_bytes = std::max<size_t>(Arena::kBlockBytes / row_bytes, 1) * row_bytes;
    slab_ = {arena_->Allocate(slab_bytes), slab_bytes};
  }
  memory = slab_.data();
  slab_ = slab_.subspan(row_bytes);
  // Each shard fills a slab of its own, too many streams for the hardware to prefetch.
  constexpr size_t kBytesAhead = 256;
  cpu::PrefetchRange(reinterpret_cast<uintptr_t>(slab_.data()) + kBytesAhead, row_bytes);
  return memory;
}

float* Shard::Admit(uint64_t key, bool known, KeyStats stats) {
  auto* row = reinterpret_cast<float*>(TakeRow() + sizeof(KeyStats));
  Store(key, known, Slot(row));
  ++rows_;
  if (shortlist_ && !(known && shortlist_->has_waiting)) {
    shortlist_->entries.push_back({key, Slot(row)});
  }
  StatsOf(row) = stats;
  layout_->InitializeState(row);
  return row;
}

void Shard::Wait(uint64_t key, bool known, KeyStats stats) {
  Store(key, known, Slot(stats));
  if (shortlist_ && shortlist_->has_waiting && !known) {
    shortlist_->entries.push_back({key, Slot(stats)});
  }
}

Slot Shard::Erase(uint64_t key, uint32_t interval) {
  const Slot slot(index_.Erase(key));
  if (slot.bits() == 0) return slot;
  shortlist_.reset();
  if (!slot.stats().IsNewIn(interval)) erased_.push_back(key);
  if (float* row = slot.row()) {
    static_assert(sizeof(KeyStats) >= sizeof(free_rows_));
    std::byte* memory = reinterpret_cast<std::byte*>(row) - sizeof(KeyStats);
    std::memcpy(memory, static_cast<const void*>(&free_rows_), sizeof(free_rows_));
    free_rows_ = memory;
    --rows_;
  }
  return slot;
}

void Shard::CopyFrom(const Shard& other, FunctionRef<void(const float*, float*)> copy_row) {
  Reserve(other.index_.size());
  other.ForEach(layout_->floats(), [&](const Entry& entry) {
    if (const float* row = entry.slot.row()) {
      copy_row(row, Admit(entry.key, false, StatsOf(row)));
    } else {
      Wait(entry.key, false, entry.slot.stats());
    }
  });
  erased_ = other.erased_;
}

void Shard::Store(uint64_t key, bool known, Slot slot) {
  if (known) {
    *index_.FindValue(key) = slot.bits();
  } else {
    index_.Insert(key, slot.bits());
  }
}

std::vector<Shard::Entry> Shard::SortedEntries() const {
  // The index is nearly in order already, which suits an insertion sort.
  std::vector<Entry> entries;
  entries.reserve(static_cast<size_t>(index_.size()));
  index_.ForEach([&](uint64_t key, uint64_t value) {
    const uint64_t hash = math::Mix(key);
    auto position = entries.end();
    while (position != entries.begin() && math::Mix(position[-1].key) > hash) --position;
    entries.insert(position, {key, Slot(value)});
  });
  return entries;
}

}  // namespace hedgerow

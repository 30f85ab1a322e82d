#include "framework/table/shard.h"

#include <algorithm>

namespace hedgerow {

float* Shard::Admit(uint64_t key, bool known, KeyStats stats) {
  const size_t row_bytes = layout_->row_bytes();
  if (slab_.size() < row_bytes) {
    const size_t slab_bytes = std::max<size_t>(Arena::kBlockBytes / row_bytes, 1) * row_bytes;
    slab_ = {arena_->Allocate(slab_bytes), slab_bytes};
  }
  auto* row = reinterpret_cast<float*>(slab_.data() + sizeof(KeyStats));
  Store(key, known, Slot(row));
  slab_ = slab_.subspan(row_bytes);
  ++rows_;
  // Each shard fills a slab of its own, too many streams for the hardware to prefetch.
  cpu::PrefetchRange(reinterpret_cast<uintptr_t>(slab_.data()), 2 * row_bytes);
  StatsOf(row) = stats;
  layout_->InitializeState(row);
  return row;
}

void Shard::Wait(uint64_t key, bool known, KeyStats stats) { Store(key, known, Slot(stats)); }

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

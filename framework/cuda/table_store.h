#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "framework/gpu/backend.h"
#include "framework/table/shard.h"
#include "framework/table/table.h"
#include "kernels/cuda/table.h"
#include "kernels/gpu/array.h"

namespace hedgerow {

// The memory of one hash table on a GPU, taken from a budget. Rows lie in slabs and never move.
class TableStore {
 public:
  // It has no memory until Reserve. The budget must outlive it.
  TableStore(const gpu::RowFormat& format, TableBudget& budget);
  ~TableStore() { budget_->used -= bytes(); }
  TableStore(const TableStore&) = delete;
  TableStore& operator=(const TableStore&) = delete;

  // Makes room for at least that many in all. Returns 0, or else, with nothing changed, the bytes
  // that the budget could not give.
  int64_t Reserve(int64_t keys, int64_t rows);
  // What Reserve takes for a store that is empty.
  int64_t BytesFor(int64_t keys, int64_t rows) const;

  int64_t key_capacity() const { return slot_count_ / kSlotsPerKey; }
  int64_t row_capacity() const { return std::ssize(slabs_) << slab_bits_; }
  int64_t bytes() const { return BytesFor(key_capacity(), row_capacity()); }
  gpu::TableView view() const;

 private:
  // At most half full, a probe seldom leaves its first sector of memory.
  static constexpr int64_t kSlotsPerKey = 2;

  int64_t SlabsFor(int64_t rows) const {
    return (rows + (int64_t{1} << slab_bits_) - 1) >> slab_bits_;
  }
  void GrowIndex(int64_t keys);
  void AddSlabs(int64_t rows);

  gpu::RowFormat format_;
  TableBudget* budget_;
  int slab_bits_;
  int64_t slot_count_ = 0;
  gpu::Array<gpu::TableSlot> slots_;
  gpu::Array<gpu::TableCounts> counts_;
  std::vector<gpu::Array<float>> slabs_;
  gpu::Array<float*> slab_addresses_;
};

// Moves keys between a host table and one on a GPU, in chunks, so that little memory is needed
// beside the two.

// Inserts keys that the GPU's table lacks and has room for. Chunks take turns on several queues of
// the current queue's GPU, so that gathering one overlaps with copying and inserting others. It
// waits for them. The rows have `layout` on the host, and are FP32 on the GPU.
void UploadEntries(std::span<const Shard::Entry> entries, const RowLayout& layout,
                   const gpu::TableView& to);

// Gives the host table the touched keys, as trained on its current day.
void DownloadTouched(const gpu::TableView& from, Table& to);

// Gives each key of `to` the state that it has in `from`, if any.
void RefreshKeys(const gpu::TableView& from, const gpu::TableView& to);

}  // namespace hedgerow

#include "framework/cuda/table_store.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <vector>

#include "kernels/cpu/parallel.h"
#include "kernels/gpu/array.h"

namespace hedgerow {
namespace {

// Counts and the numbers of rows have 31 bits.
constexpr int64_t kMostKeys = INT32_MAX - 8;

// Slabs are a small share of the budget, so that little of it is lost in their ends.
int SlabBits(const gpu::RowFormat& format, const TableBudget& budget) {
  constexpr int64_t kLargest = int64_t{32} << 20;
  const int64_t bytes = std::min(budget.limit / 256, kLargest);
  const int64_t rows = std::max<int64_t>(bytes / (format.stride * int64_t{sizeof(float)}), 1);
  return std::bit_width(static_cast<uint64_t>(rows)) - 1;
}

using gpu::TableSlot;

int64_t KeysPerChunk(const gpu::TableView& table) {
  constexpr int64_t kChunkBytes = int64_t{16} << 20;
  const int64_t key_bytes =
      table.format.floats * int64_t{sizeof(float)} + int64_t{sizeof(TableSlot)};
  return std::clamp<int64_t>(kChunkBytes / key_bytes, 1, table.slot_count);
}

// A chunk of records on the host and on the GPU.
struct Chunk {
  Chunk(int64_t keys, int64_t row_floats)
      : floats(row_floats),
        host{host_records.Reserve(keys), host_rows.Reserve(keys * floats)},
        device{device_records.Reserve(keys), device_rows.Reserve(keys * floats)} {
    scratch.Reserve(keys);
  }

  void Copy(gpu::Records to, gpu::Records from, int64_t keys, int64_t rows) const {
    gpu::CurrentQueue().Copy(to.records, from.records, keys * int64_t{sizeof(TableSlot)});
    gpu::CurrentQueue().Copy(to.rows, from.rows, rows * floats * int64_t{sizeof(float)});
  }

  gpu::Array<TableSlot, gpu::Memory::kPinned> host_records;
  gpu::Array<float, gpu::Memory::kPinned> host_rows;
  gpu::Array<TableSlot> device_records;
  gpu::Array<float> device_rows;
  gpu::Array<float*> scratch;
  int64_t floats;
  gpu::Records host;
  gpu::Records device;
};

void UploadChunk(std::span<const Shard::Entry> entries, const RowLayout& layout,
                 const gpu::TableView& to, Chunk& chunk) {
  const int64_t keys = std::ssize(entries);
  uint32_t rows = 0;
  for (int64_t j = 0; j < keys; ++j) {
    const bool has_row = entries[j].slot.row() != nullptr;
    chunk.host.records[j].state = has_row ? TableSlot::kFirstRow + rows++ : TableSlot::kWaiting;
  }
  cpu::ParallelBlocks(keys, cpu::RowsPerTask(chunk.floats), [&](int64_t begin, int64_t end) {
    constexpr int64_t kAhead = 16;
    for (int64_t j = begin; j < end; ++j) {
      if (j + kAhead < end) PrefetchRow(entries[j + kAhead].slot.row(), layout.floats());
      TableSlot& record = chunk.host.records[j];
      record.key = entries[j].key;
      record.count = entries[j].slot.stats().count;
      if (const float* row = entries[j].slot.row()) {
        float* out = chunk.host.rows + (record.state - TableSlot::kFirstRow) * chunk.floats;
        DecodeWeights(layout.precision(), row, {out, static_cast<size_t>(layout.width())});
        std::copy(row + layout.state_offset(), row + layout.floats(), out + layout.width());
      }
    }
  });
  chunk.Copy(chunk.device, chunk.host, keys, rows);
  gpu::InsertRecords(to, chunk.device, keys, chunk.scratch.data());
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

void UploadEntries(std::span<const Shard::Entry> entries, const RowLayout& layout,
                   const gpu::TableView& to) {
  constexpr size_t kQueues = 3;
  // The current queue may still be creating the table.
  gpu::CurrentQueue().Wait();
  const size_t size = std::min(static_cast<size_t>(KeysPerChunk(to)), entries.size());
  // The chunks outlive the queues, which wait as they are destroyed.
  std::deque<Chunk> chunks;
  std::vector<std::unique_ptr<gpu::Queue>> queues;
  for (size_t turn = 0; turn * size < entries.size(); ++turn) {
    if (turn < kQueues) {
      chunks.emplace_back(static_cast<int64_t>(size), to.format.floats);
      queues.push_back(gpu::CurrentQueue().gpu().NewQueue({}));
    }
    const gpu::UseQueue use(queues[turn % kQueues].get());
    gpu::CurrentQueue().Wait();
    const std::span<const Shard::Entry> rest = entries.subspan(turn * size);
    UploadChunk(rest.first(std::min(size, rest.size())), layout, to, chunks[turn % kQueues]);
  }
  for (const std::unique_ptr<gpu::Queue>& queue : queues) queue->Wait();
}

void DownloadTouched(const gpu::TableView& from, Table& to) {
  const int64_t size = KeysPerChunk(from);
  Chunk chunk(size, from.format.floats);
  gpu::Array<gpu::TableCounts> found;
  std::vector<uint64_t> keys;
  std::vector<uint32_t> counts;
  std::vector<const float*> rows;
  for (int64_t first = 0; first < from.slot_count; first += size) {
    gpu::CurrentQueue().Fill(found.Reserve(1), 0, sizeof(gpu::TableCounts));
    gpu::CollectTouched(from, first, std::min(size, from.slot_count - first), chunk.device,
                        found.data(), chunk.scratch.data());
    const gpu::TableCounts touched = gpu::Fetch(found.data());
    chunk.Copy(chunk.host, chunk.device, touched.keys, touched.rows);
    gpu::CurrentQueue().Wait();
    keys.clear();
    counts.clear();
    rows.clear();
    for (const TableSlot& record :
         std::span(chunk.host.records, static_cast<size_t>(touched.keys))) {
      keys.push_back(record.key);
      counts.push_back(record.count);
      rows.push_back(record.state == TableSlot::kWaiting
                         ? nullptr
                         : chunk.host.rows + (record.state - TableSlot::kFirstRow) * chunk.floats);
    }
    to.Overwrite(keys, counts.data(), rows.data());
  }
}

void RefreshKeys(const gpu::TableView& from, const gpu::TableView& to) {
  const int64_t size = KeysPerChunk(to);
  gpu::Array<float*> scratch;
  for (int64_t first = 0; first < to.slot_count; first += size) {
    gpu::Refresh(from, to, first, std::min(size, to.slot_count - first), scratch.Reserve(2 * size));
  }
}

}  // namespace hedgerow

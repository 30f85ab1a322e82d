#include "framework/cuda/table_transfer.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "kernels/cpu/parallel.h"
#include "kernels/gpu/array.h"

namespace hedgerow {
namespace {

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

void UploadEntries(std::span<const Shard::Entry> entries, const RowLayout& layout,
                   const gpu::TableView& to) {
  constexpr size_t kQueues = 3;
  // The table may have just been made there.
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

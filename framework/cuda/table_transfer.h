#pragma once

#include <span>

#include "framework/table/shard.h"
#include "framework/table/table.h"
#include "kernels/cuda/table.h"

// Moves keys between a host table and one on a GPU, in chunks, so that little memory is needed
// beside the two.
namespace hedgerow {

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

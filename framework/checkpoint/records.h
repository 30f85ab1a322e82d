#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "framework/checkpoint/table_file.h"

// Reads the records of a saved table without loading it.
namespace hedgerow::checkpoint {

enum class RecordList : uint8_t { kErased, kRows, kWaiting };

// Visits each record of a shard's segment. The checksum is verified only after the last one.
void ForEachRecord(const TableLayer& layer, int shard,
                   FunctionRef<void(RecordList, uint64_t key, std::string_view record)> visit);

// The keys whose rows the deltas change or erase.
KeyHashes ChangedKeys(std::span<const TableLayer> deltas);

// One of the lists of records in a segment.
struct StoredList {
  const ReadableFile* file;
  int64_t offset;
  int64_t count;
  RecordFormat format;
};

// Visits the list's records whose keys have one of the rising `hashes`, in order. It reads little
// else, and so verifies no checksum.
void FindRecords(StoredList list, std::span<const uint64_t> hashes,
                 FunctionRef<void(const char* record)> visit);

}  // namespace hedgerow::checkpoint

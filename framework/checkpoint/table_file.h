#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "framework/checkpoint/segment.h"
#include "framework/checkpoint/slices.h"
#include "framework/table/table.h"

// The file of one table: a segment for each shard, holding a record for each row and then one for
// each waiting key, both in order of hash.
namespace hedgerow::checkpoint {

// A record is the key, its count and, for a row, the floats. It does not follow KeyStats: a field
// that joins the record must be announced in the manifest.
inline constexpr int64_t kCountAt = sizeof(uint64_t);
inline constexpr int64_t kFloatsAt = kCountAt + sizeof(uint32_t);

constexpr int64_t RecordBytes(int64_t floats) {
  return kFloatsAt + floats * int64_t{sizeof(float)};
}

// How many records are written or read at a time.
constexpr int64_t RecordsPerPiece(int64_t floats) { return kPieceBytes / RecordBytes(floats) + 1; }

// Writes and syncs the file, and returns its entry for the manifest.
proto::SavedTable SaveTable(FileSystem& files, const std::string& path, const std::string& name,
                            const Table& table);

// Refuses an entry whose sizes disagree.
void CheckEntry(const proto::SavedTable& saved);

// `saved` has passed CheckEntry, and has the width of the table, which is empty and may have any
// number of shards. Waiting keys count as extra state.
void LoadTable(const proto::SavedTable& saved, std::span<const StoredSegment> segments,
               ExtraState extra, Table& table);

}  // namespace hedgerow::checkpoint

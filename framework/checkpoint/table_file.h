#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "framework/checkpoint/segment.h"
#include "framework/checkpoint/slices.h"
#include "framework/cluster/cluster.h"
#include "framework/table/table.h"

// The files of one table have a segment for each shard. That holds three lists of records, each in
// order of hash: erased keys, rows, and waiting keys. A delta has only those that changed.
namespace hedgerow::checkpoint {

// A record holds the key, then its count and day if `has_stats`, and then a row's weights and
// state. The layout is independent of KeyStats: a new field must be announced in the manifest.
struct RecordFormat {
  static constexpr int64_t kCountAt = sizeof(uint64_t);
  static constexpr int64_t kDayAt = kCountAt + sizeof(uint32_t);

  bool has_stats = false;
  RowPrecision precision = RowPrecision::kFp32;
  int64_t width = 0;
  int64_t weight_bytes = 0;
  int64_t state_bytes = 0;

  int64_t row_at() const { return has_stats ? kDayAt + int64_t{sizeof(uint32_t)} : kCountAt; }
  int64_t bytes() const { return row_at() + weight_bytes + state_bytes; }
  // How many records are written or read at a time.
  int64_t per_piece() const { return kPieceBytes / bytes() + 1; }
  // Whether the weights and state that lie at `row` in a record are finite.
  bool IsFinite(const char* row) const;
};

struct RecordFormats {
  RecordFormat erased;
  RecordFormat row;
  RecordFormat waiting;
};

// A table's entry in one generation, which has passed CheckEntry, and its segments.
struct TableLayer {
  const proto::SavedTable* saved;
  std::span<const StoredSegment> segments;
};

// A set of keys, each as its math::Mix, in rising order.
using KeyHashes = std::vector<uint64_t>;

// The table's entry for the manifest, without the segments that SaveTable adds.
proto::SavedTable DescribeTable(const std::string& name, const Table& table);
// Refuses an entry whose sizes disagree.
void CheckEntry(const proto::SavedTable& saved);

RowPrecision PrecisionOf(const proto::SavedTable& saved);
RowLayout LayoutOf(const proto::SavedTable& saved);
TableClock ClockOf(const proto::SavedTable& saved);
RecordFormats FormatsOf(const proto::SavedTable& saved);
// The length of each list in the shard's segment, be it of a full save or of a delta.
proto::SavedTable::Records RecordsOf(const proto::SavedTable::Shard& shard);
__uint128_t SegmentBytes(const proto::SavedTable::Shard& shard, const RecordFormats& formats);

// Each rank writes and syncs the file of its share, at its own `path`. Completes the leader's
// `saved`.
void SaveTable(FileSystem& files, const std::string& path, const Table& table, bool delta,
               Cluster& cluster, proto::SavedTable& saved);

// Loads a full save and its deltas into an empty table of their width, with any number of shards.
// The table must have their precision, or be FP32, in which case the rows are decoded. It takes
// only its rank's share of the keys, and reads only the segments that hold some. With `only`,
// it takes just those keys, and verifies no checksum.
void LoadTable(std::span<const TableLayer> layers, ExtraState extra, bool keep_waiting,
               Table& table, const KeyHashes* only = nullptr);

// Refuses any damage that LoadTable would, and floats that are not finite. The first layer may be a
// delta.
void VerifyTable(std::span<const TableLayer> layers);

}  // namespace hedgerow::checkpoint

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "framework/checkpoint/table_file.h"

namespace hedgerow::checkpoint {

// The rows that some deltas change in a table that is loaded for scoring, and the keys that they
// erase. They are read and checked in advance, so the table is blocked only while rows are copied.
class TableDelta {
 public:
  // `layers` are deltas in order, and the first follows the state that `table` holds. Only reads
  // the table. Refuses damage, and changes that do not come to the last manifest's number of rows.
  TableDelta(std::span<const TableLayer> layers, const Table& table);

  // The table must be the constructor's, and unchanged since. This can fail only for lack of
  // memory, which leaves the table between two states.
  void ApplyTo(Table& table) const;

 private:
  void ReadErased(const TableLayer& layer);
  void CountRowsAfter(const Table& table);

  // As many shards as the table has, and the same layout.
  std::unique_ptr<Table> changed_;
  // These have an entry for each shard. The keys are sorted and distinct.
  std::vector<std::vector<uint64_t>> erased_;
  std::vector<int64_t> rows_after_;
};

}  // namespace hedgerow::checkpoint

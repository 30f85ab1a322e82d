#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "framework/checkpoint/table_file.h"

namespace hedgerow::checkpoint {

// What some deltas change in a table that was loaded for scoring, read and checked ahead, so that
// the table is held up only while rows are copied. It keeps the changed rows and the erased keys.
class TableDelta {
 public:
  // `layers` are deltas in order, and the first follows the state that `table` holds. Only reads
  // the table. Refuses damage, and changes that do not come to the last manifest's number of rows.
  TableDelta(std::span<const TableLayer> layers, const Table& table);

  // For the same table, still unchanged. It can fail only for lack of memory, which leaves the
  // table between two states.
  void ApplyTo(Table& table) const;

 private:
  void ReadErased(const TableLayer& layer);
  void CountRowsAfter(const Table& table);

  // As many shards as the table has, and the same layout.
  std::unique_ptr<Table> changed_;
  // These two go by shard. The keys are sorted and distinct.
  std::vector<std::vector<uint64_t>> erased_;
  std::vector<int64_t> rows_after_;
};

}  // namespace hedgerow::checkpoint

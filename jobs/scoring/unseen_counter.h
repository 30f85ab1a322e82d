#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "executor/executor.h"
#include "jobs/scoring/column_lookups.h"

namespace hedgerow {

// Counts the keys of scored batches that no table has a row for. It reads what the step's lookups
// have found where it can, and otherwise probes the host's tables, which scoring never changes.
class UnseenCounter {
 public:
  // `lookups` must outlive this object, and `executor` the last call of Add.
  UnseenCounter(const ColumnLookups& lookups, Executor& executor);

  const Unseen& counts() const { return counts_; }
  void Clear();
  // Adds the executor's last step. Ranks call it together, each with its own number of examples.
  void Add(int64_t examples);
  // Gives every rank the counts of all.
  void SumOverRanks();

 private:
  struct Source {
    const ColumnLookups::Feed* feed;
    const LoDTensor* keys;
    std::vector<const Table*> tables = {};
    const LoDTensor* index = nullptr;
    std::vector<const SelectedRows*> pulled = {};
  };

  void CountPulled(const Source& source, std::span<UnseenColumn> columns);
  void CountProbed(const Source& source, std::span<UnseenColumn> columns);
  // These two give 1 for each key that has no row, on this rank or at its owner.
  std::vector<uint8_t> Probe(const Source& source, std::span<const uint64_t> keys);
  std::vector<uint8_t> AskOwners(const Source& source, std::span<const uint64_t> keys);

  Cluster* cluster_;
  std::vector<Source> sources_;
  Unseen counts_;
  // Scratch.
  RowLocations found_;
  RowLocations also_found_;
  std::vector<int64_t> sums_;
  KeyGroups groups_;
};

}  // namespace hedgerow

#include "jobs/editing/row_pruning.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "jobs/editing/variables.h"

namespace hedgerow {
namespace {

struct RankedRow {
  double magnitude;
  uint64_t key;
};

double SumOfSquares(const Table& table, const float* row, std::vector<float>& scratch) {
  if (row == nullptr) return 0;
  scratch.resize(static_cast<size_t>(table.width()));
  table.ReadWeights(row, scratch.data());
  double sum = 0;
  for (const double weight : scratch) sum += weight * weight;
  return sum;
}

double Magnitude(const Table& table, const Shard::Entry& entry, std::vector<float>& scratch) {
  double sum = SumOfSquares(table, entry.slot.row(), scratch);
  for (const Table* part : table.parts()) {
    sum += SumOfSquares(*part, SlotOf(*part, entry.key).row(), scratch);
  }
  return std::sqrt(sum);
}

// Adds the keys of all but the `keep` best rows.
void AddExcess(std::vector<RankedRow>& rows, int64_t keep, std::vector<uint64_t>& keys) {
  if (keep >= std::ssize(rows)) return;
  const auto first_dropped = rows.begin() + keep;
  std::ranges::nth_element(rows, first_dropped, [](const RankedRow& a, const RankedRow& b) {
    return a.magnitude != b.magnitude ? a.magnitude > b.magnitude : a.key < b.key;
  });
  for (auto row = first_dropped; row != rows.end(); ++row) keys.push_back(row->key);
}

}  // namespace

Removal PruneRows(Table& table, const RowLimits& limits) {
  std::vector<uint64_t> doomed;
  std::vector<RankedRow> passed;
  std::vector<float> scratch;
  ForEachKey(table, [&](const Shard::Entry& entry) {
    // A row that training has never counted came from elsewhere.
    const uint32_t count = entry.slot.stats().count;
    if (count > 0 && count < limits.min_count) return doomed.push_back(entry.key);
    if (entry.slot.row() == nullptr) return;
    const double magnitude = Magnitude(table, entry, scratch);
    if (magnitude < limits.min_magnitude) return doomed.push_back(entry.key);
    if (limits.max_rows) passed.push_back({magnitude, entry.key});
  });
  if (limits.max_rows) AddExcess(passed, *limits.max_rows, doomed);
  return table.Erase(doomed);
}

}  // namespace hedgerow

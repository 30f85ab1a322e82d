#include "framework/table/budget.h"

#include <algorithm>
#include <bit>
#include <compare>
#include <optional>

#include "framework/table/ageing.h"
#include "framework/table/ctr_rows.h"
#include "framework/table/key_stats.h"
#include "framework/table/shard.h"
#include "framework/table/starting_rows.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

// The index takes 16 bytes a key, and is between 64% and 80% full.
constexpr int64_t kIndexBytes = 23;
constexpr int64_t kHeadroomDivisor = 20;

// The bytes that a row counts against the budget. The copy of a starting row is left out, or the
// number of epochs to come would decide which keys are evicted.
int64_t RowBytes(const Table& table) {
  return kIndexBytes + static_cast<int64_t>(table.layout().row_bytes()) -
         StartingRowFloats(table) * int64_t{sizeof(float)};
}

// Keys are evicted in rising order of priority. The lower 64 bits are the key's hash, which is
// unique and breaks ties without favouring small keys.
using Priority = __uint128_t;

struct Candidate {
  Priority priority;
  // What evicting it saves.
  int64_t cost;
};

// Evicts keys until `excess` is saved. It counts bytes if `bytes` is set, and otherwise rows, so
// that waiting keys stay.
class Eviction {
 public:
  Eviction(Table& table, Cluster& cluster, bool bytes, int64_t excess)
      : table_(&table), cluster_(&cluster), bytes_(bytes), excess_(excess) {
    if (table.options().evict_by == EvictBy::kScore) scores_.emplace(table);
  }

  Removal Run() const {
    // Hashing spreads the least valuable keys evenly, so a few from each shard are nearly always
    // enough.
    const int64_t keys = bytes_ ? excess_ / RowBytes(*table_) : excess_;
    int64_t per_shard = keys / table_->shard_count() * 5 / 4 + 32;
    std::optional<Priority> last;
    for (; !last; per_shard *= 2) last = FindLastToEvict(static_cast<size_t>(per_shard));
    return table_->EraseIf([&](uint64_t key, KeyStats stats, const float* row) {
      return (bytes_ || row != nullptr) && PriorityOf(key, stats, row) <= *last;
    });
  }

 private:
  static constexpr Priority kHighest = ~Priority{0};

  Priority PriorityOf(uint64_t key, KeyStats stats, const float* row) const {
    const uint64_t day = stats.day();
    // Positive floats sort as their bits do. A waiting key has no score.
    const float score = scores_ && row != nullptr ? std::max(0.0F, scores_->Score(row)) : 0;
    const uint64_t merit = scores_ ? std::bit_cast<uint32_t>(score) : SeenCount(stats.count);
    const bool by_age = table_->options().evict_by == EvictBy::kAge;
    return Priority{by_age ? day << 32 | merit : merit << 32 | day} << 64 | math::Mix(key);
  }

  // The priority of the last key to evict. It is empty if `per_shard` candidates from each shard
  // are too few to tell.
  std::optional<Priority> FindLastToEvict(size_t per_shard) const {
    std::vector<std::vector<Candidate>> lowest(static_cast<size_t>(table_->shard_count()));
    std::vector<Priority> first_omitted(lowest.size(), kHighest);
    cpu::ParallelFor(table_->shard_count(), [&](int64_t shard) {
      std::vector<Candidate> all = CandidatesOf(shard);
      const auto end = all.begin() + static_cast<ptrdiff_t>(std::min(per_shard, all.size()));
      std::ranges::nth_element(all, end, {}, &Candidate::priority);
      if (end != all.end()) first_omitted[static_cast<size_t>(shard)] = end->priority;
      lowest[static_cast<size_t>(shard)].assign(all.begin(), end);
    });
    std::vector<Candidate> merged;
    for (const std::vector<Candidate>& part : lowest)
      merged.insert(merged.end(), part.begin(), part.end());
    std::ranges::sort(merged, {}, &Candidate::priority);
    const Priority last = LowestThatSuffices(std::move(merged));
    if (cluster_->Any(last > std::ranges::min(first_omitted))) return std::nullopt;
    return last;
  }

  // The lowest priority at which evicting saves enough, or kHighest if none does. It bisects, so
  // that no rank need see another's candidates.
  Priority LowestThatSuffices(std::vector<Candidate> sorted) const {
    for (size_t i = 1; i < sorted.size(); ++i) sorted[i].cost += sorted[i - 1].cost;
    Priority low = 0;
    for (Priority high = kHighest; low < high;) {
      const Priority middle = low + (high - low) / 2;
      const auto kept = std::ranges::upper_bound(sorted, middle, {}, &Candidate::priority);
      if (cluster_->Sum(kept == sorted.begin() ? 0 : std::prev(kept)->cost) >= excess_) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  std::vector<Candidate> CandidatesOf(int64_t shard) const {
    std::vector<Candidate> all;
    const int64_t floats = scores_ ? table_->layout().floats() : 0;
    table_->shard(shard).ForEach(floats, [&](const Shard::Entry& entry) {
      const float* row = entry.slot.row();
      if (!bytes_ && row == nullptr) return;
      all.push_back(
          {PriorityOf(entry.key, entry.slot.stats(), row), bytes_ ? BytesOf(shard, entry) : 1});
    });
    return all;
  }

  int64_t BytesOf(int64_t shard, const Shard::Entry& entry) const {
    if (entry.slot.row() == nullptr) return kIndexBytes;
    int64_t bytes = row_bytes_;
    for (const Table* part : table_->parts()) {
      if (part->shard(shard).Find(entry.key).row() != nullptr) bytes += RowBytes(*part);
    }
    return bytes;
  }

  Table* table_;
  int64_t row_bytes_ = RowBytes(*table_);
  Cluster* cluster_;
  bool bytes_;
  int64_t excess_;
  std::optional<CtrRows> scores_;
};

Removal Enforce(Table& table, Cluster& cluster, bool bytes, int64_t limit) {
  const int64_t used = cluster.Sum(bytes ? BudgetedBytes(table) : table.rows());
  if (used <= limit) return {};
  const int64_t excess = used - (limit - limit / kHeadroomDivisor);
  return SumOverRanks(Eviction(table, cluster, bytes, excess).Run(), cluster);
}

}  // namespace

int64_t BudgetedBytes(const Table& table) {
  int64_t bytes = table.rows() * RowBytes(table) + table.waiting() * kIndexBytes;
  for (const Table* part : table.parts()) bytes += part->rows() * RowBytes(*part);
  return bytes;
}

Removal EnforceBudget(Table& table, Cluster& cluster) {
  const TableOptions& options = table.options();
  Removal removal;
  if (options.is_static) return removal;
  if (options.max_keys != 0) removal += Enforce(table, cluster, false, options.max_keys);
  if (options.max_bytes != 0) removal += Enforce(table, cluster, true, options.max_bytes);
  return removal;
}

}  // namespace hedgerow

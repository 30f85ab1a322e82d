#include "framework/table/budget.h"

#include <algorithm>
#include <bit>
#include <compare>
#include <optional>

#include "framework/table/ageing.h"
#include "framework/table/ctr_rows.h"
#include "framework/table/key_stats.h"
#include "framework/table/probe.h"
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

constexpr Priority kHighest = ~Priority{0};

struct Candidate {
  Priority priority;
  uint64_t key;
  // What evicting it saves.
  int64_t cost;
};

// A shard's keys of lowest priority. All its others have at least `bound`.
struct Lowest {
  std::vector<Candidate> candidates;
  Priority bound = kHighest;

  void KeepAtMost(size_t count) {
    if (candidates.size() <= count) return;
    const auto end = candidates.begin() + static_cast<ptrdiff_t>(count);
    std::ranges::nth_element(candidates, end, {}, &Candidate::priority);
    bound = end->priority;
    candidates = {candidates.begin(), end};
  }
};

// Evicts keys until `excess` is saved. It counts bytes if `bytes` is set, and otherwise rows, so
// that waiting keys stay. The shards' shortlists spare it most scans, and change no result.
class Eviction {
 public:
  Eviction(Table& table, Cluster& cluster, bool bytes, int64_t excess)
      : table_(&table),
        cluster_(&cluster),
        bytes_(bytes),
        excess_(excess),
        lowest_(static_cast<size_t>(table.shard_count())) {
    if (table.options().evict_by == EvictBy::kScore) scores_.emplace(table);
  }

  Removal Run() {
    // Hashing spreads the least valuable keys evenly, so a few from each shard are nearly always
    // enough. As many again are left for later evictions.
    const int64_t keys = bytes_ ? excess_ / RowBytes(*table_) : excess_;
    int64_t per_shard = 2 * keys / table_->shard_count() + 32;
    std::optional<Priority> last;
    for (bool scans = false; !last; scans = true, per_shard *= 2) {
      cpu::ParallelFor(table_->shard_count(), [&](int64_t shard) {
        std::optional<Shard::Shortlist>& list = table_->shard(shard).shortlist();
        const bool serves = !scans && list && list->has_waiting == bytes_;
        Lowest& own = lowest_[shard] = serves ? Revisit(shard, *list) : Scan(shard);
        if (!serves || std::ssize(own.candidates) > 2 * per_shard) own.KeepAtMost(per_shard);
      });
      last = FindLastToEvict();
    }
    const Removal removal = table_->EraseByShard([&](int64_t shard, std::vector<uint64_t>& gone) {
      for (const Candidate& candidate : lowest_[shard].candidates) {
        if (candidate.priority <= *last) gone.push_back(candidate.key);
      }
    });
    // A score can fall by rounding, as its row catches up with the decay.
    if (!scores_) cpu::ParallelFor(table_->shard_count(), [&](int64_t i) { Shortlist(i, *last); });
    return removal;
  }

 private:
  Priority PriorityOf(uint64_t key, KeyStats stats, const float* row) const {
    const uint64_t day = stats.day();
    // Positive floats sort as their bits do. A waiting key has no score.
    const float score = scores_ && row != nullptr ? std::max(0.0F, scores_->Score(row)) : 0;
    const uint64_t merit = scores_ ? std::bit_cast<uint32_t>(score) : SeenCount(stats.count);
    const bool by_age = table_->options().evict_by == EvictBy::kAge;
    return Priority{by_age ? day << 32 | merit : merit << 32 | day} << 64 | math::Mix(key);
  }

  void Consider(int64_t shard, const Shard::Entry& entry, Lowest& lowest) const {
    const float* row = entry.slot.row();
    if (!bytes_ && row == nullptr) return;
    const Priority priority = PriorityOf(entry.key, entry.slot.stats(), row);
    if (priority < lowest.bound)
      lowest.candidates.push_back({priority, entry.key, bytes_ ? BytesOf(shard, entry) : 1});
  }

  Lowest Scan(int64_t shard) const {
    Lowest lowest;
    table_->shard(shard).ForEach(
        scores_ ? table_->layout().floats() : 0,
        [&](const Shard::Entry& entry) { Consider(shard, entry, lowest); });
    return lowest;
  }

  Lowest Revisit(int64_t shard, const Shard::Shortlist& list) const {
    Lowest lowest{{}, list.bound};
    lowest.candidates.reserve(list.keys.size());
    const std::span<const Shard> shards(&table_->shard(0), lowest_.size());
    for (std::span rest(list.keys); !rest.empty();) {
      const std::span keys = rest.first(std::min<size_t>(rest.size(), Probe::kMostKeys));
      const Probe probe(shards, keys);
      for (int64_t i = 0; i < std::ssize(keys); ++i) Consider(shard, {keys[i], probe[i]}, lowest);
      rest = rest.subspan(keys.size());
    }
    return lowest;
  }

  void Shortlist(int64_t shard, Priority last_evicted) const {
    Shard::Shortlist list{lowest_[shard].bound, bytes_};
    list.keys.reserve(2 * lowest_[shard].candidates.size());
    for (const Candidate& candidate : lowest_[shard].candidates) {
      if (candidate.priority > last_evicted) list.keys.push_back(candidate.key);
    }
    table_->shard(shard).shortlist() = std::move(list);
  }

  // The lowest priority at which evicting saves enough, or nothing if the candidates are too few to
  // tell. It is a quickselect in all shards at once, so no rank need see another's candidates.
  std::optional<Priority> FindLastToEvict() {
    std::vector<std::span<Candidate>> open;
    open.reserve(lowest_.size());
    for (Lowest& own : lowest_) open.emplace_back(own.candidates);
    std::vector<size_t> below(open.size());
    Priority last = kHighest;
    int64_t needed = excess_;
    while (const std::optional<Priority> pivot = ChoosePivot(open)) {
      int64_t saved = 0;
      for (size_t i = 0; i < open.size(); ++i) below[i] = Partition(open[i], *pivot, saved);
      saved = cluster_->Sum(saved);
      const bool suffices = saved >= needed;
      if (suffices) last = *pivot;
      if (!suffices) needed -= saved;
      for (size_t i = 0; i < open.size(); ++i) {
        open[i] = suffices ? open[i].first(below[i]) : open[i].subspan(below[i]);
        // The pivot is settled. It came first in its shard, and is there still.
        if (!open[i].empty() && open[i].front().priority == *pivot) open[i] = open[i].subspan(1);
      }
    }
    if (cluster_->Any(last > std::ranges::min_element(lowest_, {}, &Lowest::bound)->bound))
      return std::nullopt;
    return last;
  }

  // Moves those up to the pivot to the front, adds up their costs, and returns their number. It has
  // no branch, as none could be predicted.
  static size_t Partition(std::span<Candidate> candidates, Priority pivot, int64_t& costs) {
    size_t count = 0;
    for (Candidate& candidate : candidates) {
      const bool is_below = candidate.priority <= pivot;
      costs += is_below ? candidate.cost : 0;
      std::swap(candidate, candidates[count]);
      count += is_below ? 1 : 0;
    }
    return count;
  }

  // One of the open candidates of any rank, which it moves to the front of its shard's.
  std::optional<Priority> ChoosePivot(std::span<const std::span<Candidate>> open) const {
    const std::span<Candidate> most = std::ranges::max(open, {}, &std::span<Candidate>::size);
    const int64_t rank = cluster_->rank();
    for (int64_t owner = 0; owner < cluster_->ranks(); ++owner) {
      const bool gives = rank == owner && !most.empty();
      if (!cluster_->Any(gives)) continue;
      // Any place will do, as long as an order left by earlier rounds does not favour it.
      if (gives)
        std::swap(most.front(),
                  most[math::ScaleToRange(most.back().key * math::kGoldenStride, most.size())]);
      const Priority own = gives ? most.front().priority : 0;
      const auto half = [&](int shift) {
        return Priority{static_cast<uint64_t>(cluster_->Sum(static_cast<int64_t>(own >> shift)))};
      };
      const Priority high = half(64);
      return high << 64 | half(0);
    }
    return std::nullopt;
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
  std::vector<Lowest> lowest_;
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

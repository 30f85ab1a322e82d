#include "framework/table/budget.h"

#include <algorithm>
#include <array>
#include <bit>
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

// Keys are evicted in rising order of priority. The upper 64 bits are the key's level, which
// `evict_by` defines. The lower are its hash, which is unique and breaks ties without favouring
// small keys. Shards are ranges of the hash, so a level's keys go shard by shard.
using Priority = __uint128_t;

constexpr Priority kHighest = ~Priority{0};

Priority PriorityOf(uint64_t level, uint64_t key) { return Priority{level} << 64 | math::Mix(key); }

// What evicting a shard's candidates would save, level by level.
class Tally {
 public:
  // Most keys share a few levels, which are added up in a small cache so that few are sorted.
  void Add(uint64_t level, int64_t saving) {
    Level& cached = cache_[level * math::kGoldenStride >> (64 - kCacheBits)];
    if (cached.level != level) {
      if (cached.saving > 0) levels_.push_back(cached);
      cached = {level, 0};
    }
    cached.saving += saving;
  }

  // Call it after the last Add.
  void Finish() {
    std::ranges::copy_if(cache_, std::back_inserter(levels_), &Level::saving);
    std::ranges::sort(levels_, {}, &Level::level);
    for (size_t i = 1; i < levels_.size(); ++i) levels_[i].saving += levels_[i - 1].saving;
  }

  int64_t SavingBelow(uint64_t level) const {
    const auto end = std::ranges::lower_bound(levels_, level, {}, &Level::level);
    return end == levels_.begin() ? 0 : end[-1].saving;
  }

 private:
  static constexpr int kCacheBits = 5;

  struct Level {
    uint64_t level = 0;
    int64_t saving = 0;
  };

  std::array<Level, 1 << kCacheBits> cache_ = {};
  std::vector<Level> levels_;
};

// Some keys of one shard, and the level of each.
struct Candidates {
  std::vector<Shard::Entry> entries;
  std::vector<uint64_t> levels;
  Tally tally;
};

// Evicts the keys of lowest priority. It counts bytes if `bytes` is set, and otherwise rows, so
// that waiting keys stay. The shards' shortlists spare it most scans, and change no result.
class Eviction {
 public:
  Eviction(Table& table, Cluster& cluster, bool bytes)
      : table_(&table),
        cluster_(&cluster),
        bytes_(bytes),
        shards_(static_cast<size_t>(table.shard_count())) {
    if (table.options().evict_by == EvictBy::kScore) scores_.emplace(table);
  }

  // Saves `excess` out of `used`. If it must scan, it lists about `spare` more for later evictions.
  Removal Run(int64_t used, int64_t excess, int64_t spare) {
    constexpr int64_t kSampleKeys = 2048;
    const int64_t stride = used / (bytes_ ? row_bytes_ : 1) / kSampleKeys + 1;
    std::optional<Priority> last;
    if (TakeShortlists()) last = LowestThatSaves(excess);
    for (int64_t wanted = excess + spare; !last; wanted *= 2) {
      Scan(kHighest, stride);
      Scan(LowestThatSaves(wanted / stride + 1).value_or(kHighest), 1);
      last = LowestThatSaves(excess);
      if (!last && bound_ == kHighest) last = kHighest;
    }
    const Removal removal = table_->EraseByShard(
        [&](int64_t shard, std::vector<uint64_t>& gone) { Split(shards_[shard], *last, gone); });
    // A score can fall by rounding, as its row catches up with the decay.
    for (int64_t i = 0; i < table_->shard_count() && !scores_; ++i) {
      table_->shard(i).shortlist() = {bound_, bytes_, std::move(shards_[i].entries)};
    }
    return removal;
  }

 private:
  // It is never the highest of its type, since a day has fewer than 32 bits.
  uint64_t LevelOf(Slot slot) const {
    const KeyStats stats = slot.stats();
    const uint64_t day = stats.day();
    // Positive floats sort as their bits do. A waiting key has no score.
    const float* row = slot.row();
    const float score = scores_ && row != nullptr ? std::max(0.0F, scores_->Score(row)) : 0;
    const uint64_t merit = scores_ ? std::bit_cast<uint32_t>(score) : SeenCount(stats.count);
    return by_age_ ? day << 32 | merit : merit << 32 | day;
  }

  int64_t SavingOf(int64_t shard, const Shard::Entry& entry) const {
    if (!bytes_) return 1;
    if (entry.slot.row() == nullptr) return kIndexBytes;
    int64_t bytes = row_bytes_;
    for (const Table* part : table_->parts()) {
      if (part->shard(shard).Find(entry.key).row() != nullptr) bytes += RowBytes(*part);
    }
    return bytes;
  }

  // Makes the candidates those up to `bound`, among one key in `stride`.
  void Scan(Priority bound, int64_t stride) {
    bound_ = bound;
    cpu::ParallelFor(table_->shard_count(), [&](int64_t shard) {
      std::vector<Shard::Entry> entries;
      const auto consider = [&](const Shard::Entry& entry) {
        if (!bytes_ && entry.slot.row() == nullptr) return;
        if (PriorityOf(LevelOf(entry.slot), entry.key) <= bound) entries.push_back(entry);
      };
      table_->shard(shard).ForEach(scores_ ? table_->layout().floats() : 0, consider, stride);
      Weigh(shard, std::move(entries));
    });
  }

  // Makes the shortlists the candidates, unless any shard of any rank lacks one.
  bool TakeShortlists() {
    bool lacks = false;
    for (int64_t i = 0; i < table_->shard_count(); ++i) {
      const std::optional<Shard::Shortlist>& list = table_->shard(i).shortlist();
      lacks |= !list || list->has_waiting != bytes_;
      if (list) bound_ = list->bound;
    }
    if (cluster_->Any(lacks)) return false;
    cpu::ParallelFor(table_->shard_count(), [&](int64_t i) {
      Shard& shard = table_->shard(i);
      std::optional<Shard::Shortlist> list = std::exchange(shard.shortlist(), std::nullopt);
      for (Shard::Entry& entry : list->entries) {
        if (bytes_ && entry.slot.row() == nullptr) entry.slot = shard.Find(entry.key);
      }
      Weigh(i, std::move(list->entries));
    });
    return true;
  }

  // Makes the shard's candidates those of `entries` that are within the bound.
  void Weigh(int64_t shard, std::vector<Shard::Entry> entries) {
    constexpr size_t kAhead = 24;
    const Priority bound = bound_;
    std::vector<uint64_t> levels(entries.size());
    size_t kept = 0;
    for (size_t i = 0; i < entries.size(); ++i) {
      if (i + kAhead < entries.size()) PrefetchRow(entries[i + kAhead].slot.row(), 0);
      const Shard::Entry entry = entries[kept] = entries[i];
      const uint64_t level = levels[kept] = LevelOf(entry.slot);
      kept += PriorityOf(level, entry.key) <= bound ? 1 : 0;
    }
    entries.erase(entries.begin() + static_cast<ptrdiff_t>(kept), entries.end());
    Tally tally;
    for (size_t i = 0; i < kept; ++i) tally.Add(levels[i], SavingOf(shard, entries[i]));
    tally.Finish();
    shards_[shard] = {std::move(entries), std::move(levels), std::move(tally)};
  }

  // Moves the keys up to `last` into `gone`. It has no branch, as none could be predicted.
  static void Split(Candidates& own, Priority last, std::vector<uint64_t>& gone) {
    gone.resize(own.entries.size());
    size_t kept = 0;
    for (size_t i = 0; i < gone.size(); ++i) {
      const uint64_t key = gone[i - kept] = (own.entries[kept] = own.entries[i]).key;
      kept += PriorityOf(own.levels[i], key) > last ? 1 : 0;
    }
    gone.resize(gone.size() - kept);
    own.entries.erase(own.entries.begin() + static_cast<ptrdiff_t>(kept), own.entries.end());
  }

  // What the candidates of all ranks save below `level`, and at it in the shards before `shard`.
  int64_t SavingBefore(uint64_t level, uint64_t shard) const {
    int64_t saving = 0;
    for (size_t i = 0; i < shards_.size(); ++i) {
      saving += shards_[i].tally.SavingBelow(i < shard ? level + 1 : level);
    }
    return cluster_->Sum(saving);
  }

  // The lowest priority up to which the candidates save `needed`, or nothing if they are too few.
  // It finds the level and then the shard by bisection, so no rank need see another's candidates.
  std::optional<Priority> LowestThatSaves(int64_t needed) const {
    if (SavingBefore(UINT64_MAX, 0) < needed) return std::nullopt;
    uint64_t level = 0;
    for (uint64_t bit = uint64_t{1} << 63; bit != 0; bit >>= 1) {
      if (SavingBefore(level | bit, 0) < needed) level |= bit;
    }
    uint64_t shard = 0;
    for (uint64_t bit = std::bit_floor(shards_.size()); bit != 0; bit >>= 1) {
      if (SavingBefore(level, shard | bit) < needed) shard |= bit;
    }
    const uint64_t hash =
        HashThatSaves(static_cast<int64_t>(shard), level, needed - SavingBefore(level, shard));
    return Priority{level} << 64 | static_cast<uint64_t>(cluster_->Sum(static_cast<int64_t>(hash)));
  }

  // The lowest hash up to which a shard's candidates of one level save `needed`. It is 0 on the
  // ranks that do not own the shard.
  uint64_t HashThatSaves(int64_t shard, uint64_t level, int64_t needed) const {
    const Candidates& own = shards_[shard];
    std::vector<std::pair<uint64_t, int64_t>> tied;
    for (size_t i = 0; i < own.entries.size(); ++i) {
      if (own.levels[i] != level) continue;
      tied.emplace_back(math::Mix(own.entries[i].key), SavingOf(shard, own.entries[i]));
    }
    std::ranges::sort(tied);
    for (const auto& [hash, saving] : tied) {
      needed -= saving;
      if (needed <= 0) return hash;
    }
    return 0;
  }

  Table* table_;
  int64_t row_bytes_ = RowBytes(*table_);
  bool by_age_ = table_->options().evict_by == EvictBy::kAge;
  Cluster* cluster_;
  bool bytes_;
  std::vector<Candidates> shards_;
  // Unless the candidates are a sample, every other key has a higher priority than this.
  Priority bound_ = 0;
  std::optional<CtrRows> scores_;
};

Removal Enforce(Table& table, Cluster& cluster, bool bytes, int64_t limit) {
  // A longer shortlist makes scans rarer, and each eviction slower.
  constexpr int64_t kSpareHeadrooms = 2;
  const int64_t used = cluster.Sum(bytes ? BudgetedBytes(table) : table.rows());
  if (used <= limit) return {};
  const int64_t headroom = limit / kHeadroomDivisor;
  return SumOverRanks(Eviction(table, cluster, bytes)
                          .Run(used, used - limit + headroom, kSpareHeadrooms * headroom),
                      cluster);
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

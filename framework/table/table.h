#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "framework/table/row_layout.h"
#include "framework/table/table_options.h"
#include "kernels/cpu/function_ref.h"
#include "kernels/math/lazy_decay.h"
#include "kernels/math/random.h"

namespace hedgerow {

class Arena;
class Initializer;
class Misses;
class Shard;
class Table;

// What changes for all of a table's keys at once. It is saved with the table.
struct TableClock {
  uint32_t day = 0;
  // The next day begins only with its data, so that a day's own keys count as trained today.
  bool day_ended = false;
  math::DecayClock decay = {};
  // The logarithm of the product of all decays of the CTR accessor's shows and clicks.
  double log_count_decay = 0;

  // The clock as it will be once the next key is seen.
  TableClock WithDayBegun() const {
    return {day + (day_ended ? 1U : 0U), false, decay, log_count_decay};
  }
};

// How many keys a table lost.
struct Removal {
  int64_t rows = 0;
  int64_t waiting = 0;

  Removal& operator+=(const Removal& more) {
    rows += more.rows;
    waiting += more.waiting;
    return *this;
  }
};

// The rows of a list of keys: for each, a pointer to its weights, or null if it has no row.
struct RowLocations {
  std::vector<float*> rows;
  const Table* table = nullptr;
  uint64_t version = 0;
};

// How new rows get their weights: row = initializer(random.Fork(key)).
struct RowSource {
  const Initializer* initializer;
  math::RandomStream random;
};

// A SelectedRows variable that grows: a map from any 64-bit key to a row of weights and state.
// Every call takes a batch of keys, and spreads over threads by itself. Const calls may run
// together; any other needs the table alone.
class Table {
 public:
  // `initializer` is the one that the program declares for the table, if any.
  Table(int64_t width, TableOptions options, std::unique_ptr<Initializer> initializer);
  ~Table();
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  // The table must have no rows yet.
  void AddState(const StateSpec& spec);
  // Replaces the slices of state. New slices get their initial values. Every row moves in memory.
  void SetStates(const std::vector<StateSpec>& states);
  // The table must never have had rows. Rows that are not FP32 can be read, put and erased, but not
  // trained.
  void SetPrecision(RowPrecision precision);

  int64_t width() const { return layout_.width(); }
  const TableOptions& options() const { return options_; }
  const RowLayout& layout() const { return layout_; }
  const Initializer* initializer() const { return initializer_.get(); }
  int64_t rows() const;
  int64_t waiting() const;
  int64_t bytes() const;

  const TableClock& clock() const { return clock_; }
  void SetClock(const TableClock& clock);
  uint32_t DaysUnseen(KeyStats stats) const { return clock_.day - stats.day(); }

  // Copies a row's weights as lazy decay has left them, or zeros for null. A row itself holds them
  // as they were at its last update.
  void ReadWeights(const float* row, float* weights) const;

  // Locates the keys. Unless `weights` is null, also reads each key's weights into it.
  void Find(std::span<const uint64_t> keys, RowLocations& found, float* weights) const;

  // Find for training. The keys are distinct, and key i occurred offsets[i + 1] - offsets[i] times,
  // or once if `offsets` is null. It adds that to the key's count, and gives a row to each key that
  // the admission rule then admits.
  void FindOrInsert(std::span<const uint64_t> keys, const int32_t* offsets, const RowSource& source,
                    RowLocations& found, float* weights);

  // Whether Find would still give these locations.
  bool IsCurrent(const RowLocations& locations) const {
    return locations.table == this && locations.version == version_;
  }

  // Lets `change` modify the located rows, which must be current and distinct. It is called from
  // several threads, each time with a run of the rows and the position of the first. The rows have
  // caught up with lazy decay, and count as trained today.
  static constexpr int64_t kMostRunRows = 32;
  using Change = FunctionRef<void(int64_t first, std::span<float* const> rows)>;
  void Apply(const RowLocations& locations, Change change) {
    Apply(locations, clock_.decay, change);
  }
  // Apply for a step with decay, which moves the clock to `decay`. `change` decays its own rows,
  // and all others catch up later. The table must have the DecayStampSlices. If the work of
  // `change` grows with the keys' occurrences, pass `offsets` to balance the threads.
  void Apply(const RowLocations& locations, math::DecayClock decay, Change change,
             const int32_t* offsets = nullptr);

  // Gives a key a row whatever the admission rule, or finds its row, and marks it as changed with
  // that count and day. The caller sets the weights, which count as current. New state is initial.
  float* Put(uint64_t key, uint32_t count, uint32_t day);

  // Stores distinct keys that were trained elsewhere today, such as on a GPU. Each comes with its
  // count and all the floats of its row, or with a null row if it is still waiting.
  void Overwrite(std::span<const uint64_t> keys, const uint32_t* counts, const float* const* rows);

  // Erases the keys, ignoring absent ones. A key that is seen again later starts afresh.
  Removal Erase(std::span<const uint64_t> keys);
  // `should_erase` is called from several threads, with a null row for a waiting key.
  Removal EraseIf(FunctionRef<bool(uint64_t key, KeyStats stats, const float* row)> should_erase);
  // `list` is called from several threads, once for each shard, and adds the keys to erase there.
  Removal EraseByShard(FunctionRef<void(int64_t shard, std::vector<uint64_t>& keys)> list);
  // How many keys this object has erased in all.
  const Removal& erased() const { return erased_; }

  // Makes `part` hold optional parts of this table's rows: a key that is erased here is erased
  // there, and both have one day. It must have as many shards, and outlive any use of this table.
  void AddPart(Table& part);
  const std::vector<Table*>& parts() const { return parts_; }
  bool is_part() const { return is_part_; }

  // A delta holds the keys that have changed since MarkSaved, and each shard's erased ones.
  bool HasChanged(KeyStats stats) const { return stats.ChangedIn(interval_); }
  // Marks a row for the next delta without changing its age, for a change other than training.
  void MarkChanged(float* row) const { MarkWithoutKey(row, StatsOf(row).day()); }
  // A list that has every changed key, and perhaps repeats and others. There is none before the
  // first MarkSaved, once a scan of the table would cost as little, or if a row has been changed
  // that was neither put nor looked up for training.
  std::optional<std::span<const uint64_t>> TouchedKeys() const;
  // Call when the table equals a saved one: after a save is committed, and after loading.
  void MarkSaved();

  // For saving and loading. Shards may be changed by one thread each.
  int64_t shard_count() const { return options_.shards; }
  // Whether the shard belongs to this rank's share of the keys. The others stay empty.
  bool OwnsShard(int64_t i) const {
    return i * options_.share.ranks / options_.shards == options_.share.rank;
  }
  const Shard& shard(int64_t i) const;
  Shard& shard(int64_t i);
  const Shard& ShardOf(uint64_t key) const { return const_cast<Table*>(this)->ShardOf(key); }
  Shard& ShardOf(uint64_t key);

 private:
  void ReadIndirectly(const float* row, float* weights) const;
  void MakeShards();
  void CheckTrainable() const;
  void BeginDay();
  void StampDecay(float* row) const;
  void NoteTouched(std::span<const uint64_t> keys);
  void MarkWithoutKey(float* row, uint32_t day) const {
    if (!HasChanged(StatsOf(row)) && lists_touched_) lists_touched_ = false;
    StatsOf(row).MarkChanged(day, interval_);
  }
  Removal EraseFromShard(int64_t shard, uint64_t key);
  int64_t KeysPerTask() const;

  TableOptions options_;
  RowLayout layout_;
  std::unique_ptr<Initializer> initializer_;
  std::unique_ptr<Arena> arena_;
  std::vector<Shard> shards_;
  uint64_t version_ = 0;
  TableClock clock_;
  math::DecayStamp decay_stamp_ = {};
  uint32_t interval_ = 1;
  std::vector<uint64_t> touched_;
  size_t most_touched_ = 0;
  mutable std::atomic<bool> lists_touched_ = false;
  Removal erased_;
  std::vector<Table*> parts_;
  bool is_part_ = false;

  std::unique_ptr<Misses> misses_;  // scratch
};

}  // namespace hedgerow

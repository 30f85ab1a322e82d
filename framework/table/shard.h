#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "framework/table/key_index.h"
#include "framework/table/row_layout.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// What the index holds for a key: the address of its row or, for a key that is waiting for one,
// its KeyStats. So a waiting key costs nothing beyond its index entry.
class Slot {
 public:
  explicit Slot(uint64_t bits) : bits_(bits) {}
  explicit Slot(float* row) : bits_(reinterpret_cast<uintptr_t>(row)) {}
  explicit Slot(KeyStats stats) : bits_(uint64_t{stats.count} << 32 | stats.stamp | kWaiting) {}

  uint64_t bits() const { return bits_; }
  // Null for a key that is absent or waiting.
  float* row() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the index stores addresses as integers
    return (bits_ & kWaiting) != 0 ? nullptr : reinterpret_cast<float*>(bits_);
  }
  // All zero for an absent key.
  KeyStats stats() const {
    if (row() != nullptr) return StatsOf(row());
    return {static_cast<uint32_t>(bits_ >> 32), static_cast<uint32_t>(bits_ & ~kWaiting)};
  }

 private:
  static constexpr uint64_t kWaiting = 1;  // rows are aligned, so no address has this bit
  uint64_t bits_;
};

// The keys of a table that hash to one shard, and their rows. One thread changes it at a time.
class alignas(64) Shard {
 public:
  struct Entry {
    uint64_t key;
    Slot slot;
  };

  Shard(Arena& arena, const RowLayout& layout, uint64_t shard, uint64_t shards)
      : index_(arena, shard, shards), arena_(&arena), layout_(&layout) {}

  int64_t rows() const { return rows_; }
  int64_t waiting() const { return index_.size() - rows_; }
  const KeyIndex& index() const { return index_; }
  Slot Find(uint64_t key) const { return Slot(index_.Find(key)); }

  // Admit gives a key a row, and Wait stores it without one. The key must have no row yet, and
  // `known` says whether it is already waiting. A new row has its stats and its initial state; the
  // caller sets the weights.
  float* Admit(uint64_t key, bool known, KeyStats stats);
  void Wait(uint64_t key, bool known, KeyStats stats);

  // Forgets a key, whose row a later one will reuse. Returns what it held, which is 0 if nothing.
  // `interval` is the table's.
  Slot Erase(uint64_t key, uint32_t interval);
  // The keys that the last save held and that have been erased since, each once. Some may have been
  // inserted again.
  const std::vector<uint64_t>& erased() const { return erased_; }
  void ForgetErased() { erased_ = std::vector<uint64_t>(); }

  // The keys that the next eviction need look at: all others have a priority above `bound`. New
  // keys join it. Training only raises a priority; any other change must drop the list. A key that
  // is listed as waiting may have got a row since.
  struct Shortlist {
    __uint128_t bound = 0;
    bool has_waiting = false;
    std::vector<Entry> entries = {};
  };
  std::optional<Shortlist>& shortlist() { return shortlist_; }

  void Reserve(int64_t keys) { index_.Reserve(keys); }
  // Gives a new shard the keys of another, with their stats and all that the next delta needs.
  // `copy_row` sets the weights and the state.
  void CopyFrom(const Shard& other, FunctionRef<void(const float* from, float* to)> copy_row);

  // Visits rows and waiting keys in no fixed order, prefetching each row's stats and first `floats`
  // floats. `visit` may change rows, but not the set of keys. `stride` is as in KeyIndex::ForEach.
  template <typename Visit>
  void ForEach(int64_t floats, const Visit& visit, uint64_t stride = 1) const {
    constexpr size_t kAhead = 32;
    KeyIndex::Run run;
    for (uint64_t n = 0; n < index_.buckets();) {
      n = index_.List(n, stride, run);
      for (size_t i = 0; i < run.size + kAhead; ++i) {
        if (const float* row = i < run.size ? Slot(run.values[i]).row() : nullptr) {
          PrefetchRow(row, floats);
        }
        if (i >= kAhead) visit(Entry{run.keys[i - kAhead], Slot(run.values[i - kAhead])});
      }
    }
  }

  // Rows and waiting keys, in order of hash: the same for equal contents, whatever their history.
  std::vector<Entry> SortedEntries() const;

 private:
  std::byte* TakeRow();
  void Store(uint64_t key, bool known, Slot slot);

  KeyIndex index_;
  Arena* arena_;
  const RowLayout* layout_;
  std::span<std::byte> slab_;  // room for further rows
  // Erased rows. Each holds the address of the next in place of its stats.
  std::byte* free_rows_ = nullptr;
  int64_t rows_ = 0;
  std::vector<uint64_t> erased_;
  std::optional<Shortlist> shortlist_;
};

}  // namespace hedgerow

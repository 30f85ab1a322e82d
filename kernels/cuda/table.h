#pragma once

#include <cstdint>

#include "kernels/cuda/fault.h"
#include "kernels/gpu/gpu.h"
#include "kernels/math/admission.h"
#include "kernels/math/lazy_decay.h"
#include "kernels/math/random.h"

// A hash table from any 64-bit key to a row, with linear probing. Each call takes distinct keys, so
// no two threads ever work on one. Which slot and row a key gets depends on timing, and no result
// depends on either.
namespace hedgerow::gpu {

struct alignas(16) TableSlot {
  static constexpr uint32_t kEmpty = 0;
  static constexpr uint32_t kWaiting = 1;
  static constexpr uint32_t kFirstRow = 2;
  // Changed since it was last collected.
  static constexpr uint32_t kTouched = 1U << 31;

  uint64_t key;
  // Occurrences in training. A waiting key with none only holds a place.
  uint32_t count;
  // kEmpty, kWaiting or kFirstRow plus the row's number; with kTouched.
  uint32_t state;
};

struct TableCounts {
  int32_t keys;
  int32_t rows;
  // The sum of the capacities that FindOrInsert has been given.
  int64_t offered;
  int64_t refused;
};

// The counts of keys and rows, each minus `offered`, in pinned memory. The host adds its own sum of
// capacities to them, which bounds the current counts without waiting for the GPU.
struct TableLevels {
  volatile int64_t keys;
  volatile int64_t rows;
};

// A row is laid out as on the host, without its statistics.
struct RowFormat {
  int64_t width;
  int64_t floats;
  // The floats from one row to the next. It keeps each row aligned for wide loads.
  int64_t stride;
  // The offset of the stamp of lazy decay, or 0 if there is none.
  int64_t decay_offset;
};

struct TableView {
  TableSlot* slots;
  int64_t slot_count;
  // Each holds 2^slab_bits rows.
  float* const* slabs;
  int slab_bits;
  RowFormat format;
  TableCounts* counts;
};

struct Keys {
  const uint64_t* keys;
  Extent extent;
};

// Gives each key's row, or null. With `touch`, marks the rows as changed.
void Find(const TableView& table, Keys keys, bool touch, float** rows);

// How keys are counted and admitted, and how their rows start.
struct Growth {
  // Key j occurred offsets[j + 1] - offsets[j] times; once if this is null.
  const int32_t* offsets;
  // If not null, only the keys with a value other than 0 are counted or inserted; the rest are
  // just found.
  const int32_t* chosen;
  math::Admission admission;
  math::RandomStream random;
  math::RowInit init;
  uint32_t day;
  math::DecayStamp decay;
  // The floats of a new row that follow its weights.
  const float* initial_state;
  // Keys past this many are refused, those that come last in the batch first. 0 is no cap.
  int64_t max_keys;
  TableLevels* levels;
};

// Room for a value for each key.
struct InsertScratch {
  int64_t* slots;
  int32_t* marks;
};

// The table must have room for all keys and their rows.
void FindOrInsert(const TableView& table, Keys keys, const Growth& growth, InsertScratch scratch,
                  float** rows);

// Copies each row's weights as lazy decay has left them at `now`, or zeros for null.
void ReadWeights(const RowFormat& format, float* const* rows, Extent extent, math::DecayStamp now,
                 float* weights);

// Keys on their way between the host and a table. A record's state is kWaiting, or kFirstRow plus
// the number of its row in `rows`, where rows lie `floats` apart.
struct Records {
  TableSlot* records;
  float* rows;
};

// Inserts keys that the table lacks and has room for. `scratch` has room for a pointer for each.
void InsertRecords(const TableView& table, Records from, int64_t count, float** scratch);

// Takes the touched keys of a run of slots, and clears their marks. Adds their number, and that of
// their rows, to `found`.
void CollectTouched(const TableView& table, int64_t first_slot, int64_t slots, Records to,
                    TableCounts* found, float** scratch);

// Inserts all slots of `from` into the empty slots of `to`, which has the same rows.
void Rehash(const TableView& from, const TableView& to);

// Gives each key of `to` the state that it has in `from`, if any. `scratch` has two pointers for
// each slot of the run.
void Refresh(const TableView& from, const TableView& to, int64_t first_slot, int64_t slots,
             float** scratch);

// Adds to found->keys the number of keys that wait with a count.
void CountWaiting(const TableView& table, TableCounts* found);

// Copies the keys of a deduplication, and counts them: they are those of the first `capacity` that
// `offsets` gives any occurrences.
void TakeKeys(const uint64_t* keys, const int32_t* offsets, int64_t capacity, uint64_t* copy,
              int32_t* count);

// Raises the first of the keys that has no row. `first` is scratch.
void RaiseFirstMissing(Keys keys, float* const* rows, uint32_t* first, FaultCell* fault);

}  // namespace hedgerow::gpu

#include "kernels/cuda/table.h"

#include "kernels/cuda/launch.h"
#include "kernels/cuda/primitives.h"

namespace hedgerow::gpu {
namespace {

// What the table's kernels do with one key. No kernel both probes and claims: a claimed slot gets
// its key only afterwards.

constexpr int64_t kAbsent = -1;

// This hash differs from the one that picks a key's GPU. With that one, each GPU would use only a
// part of its slots.
HEDGEROW_DEVICE int64_t HomeSlot(const TableView& table, uint64_t key) {
  return static_cast<int64_t>(
      math::ScaleToRange(math::Mix(key + math::kGoldenStride), table.slot_count));
}

HEDGEROW_DEVICE int64_t NextSlot(const TableView& table, int64_t slot) {
  return slot + 1 == table.slot_count ? 0 : slot + 1;
}

HEDGEROW_DEVICE int64_t Probe(const TableView& table, uint64_t key) {
  for (int64_t at = HomeSlot(table, key);; at = NextSlot(table, at)) {
    const TableSlot slot = table.slots[at];
    if (slot.state == TableSlot::kEmpty) return kAbsent;
    if (slot.key == key) return at;
  }
}

// Gives an absent key a slot, in which it waits.
HEDGEROW_DEVICE TableSlot& Claim(const TableView& table, uint64_t key) {
  int64_t at = HomeSlot(table, key);
  while (CompareAndSwap(&table.slots[at].state, TableSlot::kEmpty, TableSlot::kWaiting) !=
         TableSlot::kEmpty) {
    at = NextSlot(table, at);
  }
  table.slots[at].key = key;
  return table.slots[at];
}

HEDGEROW_DEVICE bool HasRow(uint32_t state) {
  return (state & ~TableSlot::kTouched) >= TableSlot::kFirstRow;
}

HEDGEROW_DEVICE int64_t RowNumber(uint32_t state) {
  return (state & ~TableSlot::kTouched) - TableSlot::kFirstRow;
}

// Null for a key that waits.
HEDGEROW_DEVICE float* RowOf(const TableView& table, uint32_t state) {
  if (!HasRow(state)) return nullptr;
  const int64_t number = RowNumber(state);
  const int64_t slab = number >> table.slab_bits;
  return table.slabs[slab] + (number - (slab << table.slab_bits)) * table.format.stride;
}

// The state of a slot with a row that no key has had.
HEDGEROW_DEVICE uint32_t TakeRow(TableCounts* counts) {
  return TableSlot::kFirstRow + static_cast<uint32_t>(AtomicAdd(&counts->rows, 1));
}

constexpr int64_t kRefused = -2;

HEDGEROW_DEVICE bool IsChosen(const Growth& growth, int64_t j) {
  return growth.chosen == nullptr || growth.chosen[j] != 0;
}

// Marks as refused the absent keys that would pass the cap.
void ApplyCap(const TableView& table, Keys keys, const Growth& growth, InsertScratch scratch) {
  const int64_t capacity = keys.extent.capacity;
  Launch(
      {capacity}, HEDGEROW_BODY(int64_t j) {
        scratch.marks[j] =
            j < keys.extent.Get() && IsChosen(growth, j) && scratch.slots[j] == kAbsent;
      });
  InclusiveSum(scratch.marks, capacity, scratch.marks);
  Launch(
      keys.extent, HEDGEROW_BODY(int64_t j) {
        if (scratch.slots[j] != kAbsent) return;
        if (int64_t{table.counts->keys} + scratch.marks[j] > growth.max_keys)
          scratch.slots[j] = kRefused;
      });
  Launch(
      {1}, HEDGEROW_BODY(int64_t /*thread*/) {
        const int64_t absent = scratch.marks[capacity - 1];
        const int64_t over = table.counts->keys + absent - growth.max_keys;
        if (over > 0) table.counts->refused += over < absent ? over : absent;
      });
}

// Counts a key, and returns whether that has earned it a row.
HEDGEROW_DEVICE bool CountAndAdmit(const TableView& table, const Growth& growth, int64_t j,
                                   TableSlot& slot) {
  const uint32_t before = slot.count;
  const uint32_t after = math::AddCount(
      before, growth.offsets == nullptr
                  ? 1
                  : static_cast<uint32_t>(growth.offsets[j + 1] - growth.offsets[j]));
  const uint32_t state = slot.state;
  const bool admitted = !HasRow(state) && growth.admission.Admits(
                                              growth.random, {slot.key, growth.day, before, after});
  slot.count = after;
  slot.state = (admitted ? TakeRow(table.counts) : state) | TableSlot::kTouched;
  return admitted;
}

// A few threads initialise each new row. Most keys need no new row, so more threads would only
// start and exit.
void StartRows(const RowFormat& format, Keys keys, const Growth& growth, const int32_t* is_new,
               float* const* rows) {
  const int64_t threads = format.floats < 8 ? 1 : 8;
  Launch(
      keys.extent, threads, HEDGEROW_BODY(int64_t j, int64_t first) {
        if (is_new[j] == 0) return;
        const math::RandomStream random = growth.random.Fork(keys.keys[j]);
        for (int64_t i = first; i < format.floats; i += threads) {
          float value =
              i < format.width ? growth.init.At(random, i) : growth.initial_state[i - format.width];
          for (int part = 0; part < math::DecayStamp::kFloats; ++part) {
            if (format.decay_offset != 0 && i == format.decay_offset + part)
              value = growth.decay.parts[part];
          }
          rows[j][i] = value;
        }
      });
}

template <int kLanes>
void ReadPacks(const RowFormat& format, float* const* rows, Extent extent, math::DecayStamp now,
               float* weights) {
  Launch(
      extent, format.width / kLanes, HEDGEROW_BODY(int64_t j, int64_t part) {
        const float* row = rows[j];
        Pack<kLanes> pack{};
        if (row != nullptr) {
          pack = Load<kLanes>(row + part * kLanes);
          if (format.decay_offset != 0) {
            math::CatchUp(pack.lane, kLanes, row + format.decay_offset, now, pack.lane);
          }
        }
        Store(weights + j * format.width + part * kLanes, pack);
      });
}

}  // namespace

void Find(const TableView& table, Keys keys, bool touch, float** rows) {
  Launch(
      keys.extent, HEDGEROW_BODY(int64_t j) {
        const int64_t at = Probe(table, keys.keys[j]);
        rows[j] = at == kAbsent ? nullptr : RowOf(table, table.slots[at].state);
        if (touch && rows[j] != nullptr) table.slots[at].state |= TableSlot::kTouched;
      });
}

void FindOrInsert(const TableView& table, Keys keys, const Growth& growth, InsertScratch scratch,
                  float** rows) {
  const int64_t capacity = keys.extent.capacity;
  if (capacity == 0) return;
  Launch(
      {capacity}, HEDGEROW_BODY(int64_t j) {
        if (j < keys.extent.Get()) scratch.slots[j] = Probe(table, keys.keys[j]);
        if (j != 0) return;
        TableCounts& counts = *table.counts;
        growth.levels->keys = counts.keys - counts.offered;
        growth.levels->rows = counts.rows - counts.offered;
        counts.offered += capacity;
      });
  if (growth.max_keys != 0) ApplyCap(table, keys, growth, scratch);
  Launch(
      keys.extent, HEDGEROW_BODY(int64_t j) {
        const int64_t at = scratch.slots[j];
        TableSlot* slot = at >= 0 ? &table.slots[at] : nullptr;
        const bool chosen = IsChosen(growth, j);
        if (at == kAbsent && chosen) {
          slot = &Claim(table, keys.keys[j]);
          AtomicAdd(&table.counts->keys, 1);
        }
        scratch.marks[j] = slot != nullptr && chosen && CountAndAdmit(table, growth, j, *slot);
        rows[j] = slot != nullptr ? RowOf(table, slot->state) : nullptr;
      });
  StartRows(table.format, keys, growth, scratch.marks, rows);
}

void ReadWeights(const RowFormat& format, float* const* rows, Extent extent, math::DecayStamp now,
                 float* weights) {
  const bool wide = IsAlignedForWidePacks({weights}, {format.width, format.stride});
  (wide ? ReadPacks<kWide> : ReadPacks<1>)(format, rows, extent, now, weights);
}

void TakeKeys(const uint64_t* keys, const int32_t* offsets, int64_t capacity, uint64_t* copy,
              int32_t* count) {
  Launch(
      {capacity + 1}, HEDGEROW_BODY(int64_t j) {
        if (j < capacity && offsets[j + 1] > offsets[j]) {
          copy[j] = keys[j];
        } else if (j == 0 || offsets[j] > offsets[j - 1]) {
          *count = static_cast<int32_t>(j);
        }
      });
}

void RaiseFirstMissing(Keys keys, float* const* rows, uint32_t* first, FaultCell* fault) {
  CurrentQueue().Fill(first, UINT8_MAX, sizeof(*first));
  Launch(
      keys.extent, HEDGEROW_BODY(int64_t j) {
        if (rows[j] == nullptr) AtomicMin(first, static_cast<uint32_t>(j));
      });
  Launch(
      {1}, HEDGEROW_BODY(int64_t /*thread*/) {
        if (*first != UINT32_MAX) fault->Raise(keys.keys[*first]);
      });
}

// The table's kernels for moving keys in and out, between steps.

void InsertRecords(const TableView& table, Records from, int64_t count, float** scratch) {
  Launch(
      {count}, HEDGEROW_BODY(int64_t j) {
        const TableSlot record = from.records[j];
        TableSlot& slot = Claim(table, record.key);
        AtomicAdd(&table.counts->keys, 1);
        slot.count = record.count;
        if (HasRow(record.state)) slot.state = TakeRow(table.counts);
        scratch[j] = RowOf(table, slot.state);
      });
  const int64_t floats = table.format.floats;
  Launch(
      {count}, floats, HEDGEROW_BODY(int64_t j, int64_t i) {
        if (scratch[j] != nullptr)
          scratch[j][i] = from.rows[RowNumber(from.records[j].state) * floats + i];
      });
}

void CollectTouched(const TableView& table, int64_t first_slot, int64_t slots, Records to,
                    TableCounts* found, float** scratch) {
  Launch(
      {slots}, HEDGEROW_BODY(int64_t i) {
        TableSlot slot = table.slots[first_slot + i];
        if ((slot.state & TableSlot::kTouched) == 0) return;
        slot.state &= ~TableSlot::kTouched;
        table.slots[first_slot + i].state = slot.state;
        if (float* row = RowOf(table, slot.state)) {
          slot.state = TakeRow(found);
          scratch[RowNumber(slot.state)] = row;
        }
        to.records[AtomicAdd(&found->keys, 1)] = slot;
      });
  const int64_t floats = table.format.floats;
  Launch(
      {slots, &found->rows}, floats,
      HEDGEROW_BODY(int64_t j, int64_t i) { to.rows[j * floats + i] = scratch[j][i]; });
}

void Rehash(const TableView& from, const TableView& to) {
  Launch(
      {from.slot_count}, HEDGEROW_BODY(int64_t i) {
        const TableSlot old = from.slots[i];
        if (old.state == TableSlot::kEmpty) return;
        TableSlot& slot = Claim(to, old.key);
        slot.count = old.count;
        slot.state = old.state;
      });
}

void Refresh(const TableView& from, const TableView& to, int64_t first_slot, int64_t slots,
             float** scratch) {
  Launch(
      {slots}, HEDGEROW_BODY(int64_t i) {
        TableSlot& slot = to.slots[first_slot + i];
        scratch[2 * i] = nullptr;
        const int64_t at = slot.state == TableSlot::kEmpty ? kAbsent : Probe(from, slot.key);
        if (at == kAbsent) return;
        const TableSlot newer = from.slots[at];
        slot.count = newer.count;
        if (HasRow(newer.state) && !HasRow(slot.state)) slot.state = TakeRow(to.counts);
        scratch[2 * i] = RowOf(from, newer.state);
        scratch[2 * i + 1] = RowOf(to, slot.state);
      });
  Launch(
      {slots}, to.format.floats, HEDGEROW_BODY(int64_t j, int64_t i) {
        if (scratch[2 * j] != nullptr) scratch[2 * j + 1][i] = scratch[2 * j][i];
      });
}

void CountWaiting(const TableView& table, TableCounts* found) {
  Launch(
      {table.slot_count}, HEDGEROW_BODY(int64_t i) {
        const TableSlot slot = table.slots[i];
        if (slot.count > 0 && !HasRow(slot.state)) AtomicAdd(&found->keys, 1);
      });
}

}  // namespace hedgerow::gpu

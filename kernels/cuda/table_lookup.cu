// The table's kernels for a step.
#include "kernels/cuda/primitives.h"
#include "kernels/cuda/table_slots.h"

namespace hedgerow::gpu {
namespace {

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

}  // namespace hedgerow::gpu

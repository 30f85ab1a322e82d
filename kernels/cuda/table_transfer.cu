// The table's kernels for moving keys in and out, between steps.
#include "kernels/cuda/table_slots.h"

namespace hedgerow::gpu {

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

#pragma once

#include <cstdint>

#include "framework/table/table.h"

// Takes a table and its parts back to the rows that a run began with. Each row holds its own copy
// in further slices of state, so saving, sharing among ranks and erasing need know nothing of it.
namespace hedgerow {

// Replaces any copies that are kept. With `is_empty`, which must hold on all ranks, there is
// nothing to copy, and a row grows only by a mark.
void KeepStartingRows(Table& table, bool is_empty);
void DropStartingRows(Table& table);

// What that takes in each row, or 0 if nothing is kept.
int64_t StartingRowFloats(const Table& table);

// Erases the rows that have no copy, which is all if none are kept, and the keys that have begun or
// gone on waiting today. Clocks and ages stay, so a row still gets the decay of the days since.
void RestoreStartingRows(Table& table);

}  // namespace hedgerow

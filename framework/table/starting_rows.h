#pragma once

#include <cstdint>

#include "framework/table/table.h"

// Takes a table and its parts back to the rows that a run began with. Each row holds its own copy
// in further slices of state, so saving, sharing among ranks and erasing need know nothing of it.
namespace hedgerow {

// Copies each row, replacing any earlier copy. Pass `is_empty` if the table is empty on all ranks:
// there is then nothing to copy, and a row grows by only one float.
void KeepStartingRows(Table& table, bool is_empty);
void DropStartingRows(Table& table);

// The floats that the copy adds to each row, or 0 if no copies are kept.
int64_t StartingRowFloats(const Table& table);

// Restores each row from its copy. It erases the rows that have none, which is all of them if no
// copies are kept, and the waiting keys that were seen today. Clocks and ages are not restored, so
// a row still gets the decay of the days since.
void RestoreStartingRows(Table& table);

}  // namespace hedgerow

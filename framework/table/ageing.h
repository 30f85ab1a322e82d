#pragma once

#include <cstdint>

#include "framework/cluster/cluster.h"
#include "framework/table/table.h"

namespace hedgerow {

// Removes the keys, waiting ones too, that have gone unseen for `days` or more. With `days` of 0,
// follows the table's own shrink_days, if it has any. Under the CTR accessor it first decays the
// shows and clicks, and also removes the rows whose score is then too low.
Removal Shrink(Table& table, int64_t days = 0);
// Like Shrink, but without the decay.
Removal RemoveStaleKeys(Table& table, int64_t days);

// Shrinks the table by its own settings, and makes the next data a new day's.
Removal EndDay(Table& table);

// Adds up what all ranks have removed, given this rank's part.
Removal SumOverRanks(const Removal& own, Cluster& cluster);

}  // namespace hedgerow

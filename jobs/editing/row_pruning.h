#pragma once

#include <cstdint>
#include <optional>

#include "framework/table/table.h"

namespace hedgerow {

// What a key needs to stay in its table. A row's magnitude is the L2 norm of the weights that a
// lookup would read, in the table and in its parts.
struct RowLimits {
  // Occurrences in training. This one applies to waiting keys too, but not to rows whose count is
  // unknown.
  int64_t min_count = 0;
  double min_magnitude = 0;
  // Of the rows that pass the other two, those of the largest magnitudes stay. The lower unsigned
  // key wins a tie.
  std::optional<int64_t> max_rows = std::nullopt;
};

Removal PruneRows(Table& table, const RowLimits& limits);

}  // namespace hedgerow

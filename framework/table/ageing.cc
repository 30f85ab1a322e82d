#include "framework/table/ageing.h"

namespace hedgerow {

Removal Shrink(Table& table, int64_t days) {
  if (days == 0) days = table.options().shrink_days;
  if (days == 0) return {};
  return table.EraseIf([&](uint64_t /*key*/, KeyStats stats, const float* /*row*/) {
    return table.DaysUnseen(stats) >= days;
  });
}

Removal EndDay(Table& table) {
  TableClock clock = table.clock();
  // No data has begun the day that is ending.
  if (clock.day_ended) ++clock.day;
  clock.day_ended = true;
  table.SetClock(clock);
  return Shrink(table);
}

}  // namespace hedgerow

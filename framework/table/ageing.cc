#include "framework/table/ageing.h"

#include <cmath>

#include "framework/table/ctr_rows.h"

namespace hedgerow {
namespace {

Removal RemoveStaleCtrKeys(Table& head, int64_t days) {
  const CtrOptions& ctr = *head.options().ctr;
  if (days == 0) days = ctr.delete_after_unseen_days + 1;
  const CtrRows rows(head);
  const auto least = static_cast<float>(ctr.delete_threshold);
  return head.EraseIf([&](uint64_t /*key*/, KeyStats stats, const float* row) {
    return head.DaysUnseen(stats) >= days || (row != nullptr && rows.Score(row) < least);
  });
}

}  // namespace

Removal Shrink(Table& table, int64_t days) {
  // The decay moves only the clock, so that the rows that survive are not in the next delta.
  if (IsCtrHead(table) && !table.options().is_static) {
    TableClock clock = table.clock();
    clock.log_count_decay += std::log(table.options().ctr->show_click_decay_rate);
    table.SetClock(clock);
  }
  return RemoveStaleKeys(table, days);
}

Removal RemoveStaleKeys(Table& table, int64_t days) {
  if (table.options().is_static) return {};
  if (days == 0) days = table.options().shrink_days;
  if (IsCtrHead(table)) return RemoveStaleCtrKeys(table, days);
  if (days == 0) return {};
  return table.EraseIf([&](uint64_t /*key*/, KeyStats stats, const float* /*row*/) {
    return table.DaysUnseen(stats) >= days;
  });
}

Removal EndDay(Table& table) {
  if (table.options().is_static) return {};
  TableClock clock = table.clock();
  // If no data came since the last day ended, the day that ends now was never counted.
  if (clock.day_ended) ++clock.day;
  clock.day_ended = true;
  table.SetClock(clock);
  return Shrink(table);
}

Removal SumOverRanks(const Removal& own, Cluster& cluster) {
  const int64_t rows = cluster.Sum(own.rows);
  return {rows, cluster.Sum(own.waiting)};
}

}  // namespace hedgerow

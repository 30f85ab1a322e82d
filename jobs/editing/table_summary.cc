#include "jobs/editing/table_summary.h"

#include <algorithm>
#include <array>
#include <bit>

#include "framework/table/key_stats.h"
#include "jobs/editing/variables.h"

namespace hedgerow {
namespace {

class Histogram {
 public:
  void Add(uint32_t value, Slot slot) {
    HistogramBin& bin = bins_[std::bit_width(value)];
    ++(slot.row() != nullptr ? bin.rows : bin.waiting);
  }

  std::vector<HistogramBin> Filled() const {
    std::vector<HistogramBin> filled;
    int64_t end = 1;
    for (const HistogramBin& bin : bins_) {
      if (bin.rows + bin.waiting > 0) filled.push_back({end / 2, end - 1, bin.rows, bin.waiting});
      end *= 2;
    }
    return filled;
  }

 private:
  // One for each number of bits.
  std::array<HistogramBin, 33> bins_{};
};

}  // namespace

TableSummary Summarize(const Table& table) {
  TableSummary summary{.smallest_shard = INT64_MAX};
  for (int64_t i = 0; i < table.shard_count(); ++i) {
    const int64_t keys = table.shard(i).rows() + table.shard(i).waiting();
    summary.smallest_shard = std::min(summary.smallest_shard, keys);
    summary.largest_shard = std::max(summary.largest_shard, keys);
  }
  Histogram counts;
  Histogram days_unseen;
  ForEachKey(table, [&](const Shard::Entry& entry) {
    counts.Add(SeenCount(entry.slot.stats().count), entry.slot);
    days_unseen.Add(table.DaysUnseen(entry.slot.stats()), entry.slot);
  });
  summary.counts = counts.Filled();
  summary.days_unseen = days_unseen.Filled();
  return summary;
}

KeyReport ReportKey(const Table& table, uint64_t key) {
  const Slot slot = SlotOf(table, key);
  if (slot.bits() == 0) return {};
  KeyReport report{KeyReport::Status::kWaiting, SeenCount(slot.stats().count),
                   table.DaysUnseen(slot.stats())};
  const float* row = slot.row();
  if (row == nullptr) return report;
  report.status = KeyReport::Status::kRow;
  report.weights.resize(static_cast<size_t>(table.width()));
  table.ReadWeights(row, report.weights.data());
  if (HasCtrCounts(table)) report.ctr = CtrCountsOf(table, row);
  for (const StateSpec& spec : table.layout().states()) {
    const float* first = row + table.layout().OffsetOf(spec.name);
    report.state.push_back({spec.name, {first, first + spec.Floats(1, table.width())}});
  }
  return report;
}

}  // namespace hedgerow

#include "framework/table/starting_rows.h"

#include <algorithm>

#include "framework/base/text.h"
#include "framework/table/shard.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

constexpr std::string_view kCopyPrefix = "start.";
// 1 in a row that was there at the start.
constexpr const char* kHasCopy = "start.present";
constexpr const char* kWeights = "weights";

bool IsOfStart(const StateSpec& spec) { return spec.name.starts_with(kCopyPrefix); }
StateSpec CopyOf(const StateSpec& spec) { return {StrCat(kCopyPrefix, spec.name), spec.extent}; }

// Some floats of a row, and where their copy lies.
struct CopiedRun {
  int64_t own;
  int64_t copy;
  int64_t floats;
};

std::vector<CopiedRun> CopiedRuns(const RowLayout& layout) {
  std::vector<CopiedRun> runs;
  const auto add = [&](const StateSpec& spec, int64_t own) {
    const auto copy = std::ranges::find(layout.states(), CopyOf(spec).name, &StateSpec::name);
    if (copy == layout.states().end() || copy->extent != spec.extent) return;
    runs.push_back({own, layout.OffsetOf(copy->name), spec.Floats(1, layout.width())});
  };
  add({kWeights}, 0);
  for (const StateSpec& spec : layout.states()) add(spec, layout.OffsetOf(spec.name));
  return runs;
}

void ForEachRowOf(Table& table, FunctionRef<void(float* row)> visit) {
  cpu::ParallelFor(table.shard_count(), [&](int64_t i) {
    table.shard(i).ForEach(table.layout().floats(), [&](const Shard::Entry& entry) {
      if (float* row = entry.slot.row()) visit(row);
    });
  });
}

}  // namespace

void KeepStartingRows(Table& table, bool is_empty) {
  std::vector<StateSpec> own = table.layout().states();
  const bool replaces = std::erase_if(own, IsOfStart) > 0;
  std::vector<StateSpec> states = own;
  states.push_back({kHasCopy, StateSpec::Extent::kPerRow});
  if (!is_empty) {
    states.push_back(CopyOf({kWeights}));
    for (const StateSpec& spec : own) states.push_back(CopyOf(spec));
  }
  table.SetStates(states);
  const std::vector<CopiedRun> runs = CopiedRuns(table.layout());
  const int64_t mark = table.layout().OffsetOf(kHasCopy);
  ForEachRowOf(table, [&](float* row) {
    row[mark] = 1;
    // Otherwise the slices are new, and the next save is a full one.
    if (replaces) table.MarkChanged(row);
    for (const CopiedRun& run : runs) std::copy_n(row + run.own, run.floats, row + run.copy);
  });
  for (Table* part : table.parts()) KeepStartingRows(*part, is_empty);
}

void DropStartingRows(Table& table) {
  std::vector<StateSpec> states = table.layout().states();
  if (std::erase_if(states, IsOfStart) > 0) table.SetStates(states);
  for (Table* part : table.parts()) DropStartingRows(*part);
}

int64_t StartingRowFloats(const Table& table) {
  int64_t floats = 0;
  for (const StateSpec& spec : table.layout().states()) {
    if (IsOfStart(spec)) floats += spec.Floats(1, table.width());
  }
  return floats;
}

void RestoreStartingRows(Table& table) {
  const RowLayout& layout = table.layout();
  const int64_t mark = layout.Has(kHasCopy) ? layout.OffsetOf(kHasCopy) : 0;
  table.EraseIf([&](uint64_t /*key*/, KeyStats stats, const float* row) {
    return row != nullptr ? mark == 0 || row[mark] == 0 : table.DaysUnseen(stats) == 0;
  });
  const std::vector<CopiedRun> runs = CopiedRuns(layout);
  ForEachRowOf(table, [&](float* row) {
    for (const CopiedRun& run : runs) {
      // A row that the run has left alone stays out of the next delta.
      if (std::equal(row + run.own, row + run.own + run.floats, row + run.copy)) continue;
      std::copy_n(row + run.copy, run.floats, row + run.own);
      table.MarkChanged(row);
    }
  });
  for (Table* part : table.parts()) RestoreStartingRows(*part);
}

}  // namespace hedgerow

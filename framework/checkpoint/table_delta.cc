#include "framework/checkpoint/table_delta.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "framework/checkpoint/file_format.h"
#include "framework/registry/initializer.h"
#include "framework/table/shard.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::checkpoint {

TableDelta::TableDelta(std::span<const TableLayer> layers, const Table& table)
    : changed_(std::make_unique<Table>(table.width(), TableOptions{.shards = table.shard_count()},
                                       nullptr)),
      erased_(table.shard_count()),
      rows_after_(table.shard_count()) {
  changed_->SetPrecision(table.layout().precision());
  for (const StateSpec& spec : table.layout().states()) changed_->AddState(spec);
  LoadTable(layers, ExtraState::kSkip, /*keep_waiting=*/false, *changed_);
  for (const TableLayer& layer : layers) ReadErased(layer);
  for (std::vector<uint64_t>& keys : erased_) {
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
  }

  CountRowsAfter(table);
  uint64_t expected = 0;
  for (const proto::SavedTable::Shard& shard : layers.back().saved->shard())
    expected += shard.rows();
  if (static_cast<uint64_t>(std::reduce(rows_after_.begin(), rows_after_.end())) != expected) {
    RefuseDamaged(layers.back().segments.front().file->name(),
                  StrCat("the table does not come to the manifest's ", expected, " rows"));
  }
}

void TableDelta::ReadErased(const TableLayer& layer) {
  for (int i = 0; i < layer.saved->shard_size(); ++i) {
    std::vector<uint64_t> keys(RecordsOf(layer.saved->shard(i)).erased());
    if (keys.empty()) continue;
    SegmentReader reader(layer.segments[i]);
    reader.Read({reinterpret_cast<char*>(keys.data()), keys.size() * sizeof(uint64_t)});
    reader.Finish();
    for (const uint64_t key : keys) erased_[math::ShardOf(key, erased_.size())].push_back(key);
  }
}

void TableDelta::CountRowsAfter(const Table& table) {
  cpu::ParallelFor(table.shard_count(), [&](int64_t i) {
    const Shard& changed = changed_->shard(i);
    const auto has_row = [&](uint64_t key) { return table.shard(i).Find(key).row() != nullptr; };
    const auto is_lost = [&](uint64_t key) {
      return has_row(key) && changed.Find(key).row() == nullptr;
    };
    int64_t count = table.shard(i).rows() - std::ranges::count_if(erased_[i], is_lost);
    changed.ForEach(0, [&](const Shard::Entry& entry) { count += has_row(entry.key) ? 0 : 1; });
    rows_after_[i] = count;
  });
}

void TableDelta::ApplyTo(Table& table) const {
  const int64_t floats = table.layout().floats();
  cpu::ParallelFor(table.shard_count(), [&](int64_t i) {
    Shard& shard = table.shard(i);
    for (const uint64_t key : erased_[i]) shard.Erase(key, /*interval=*/0);
    shard.ForgetErased();
    // Keys in order of hash would all pile up at the front of an index that had to grow for them.
    shard.Reserve(rows_after_[i]);
    std::as_const(*changed_).shard(i).ForEach(floats, [&](const Shard::Entry& entry) {
      float* row = shard.Find(entry.key).row();
      if (row == nullptr) row = shard.Admit(entry.key, /*known=*/false, entry.slot.stats());
      StatsOf(row) = entry.slot.stats();
      std::memcpy(row, entry.slot.row(), floats * sizeof(float));
    });
  });
  table.SetClock(changed_->clock());
}

}  // namespace hedgerow::checkpoint

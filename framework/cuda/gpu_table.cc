#include "framework/cuda/gpu_table.h"

#include <algorithm>
#include <vector>

#include "framework/base/error.h"
#include "framework/cuda/table_store.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

gpu::RowFormat FormatOf(const RowLayout& layout) {
  // Rows are padded to whole sectors of memory, so that none straddles an extra one.
  constexpr int64_t kSector = 8;
  const int64_t floats = layout.floats();
  const int64_t stride = floats < 4 ? floats : (floats + kSector - 1) / kSector * kSector;
  return {layout.width(), floats, floats == 4 ? 4 : stride, layout.decay_offset()};
}

}  // namespace

GpuTable::GpuTable(Table& host, MirrorOptions options)
    : host_(&host),
      options_(std::move(options)),
      gpu_(&gpu::CurrentQueue().gpu()),
      format_(FormatOf(host.layout().With(RowPrecision::kFp32))),
      clock_(host.clock()),
      current_(std::make_unique<TableStore>(format_, *options_.budget)) {
  std::vector<float> row(static_cast<size_t>(format_.floats));
  host.layout().With(RowPrecision::kFp32).InitializeState(row.data());
  initial_state_.Upload(std::span(row).subspan(static_cast<size_t>(format_.width)));
  levels_.Reserve(1);
}

void GpuTable::Find(gpu::Keys keys, bool touch, float** rows) const {
  gpu::Find(current_->view(), keys, touch, rows);
}

void GpuTable::FindOrInsert(gpu::Keys keys, const int32_t* offsets, const int32_t* chosen,
                            const NewRows& new_rows, float** rows) {
  const int64_t capacity = keys.extent.capacity;
  if (!MakeRoom(capacity)) ThrowNoRoom();
  clock_ = clock_.WithDayBegun();
  offered_ += capacity;
  newest_rows_ = rows;
  gpu::FindOrInsert(current_->view(), keys,
                    {offsets, chosen, host_->options().admission, new_rows.random, new_rows.init,
                     clock_.day, math::DecayStamp::Of(clock_.decay), initial_state_.data(),
                     options_.max_keys, levels_.data()},
                    {slot_scratch_.Reserve(capacity), mark_scratch_.Reserve(capacity)}, rows);
}

float* const* GpuTable::RowsToChange(const GpuRows& keys, gpu::Array<float*>& scratch) const {
  float* const* known = keys.LocationsIn(*this);
  if (known != nullptr && known == newest_rows_) return known;
  Find({keys.keys(), keys.extent()}, true, scratch.Reserve(keys.extent().capacity));
  return scratch.data();
}

void GpuTable::ReadWeights(float* const* rows, gpu::Extent extent, float* weights) const {
  gpu::ReadWeights(format_, rows, extent, math::DecayStamp::Of(clock_.decay), weights);
}

bool GpuTable::Owns(uint64_t key) const {
  return math::ShardOf(key, options_.ranks) == static_cast<uint64_t>(options_.rank);
}

gpu::TableCounts GpuTable::ReadCounts() {
  const gpu::TableCounts counts = gpu::Fetch(current_->view().counts);
  offered_ = counts.offered;
  levels_.data()->keys = counts.keys - offered_;
  levels_.data()->rows = counts.rows - offered_;
  return counts;
}

bool GpuTable::MakeRoom(int64_t keys) {
  const int64_t cap = options_.max_keys != 0 ? options_.max_keys : INT64_MAX;
  const gpu::TableLevels& levels = *levels_.data();
  return in_working_set_ ||
         (std::min(levels.keys + offered_ + keys, cap) <= current_->key_capacity() &&
          std::min(levels.rows + offered_ + keys, cap) <= current_->row_capacity()) ||
         Grow(keys);
}

bool GpuTable::Grow(int64_t keys) {
  // The host's counts lag by the steps in flight. Spare room for more steps saves waiting for them.
  constexpr int64_t kStepsOfRoom = 8;
  const gpu::TableCounts now = ReadCounts();
  const int64_t cap =
      options_.max_keys != 0 ? std::max<int64_t>(options_.max_keys, now.keys) : INT64_MAX;
  const auto reserve = [&](int64_t more) {
    bytes_refused_ =
        current_->Reserve(std::min(now.keys + more, cap), std::min(now.rows + more, cap));
    return bytes_refused_ == 0;
  };
  // Spare room must not crowd out another table's needs.
  const TableBudget& budget = *options_.budget;
  const bool ample = PassBytes(kStepsOfRoom * keys) <= (budget.limit - budget.used) / 4;
  return (ample && reserve(kStepsOfRoom * keys)) || reserve(keys);
}

void GpuTable::ThrowNoRoom() const {
  throw Error(StrCat("out of memory on ", gpu_->name(), ": the table ", Quoted{options_.name},
                     " asks for ", bytes_refused_, " bytes more, and ",
                     options_.budget->limit - options_.budget->used, " are left of the budget of ",
                     options_.budget->limit));
}

bool GpuTable::LoadAll() {
  if (current_->key_capacity() > 0) return true;
  // A quick refusal of a table that is far too large to list its keys.
  bytes_refused_ = current_->BytesFor(0, host_->rows() / options_.ranks / 2);
  if (bytes_refused_ > options_.budget->limit) {
    bytes_refused_ =
        current_->BytesFor(host_->rows() + host_->waiting(), host_->rows()) / options_.ranks;
    return false;
  }
  std::vector<Shard::Entry> entries;
  int64_t rows = 0;
  for (int64_t i = 0; i < host_->shard_count(); ++i) {
    host_->shard(i).index().ForEach([&](uint64_t key, uint64_t bits) {
      if (!Owns(key)) return;
      entries.push_back({key, Slot(bits)});
      rows += Slot(bits).row() != nullptr ? 1 : 0;
    });
  }
  // Under a cap, keys that wait may all earn rows without the table growing.
  bytes_refused_ =
      current_->Reserve(std::ssize(entries), options_.max_keys != 0 ? std::ssize(entries) : rows);
  if (bytes_refused_ != 0) return false;
  UploadEntries(entries, host_->layout(), current_->view());
  ReadCounts();
  return true;
}

void GpuTable::Build(std::span<const uint64_t> keys) {
  std::vector<Shard::Entry> entries;
  for (const uint64_t key : keys) {
    if (Owns(key)) entries.push_back({key, Slot(uint64_t{0})});
  }
  const Table& host = *host_;
  cpu::ParallelBlocks(std::ssize(entries), cpu::RowsPerTask(16), [&](int64_t begin, int64_t end) {
    for (int64_t j = begin; j < end; ++j) {
      entries[j].slot = host.ShardOf(entries[j].key).Find(entries[j].key);
    }
  });
  const std::unique_ptr<gpu::Queue> queue = gpu_->NewQueue({});
  const gpu::UseQueue use(queue.get());
  next_ = std::make_unique<TableStore>(format_, *options_.budget);
  bytes_refused_ = next_->Reserve(std::ssize(entries), std::ssize(entries));
  if (bytes_refused_ != 0) ThrowNoRoom();
  UploadEntries(entries, host_->layout(), next_->view());
}

void GpuTable::EndPass() {
  if (next_ && current_->key_capacity() > 0) RefreshKeys(current_->view(), next_->view());
  current_ = next_ ? std::move(next_) : std::make_unique<TableStore>(format_, *options_.budget);
  in_working_set_ = true;
  // Only now is the memory free for the next Build.
  gpu::CurrentQueue().Wait();
}

void GpuTable::WriteBack() {
  if (current_->key_capacity() == 0) return;
  TableClock clock = host_->clock();
  clock.decay = clock_.decay;
  // A table of vectors uses the day of the `ctr` table that it belongs to.
  host_->SetClock(host_->is_part() ? clock : clock_);
  DownloadTouched(current_->view(), *host_);
}

Occupancy GpuTable::occupancy() {
  const gpu::TableView view = current_->view();
  if (view.slot_count == 0) return {};
  gpu::Array<gpu::TableCounts> waiting;
  gpu::CurrentQueue().Fill(waiting.Reserve(1), 0, sizeof(gpu::TableCounts));
  gpu::CountWaiting(view, waiting.data());
  const gpu::TableCounts counts = gpu::Fetch(view.counts);
  return {counts.rows, gpu::Fetch(waiting.data()).keys, view.slot_count, current_->bytes(),
          counts.refused};
}

}  // namespace hedgerow

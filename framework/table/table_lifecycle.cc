// The members of Table that run between steps: its clock, erasing, and the marks for deltas.

#include "framework/base/error.h"
#include "framework/table/shard.h"
#include "framework/table/table.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {

void Table::SetClock(const TableClock& clock) {
  Require(clock.day <= KeyStats::kLastDay, "the day ", clock.day, " is past the limit of ",
          KeyStats::kLastDay);
  clock_ = clock;
  for (Shard& shard : shards_) shard.shortlist().reset();
  decay_stamp_ = math::DecayStamp::Of(clock.decay);
  for (Table* part : parts_) {
    part->clock_.day = clock.day;
    part->clock_.day_ended = clock.day_ended;
  }
}

void Table::BeginDay() {
  if (clock_.day_ended) SetClock(clock_.WithDayBegun());
}

void Table::AddPart(Table& part) {
  if (part.shard_count() != shard_count())
    throw Error("a table and its parts must have equal shards");
  parts_.push_back(&part);
  part.is_part_ = true;
}

float* Table::Put(uint64_t key, uint32_t count, uint32_t day) {
  Shard& shard = ShardOf(key);
  shard.shortlist().reset();
  NoteTouched({&key, 1});
  const Slot slot = shard.Find(key);
  KeyStats stats = slot.bits() != 0 ? slot.stats() : KeyStats::New(0, day, interval_);
  stats.count = count;
  stats.MarkChanged(day, interval_);
  float* row = slot.row() != nullptr ? slot.row() : shard.Admit(key, slot.bits() != 0, stats);
  StatsOf(row) = stats;
  StampDecay(row);
  ++version_;
  return row;
}

Removal Table::EraseFromShard(int64_t shard, uint64_t key) {
  const Slot slot = this->shard(shard).Erase(key, interval_);
  if (slot.row() == nullptr) return {.waiting = slot.bits() != 0 ? 1 : 0};
  for (Table* part : parts_) part->shard(shard).Erase(key, part->interval_);
  return {.rows = 1};
}

Removal Table::Erase(std::span<const uint64_t> keys) {
  ++version_;
  for (Table* part : parts_) ++part->version_;
  Removal removal;
  for (const uint64_t key : keys) {
    removal += EraseFromShard(static_cast<int64_t>(math::ShardOf(key, shards_.size())), key);
  }
  erased_ += removal;
  return removal;
}

Removal Table::EraseIf(FunctionRef<bool(uint64_t, KeyStats, const float*)> should_erase) {
  return EraseByShard([&](int64_t i, std::vector<uint64_t>& keys) {
    shard(i).ForEach(options_.ctr != nullptr ? layout_.floats() : 0,
                     [&](const Shard::Entry& entry) {
                       if (should_erase(entry.key, entry.slot.stats(), entry.slot.row()))
                         keys.push_back(entry.key);
                     });
  });
}

Removal Table::EraseByShard(FunctionRef<void(int64_t, std::vector<uint64_t>&)> list) {
  ++version_;
  for (Table* part : parts_) ++part->version_;
  std::vector<Removal> by_shard(shards_.size());
  cpu::ParallelFor(shard_count(), [&](int64_t i) {
    std::vector<uint64_t> keys;
    list(i, keys);
    constexpr size_t kAhead = 8;
    Removal own;
    for (size_t k = 0; k < keys.size(); ++k) {
      if (k + kAhead < keys.size()) shard(i).index().Prefetch(keys[k + kAhead]);
      own += EraseFromShard(i, keys[k]);
    }
    by_shard[static_cast<size_t>(i)] = own;
  });
  Removal removal;
  for (const Removal& part : by_shard) removal += part;
  erased_ += removal;
  return removal;
}

void Table::NoteTouched(std::span<const uint64_t> keys) {
  if (!lists_touched_) return;
  if (touched_.size() + keys.size() > most_touched_) {
    lists_touched_ = false;
  } else {
    touched_.append_range(keys);
  }
}

std::optional<std::span<const uint64_t>> Table::TouchedKeys() const {
  if (!lists_touched_) return std::nullopt;
  return touched_;
}

void Table::MarkSaved() {
  // Sorting and finding a listed key costs about as much as scanning this many.
  constexpr int64_t kScannedPerListed = 16;
  touched_.clear();
  most_touched_ = static_cast<size_t>((rows() + waiting()) / kScannedPerListed);
  lists_touched_ = true;
  for (Shard& shard : shards_) shard.ForgetErased();
  if (interval_++ < KeyStats::kLastInterval) return;
  // The numbers have run out, so all marks must go before they are used again.
  interval_ = 1;
  cpu::ParallelFor(shard_count(), [&](int64_t i) {
    shard(i).ForEach(0, [&](const Shard::Entry& entry) {
      const KeyStats saved = KeyStats::Saved(entry.slot.stats().count, entry.slot.stats().day());
      if (float* row = entry.slot.row()) {
        StatsOf(row) = saved;
      } else {
        shard(i).Wait(entry.key, true, saved);
      }
    });
  });
}

}  // namespace hedgerow

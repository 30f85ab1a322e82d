#include "framework/table/table.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "framework/initializer.h"
#include "framework/table/shard.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

// How many keys ahead memory is asked for: about the misses that a core keeps in flight.
constexpr size_t kPrefetchDistance = 32;
constexpr int64_t kMissesPerTask = 256;

// Calls visit(i) for each of [begin, end), with rows[i] on its way into the cache.
template <typename Visit>
void VisitRows(float* const* rows, int64_t begin, int64_t end, int64_t floats, const Visit& visit) {
  constexpr auto kAhead = static_cast<int64_t>(kPrefetchDistance);
  for (int64_t i = begin; i < std::min(end, begin + kAhead); ++i) PrefetchRow(rows[i], floats);
  for (int64_t i = begin; i < end; ++i) {
    if (i + kAhead < end) PrefetchRow(rows[i + kAhead], floats);
    visit(i);
  }
}

std::span<const uint64_t> Block(std::span<const uint64_t> keys, int64_t begin, int64_t end) {
  return keys.subspan(static_cast<size_t>(begin), static_cast<size_t>(end - begin));
}

}  // namespace

Table::Table(int64_t width, TableOptions options, std::unique_ptr<Initializer> initializer)
    : options_(std::move(options)),
      layout_(width),
      initializer_(std::move(initializer)),
      arena_(std::make_unique<Arena>()) {
  const auto count = static_cast<uint64_t>(options_.shards);
  shards_.reserve(count);
  for (uint64_t i = 0; i < count; ++i) shards_.emplace_back(*arena_, layout_, i, count);
}

Table::~Table() = default;

void Table::AddState(const StateSpec& spec) {
  if (rows() > 0 && !layout_.Has(spec.name)) {
    throw Error(StrCat("cannot add the state ", Quoted{spec.name}, " to a table that has rows"));
  }
  layout_.AddState(spec);
}

int64_t Table::rows() const {
  int64_t total = 0;
  for (const Shard& shard : shards_) total += shard.rows();
  return total;
}

int64_t Table::waiting() const {
  int64_t total = 0;
  for (const Shard& shard : shards_) total += shard.waiting();
  return total;
}

int64_t Table::bytes() const { return arena_->bytes(); }
const Shard& Table::shard(int64_t i) const { return shards_[static_cast<size_t>(i)]; }
Shard& Table::shard(int64_t i) { return shards_[static_cast<size_t>(i)]; }
Shard& Table::ShardOf(uint64_t key) { return shards_[math::ShardOf(key, shards_.size())]; }

void Table::StampDecay(float* row) const {
  if (layout_.decay_offset() != 0)
    std::ranges::copy(decay_stamp_.parts, row + layout_.decay_offset());
}

int64_t Table::KeysPerTask() const { return cpu::RowsPerTask(std::max<int64_t>(width(), 16)); }

void Table::Probe(std::span<const uint64_t> keys, float** rows) const {
  struct Pending {
    const KeyIndex* index;
    const KeyIndex::Bucket* home;
  };
  std::array<Pending, kPrefetchDistance> pending{};
  for (size_t i = 0; i < keys.size() + kPrefetchDistance; ++i) {
    Pending& probe = pending[i % kPrefetchDistance];
    if (i >= kPrefetchDistance) {
      const size_t ready = i - kPrefetchDistance;
      rows[ready] = Slot(probe.index->Find(keys[ready], probe.home)).row();
    }
    if (i < keys.size()) {
      const uint64_t hash = math::Mix(keys[i]);
      probe.index = &shards_[math::ScaleToRange(hash, shards_.size())].index();
      probe.home = probe.index->Home(hash);
      cpu::Prefetch(probe.home);
    }
  }
}

void Table::ReadWeights(const float* row, float* weights) const {
  // Fixed-size pieces compile to moves; a call to memcpy would cost more than a narrow row.
  constexpr int64_t kPiece = 8;
  const int64_t n = width();
  if (row == nullptr) {
    std::fill_n(weights, n, 0.0F);
  } else if (!layout_.is_plain()) {
    ReadIndirectly(row, weights);
  } else if (n == 1) {
    *weights = *row;
  } else if (n < kPiece) {
    std::copy_n(row, n, weights);
  } else {
    for (int64_t i = 0; i + kPiece < n; i += kPiece) {
      std::memcpy(weights + i, row + i, kPiece * sizeof(float));
    }
    std::memcpy(weights + n - kPiece, row + n - kPiece, kPiece * sizeof(float));
  }
}

void Table::Find(std::span<const uint64_t> keys, RowLocations& found, float* weights) const {
  found.rows.resize(keys.size());
  found.table = this;
  found.version = version_;
  float** rows = found.rows.data();
  cpu::ParallelBlocks(std::ssize(keys), KeysPerTask(), [&](int64_t begin, int64_t end) {
    Probe(Block(keys, begin, end), rows + begin);
    if (weights == nullptr) return;
    VisitRows(rows, begin, end, layout_.is_plain() ? width() : layout_.floats(),
              [&](int64_t i) { ReadWeights(rows[i], weights + i * width()); });
  });
}

void Table::FindOrInsert(std::span<const uint64_t> keys, const int32_t* offsets,
                         const RowSource& source, RowLocations& found, float* weights) {
  found.rows.resize(keys.size());
  found.table = this;
  found.version = ++version_;
  CheckTrainable();
  BeginDay();
  float** rows = found.rows.data();
  const auto occurrences = [offsets](int64_t i) {
    return offsets == nullptr ? 1U : static_cast<uint32_t>(offsets[i + 1] - offsets[i]);
  };

  // Keys that have rows need no lock: the index is only read, and the rows are distinct.
  cpu::ParallelBlocks(std::ssize(keys), KeysPerTask(), [&](int64_t begin, int64_t end) {
    Probe(Block(keys, begin, end), rows + begin);
    // With their state, which the update will want, and which costs little beside the weights.
    VisitRows(rows, begin, end, layout_.floats(), [&](int64_t i) {
      if (rows[i] == nullptr) return;
      KeyStats& stats = StatsOf(rows[i]);
      stats.count = math::AddCount(stats.count, occurrences(i));
      stats.MarkChanged(clock_.day, interval_);
      if (weights != nullptr) ReadWeights(rows[i], weights + i * width());
    });
  });

  // The others are shared out by shard, so each index has one writer.
  GroupMissesByShard(keys, found.rows);
  const Shape row_shape{width()};
  InsertMisses(keys, [&](Shard& shard, int32_t i) {
    const uint64_t key = keys[static_cast<size_t>(i)];
    const Slot slot = shard.Find(key);
    const bool known = slot.bits() != 0;
    KeyStats stats = known ? slot.stats() : KeyStats::New(0, clock_.day, interval_);
    const uint32_t before = std::exchange(stats.count, math::AddCount(stats.count, occurrences(i)));
    stats.MarkChanged(clock_.day, interval_);
    if (options_.admission.Admits(source.random, {key, clock_.day, before, stats.count})) {
      rows[i] = shard.Admit(key, known, stats);
      source.initializer->Fill(source.random.Fork(key), row_shape, rows[i]);
      StampDecay(rows[i]);
    } else {
      shard.Wait(key, known, stats);
    }
    if (weights != nullptr) ReadWeights(rows[i], weights + i * width());
  });
}

void Table::Overwrite(std::span<const uint64_t> keys, const uint32_t* counts,
                      const float* const* rows) {
  ++version_;
  GroupMissesByShard(keys, std::vector<float*>(keys.size()));
  InsertMisses(keys, [&](Shard& shard, int32_t i) {
    const uint64_t key = keys[static_cast<size_t>(i)];
    const Slot slot = shard.Find(key);
    const bool known = slot.bits() != 0;
    KeyStats stats = known ? slot.stats() : KeyStats::New(0, clock_.day, interval_);
    stats.count = counts[i];
    stats.MarkChanged(clock_.day, interval_);
    if (rows[i] == nullptr) return shard.Wait(key, known, stats);
    float* row = slot.row() != nullptr ? slot.row() : shard.Admit(key, known, stats);
    StatsOf(row) = stats;
    std::copy_n(rows[i], layout_.floats(), row);
  });
}

void Table::InsertMisses(std::span<const uint64_t> keys,
                         FunctionRef<void(Shard&, int32_t)> insert) {
  const int64_t misses = std::ssize(misses_by_shard_);
  if (misses == 0) return;
  const int64_t tasks = misses / kMissesPerTask + 1;
  cpu::ParallelBlocks(
      shard_count(), (shard_count() + tasks - 1) / tasks, [&](int64_t begin, int64_t end) {
        const int32_t first = begin == 0 ? 0 : shard_ends_[static_cast<size_t>(begin) - 1];
        const auto own = std::span(misses_by_shard_)
                             .first(shard_ends_[static_cast<size_t>(end) - 1])
                             .subspan(first);
        const auto shard_of = [&](uint64_t hash) -> Shard& {
          return shards_[math::ScaleToRange(hash, shards_.size())];
        };
        constexpr size_t kAhead = 8;
        for (size_t at = 0; at < own.size() + kAhead; ++at) {
          if (at < own.size()) {
            const uint64_t hash = math::Mix(keys[own[at]]);
            cpu::Prefetch(shard_of(hash).index().Home(hash));
          }
          if (at >= kAhead) insert(shard_of(math::Mix(keys[own[at - kAhead]])), own[at - kAhead]);
        }
      });
}

// A counting sort, which keeps each shard's keys in the order of the batch.
void Table::GroupMissesByShard(std::span<const uint64_t> keys, std::span<float* const> rows) {
  misses_.resize(std::max(misses_.size(), keys.size()));
  size_t count = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    misses_[count] = static_cast<int32_t>(i);
    count += rows[i] == nullptr ? 1 : 0;
  }
  misses_by_shard_.resize(count);
  if (count == 0) return;
  const auto misses = std::span(misses_).first(count);
  const auto shard_of = [&](int32_t i) {
    return math::ShardOf(keys[static_cast<size_t>(i)], shards_.size());
  };
  shard_ends_.assign(shards_.size() + 1, 0);
  for (const int32_t i : misses) ++shard_ends_[shard_of(i) + 1];
  for (size_t s = 1; s < shard_ends_.size(); ++s) shard_ends_[s] += shard_ends_[s - 1];
  for (const int32_t i : misses) {
    misses_by_shard_[static_cast<size_t>(shard_ends_[shard_of(i)]++)] = i;
  }
}

void Table::Apply(const RowLocations& locations, math::DecayClock decay, Change change) {
  CheckTrainable();
  const math::DecayStamp before = decay_stamp_;
  clock_.decay = decay;
  decay_stamp_ = math::DecayStamp::Of(decay);
  const auto prepare = [&](float* row) {
    StatsOf(row).MarkChanged(clock_.day, interval_);
    if (layout_.decay_offset() == 0) return;
    math::CatchUp(row, width(), row + layout_.decay_offset(), before, row);
    StampDecay(row);
  };
  // One run is changed while the next is on its way into the cache.
  constexpr int64_t kRun = 32;
  float* const* rows = locations.rows.data();
  const int64_t floats = layout_.floats();
  cpu::ParallelBlocks(std::ssize(locations.rows), KeysPerTask(), [&](int64_t begin, int64_t end) {
    const auto prefetch = [&](int64_t first) {
      for (int64_t i = first; i < std::min(end, first + kRun); ++i) PrefetchRow(rows[i], floats);
    };
    prefetch(begin);
    for (int64_t first = begin; first < end; first += kRun) {
      prefetch(first + kRun);
      const std::span<float* const> run(rows + first, rows + std::min(end, first + kRun));
      for (float* row : run) {
        if (row != nullptr) prepare(row);
      }
      change(first, run);
    }
  });
}

}  // namespace hedgerow

#include "framework/table/table.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <ranges>
#include <utility>

#include "framework/registry/initializer.h"
#include "framework/table/misses.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

// How many rows ahead to prefetch: roughly the cache misses that a core keeps in flight.
int64_t RowsAhead(int64_t floats) {
  constexpr int64_t kFloatsInFlight = 2048;
  return std::clamp<int64_t>(kFloatsInFlight / (floats + 1), 4, 48);
}

// Calls visit(i) for each of [begin, end), having prefetched rows[i].
template <typename Visit>
void VisitRows(float* const* rows, int64_t begin, int64_t end, int64_t floats, const Visit& visit) {
  const int64_t ahead = RowsAhead(floats);
  for (int64_t i = begin; i < std::min(end, begin + ahead); ++i) PrefetchRow(rows[i], floats);
  for (int64_t i = begin; i < end; ++i) {
    if (i + ahead < end) PrefetchRow(rows[i + ahead], floats);
    visit(i);
  }
}

// Cuts `count` rows into ranges of about equal work, and calls body(begin, end) on each in
// parallel. With `offsets`, a row's work grows with its occurrences, and kOccurrencesPerRow of them
// cost as much as the row itself.
template <typename Body>
void ParallelRows(int64_t count, int64_t rows_per_task, const int32_t* offsets, const Body& body) {
  constexpr int64_t kOccurrencesPerRow = 8;
  if (offsets == nullptr) return cpu::ParallelBlocks(count, rows_per_task, body);
  const auto work_before = [=](int64_t row) { return row * kOccurrencesPerRow + offsets[row]; };
  const int64_t grain = rows_per_task * kOccurrencesPerRow;
  const auto first_of = [&](int64_t task) {
    const auto rows = std::views::iota(int64_t{0}, count);
    return *std::ranges::lower_bound(rows, task * grain, {}, work_before);
  };
  cpu::ParallelFor((work_before(count) + grain - 1) / grain,
                   [&](int64_t task) { body(first_of(task), first_of(task + 1)); });
}

std::span<const uint64_t> Block(std::span<const uint64_t> keys, int64_t begin, int64_t end) {
  return keys.subspan(static_cast<size_t>(begin), static_cast<size_t>(end - begin));
}

}  // namespace

Table::Table(int64_t width, TableOptions options, std::unique_ptr<Initializer> initializer)
    : options_(std::move(options)), layout_(width), initializer_(std::move(initializer)) {
  MakeShards();
}

void Table::MakeShards() {
  arena_ = std::make_unique<Arena>();
  const auto count = static_cast<uint64_t>(options_.shards);
  shards_.reserve(count);
  for (uint64_t i = 0; i < count; ++i) shards_.emplace_back(*arena_, layout_, i, count);
  misses_ = std::make_unique<Misses>(shards_);
}

Table::~Table() = default;

void Table::AddState(const StateSpec& spec) {
  if (rows() > 0 && !layout_.Has(spec.name)) {
    throw Error(StrCat("cannot add the state ", Quoted{spec.name}, " to a table that has rows"));
  }
  layout_.AddState(spec);
}

void Table::SetPrecision(RowPrecision precision) {
  if (precision == layout_.precision()) return;
  if (rows() + erased_.rows > 0)
    throw Error("cannot change the precision of a table that has had rows");
  layout_ = layout_.With(precision);
}

void Table::SetStates(const std::vector<StateSpec>& states) {
  RowLayout layout(width(), layout_.precision());
  for (const StateSpec& spec : states) layout.AddState(spec);
  struct Run {
    int64_t from;
    int64_t to;
    int64_t floats;
  };
  std::vector<Run> runs = {{0, 0, layout.state_offset()}};
  for (const StateSpec& spec : states) {
    if (!layout_.Has(spec.name)) continue;
    runs.push_back(
        {layout_.OffsetOf(spec.name), layout.OffsetOf(spec.name), spec.Floats(1, width())});
  }
  const std::unique_ptr<Arena> old_arena = std::move(arena_);
  const std::vector<Shard> old_shards = std::exchange(shards_, {});
  layout_ = layout;
  MakeShards();
  ++version_;
  cpu::ParallelFor(shard_count(), [&](int64_t i) {
    shard(i).CopyFrom(old_shards[static_cast<size_t>(i)], [&](const float* from, float* to) {
      for (const Run& run : runs) std::copy_n(from + run.from, run.floats, to + run.to);
    });
  });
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

void Table::CheckTrainable() const {
  if (layout_.precision() != RowPrecision::kFp32) {
    throw Error(StrCat("cannot train a table of ", NameOf(layout_.precision()), " rows"));
  }
}

void Table::StampDecay(float* row) const {
  if (layout_.decay_offset() != 0)
    std::ranges::copy(decay_stamp_.parts, row + layout_.decay_offset());
}

int64_t Table::KeysPerTask() const { return std::min(cpu::RowsPerTask(width()), Probe::kMostKeys); }

// Reads a row that is encoded, or that decays lazily.
void Table::ReadIndirectly(const float* row, float* weights) const {
  const float* stored = row;
  if (layout_.precision() != RowPrecision::kFp32) {
    DecodeWeights(layout_.precision(), row, {weights, static_cast<size_t>(width())});
    stored = weights;
  }
  if (layout_.decay_offset() != 0) {
    math::CatchUp(stored, width(), row + layout_.decay_offset(), decay_stamp_, weights);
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
    const Probe probe(shards_, Block(keys, begin, end), weights != nullptr ? width() : 0);
    for (int64_t i = begin; i < end; ++i) rows[i] = probe[i - begin].row();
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
  NoteTouched(keys);
  float** rows = found.rows.data();
  const auto occurrences = [offsets](int64_t i) {
    return offsets == nullptr ? 1U : static_cast<uint32_t>(offsets[i + 1] - offsets[i]);
  };

  const bool is_scalar = width() == 1 && layout_.is_plain();
  // Prefetch the state too: the update will need it, and it costs little beside the weights.
  const int64_t prefetched = weights != nullptr ? layout_.floats() : 0;

  // Keys that have rows need no lock: the index is only read, and the rows are distinct.
  misses_->Reset(std::ssize(keys), KeysPerTask());
  cpu::ParallelBlocks(std::ssize(keys), KeysPerTask(), [&](int64_t begin, int64_t end) {
    const Probe probe(shards_, Block(keys, begin, end), weights != nullptr ? width() : 0);
    // Which keys have rows cannot be predicted, so they are sorted out without a branch.
    float* hit_rows[Probe::kMostKeys];
    uint16_t hits[Probe::kMostKeys];
    uint16_t missed[Probe::kMostKeys];
    int64_t hit_count = 0;
    for (int64_t i = 0; i < end - begin; ++i) {
      float* row = hit_rows[hit_count] = rows[begin + i] = probe[i].row();
      hits[hit_count] = missed[i - hit_count] = static_cast<uint16_t>(i);
      hit_count += row != nullptr ? 1 : 0;
    }
    VisitRows(hit_rows, 0, hit_count, prefetched, [&](int64_t hit) {
      const int64_t i = begin + hits[hit];
      KeyStats& stats = StatsOf(hit_rows[hit]);
      stats.count = math::AddCount(stats.count, occurrences(i));
      stats.MarkChanged(clock_.day, interval_);
      if (weights == nullptr) return;
      if (is_scalar) {
        weights[i] = *hit_rows[hit];
      } else {
        ReadWeights(hit_rows[hit], weights + i * width());
      }
    });
    misses_->List(begin, Block(keys, begin, end), probe,
                  {missed, static_cast<size_t>(end - begin - hit_count)});
  });

  const Shape row_shape{width()};
  misses_->Insert([&](Shard& shard, const Misses::Miss& miss) {
    const uint64_t key = miss.key;
    const int64_t i = miss.position;
    const bool known = miss.slot != 0;
    KeyStats stats = known ? Slot(miss.slot).stats() : KeyStats::New(0, clock_.day, interval_);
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
  NoteTouched(keys);
  std::array<uint16_t, Probe::kMostKeys> all{};
  std::iota(all.begin(), all.end(), 0);
  misses_->Reset(std::ssize(keys), Probe::kMostKeys);
  cpu::ParallelBlocks(std::ssize(keys), Probe::kMostKeys, [&](int64_t begin, int64_t end) {
    const std::span<const uint64_t> block = Block(keys, begin, end);
    misses_->List(begin, block, Probe(shards_, block), std::span(all).first(block.size()));
  });
  misses_->Insert([&](Shard& shard, const Misses::Miss& miss) {
    shard.shortlist().reset();
    const Slot slot(miss.slot);
    const bool known = slot.bits() != 0;
    KeyStats stats = known ? slot.stats() : KeyStats::New(0, clock_.day, interval_);
    stats.count = counts[miss.position];
    stats.MarkChanged(clock_.day, interval_);
    if (rows[miss.position] == nullptr) return shard.Wait(miss.key, known, stats);
    float* row = slot.row() != nullptr ? slot.row() : shard.Admit(miss.key, known, stats);
    StatsOf(row) = stats;
    std::copy_n(rows[miss.position], layout_.floats(), row);
  });
}

void Table::Apply(const RowLocations& locations, math::DecayClock decay, Change change,
                  const int32_t* offsets) {
  CheckTrainable();
  const math::DecayStamp before = decay_stamp_;
  clock_.decay = decay;
  decay_stamp_ = math::DecayStamp::Of(decay);
  const auto prepare = [&](float* row) {
    MarkWithoutKey(row, clock_.day);
    if (layout_.decay_offset() == 0) return;
    math::CatchUp(row, width(), row + layout_.decay_offset(), before, row);
    StampDecay(row);
  };
  // One run is changed while the next is on its way into the cache.
  float* const* rows = locations.rows.data();
  const int64_t floats = layout_.floats();
  const int64_t run_rows = std::min(RowsAhead(floats), kMostRunRows);
  ParallelRows(std::ssize(locations.rows), KeysPerTask(), offsets, [&](int64_t begin, int64_t end) {
    const auto prefetch = [&](int64_t first) {
      for (int64_t i = first; i < std::min(end, first + run_rows); ++i)
        PrefetchRow(rows[i], floats);
    };
    prefetch(begin);
    for (int64_t first = begin; first < end; first += run_rows) {
      prefetch(first + run_rows);
      const std::span<float* const> run(rows + first, rows + std::min(end, first + run_rows));
      for (float* row : run) {
        if (row != nullptr) prepare(row);
      }
      change(first, run);
    }
  });
}

}  // namespace hedgerow

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>
#include <vector>

#include "framework/buffer.h"
#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/table_file.h"
#include "framework/error.h"
#include "framework/limits.h"
#include "framework/table/shard.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::checkpoint {
namespace {

RowLayout LayoutOf(const proto::SavedTable& saved) {
  Require(saved.width() >= 1 && saved.width() <= limits::kTableWidth, "its width is ",
          saved.width(), ", and must be from 1 to ", limits::kTableWidth);
  RowLayout layout(saved.width());
  for (const StateSpec& spec : StatesOf(saved.state())) layout.AddState(spec);
  return layout;
}

// Floats that go from a saved row to a row in memory.
struct Run {
  int64_t from;
  int64_t to;
  int64_t floats;
};

// The weights and the slices that both layouts have, in as few runs as their orders allow.
std::vector<Run> MatchSlices(const RowLayout& saved, const RowLayout& loaded) {
  std::vector<Run> runs = {{0, 0, saved.width()}};
  for (const StateSpec& spec : saved.states()) {
    if (!loaded.Has(spec.name)) continue;
    const Run run{saved.OffsetOf(spec.name), loaded.OffsetOf(spec.name),
                  spec.Floats(1, saved.width())};
    Run& last = runs.back();
    if (run.from == last.from + last.floats && run.to == last.to + last.floats) {
      last.floats += run.floats;
    } else {
      runs.push_back(run);
    }
  }
  return runs;
}

class TableLoader {
 public:
  TableLoader(const proto::SavedTable& saved, const RowLayout& saved_layout,
              std::span<const StoredSegment> segments, bool keep_waiting, Table& table)
      : saved_(&saved),
        segments_(segments),
        saved_floats_(saved_layout.floats()),
        runs_(MatchSlices(saved_layout, table.layout())),
        keep_waiting_(keep_waiting),
        table_(&table) {}

  // Shards are equal ranges of the hash. So where `groups` divides both numbers of shards, each
  // group of saved shards fills a group of the table's shards that no other touches.
  void LoadGroup(int64_t group, int64_t groups) const {
    const int64_t sources = saved_->shard_size() / groups;
    const int64_t targets = table_->shard_count() / groups;
    int64_t keys = 0;
    for (int64_t i = group * sources; i < (group + 1) * sources; ++i) keys += Rows(i) + Waiting(i);
    // Keys in order of hash would all pile up at the front of an index that had to grow for them.
    for (int64_t i = group * targets; i < (group + 1) * targets; ++i) {
      table_->shard(i).Reserve(keys / targets);
    }
    for (int64_t i = group * sources; i < (group + 1) * sources; ++i) LoadShard(i);
  }

 private:
  int64_t Rows(int64_t source) const {
    return static_cast<int64_t>(saved_->shard(static_cast<int>(source)).rows());
  }
  int64_t Waiting(int64_t source) const {
    if (!keep_waiting_) return 0;
    return static_cast<int64_t>(saved_->shard(static_cast<int>(source)).waiting());
  }

  void LoadShard(int64_t source) const {
    SegmentReader reader(segments_[source]);
    ReadRecords(reader, source, Rows(source), saved_floats_,
                [&](Shard& shard, uint64_t key, KeyStats stats, const char* floats) {
                  float* row = shard.Admit(key, false, stats);
                  for (const Run& run : runs_) {
                    std::memcpy(row + run.to, floats + run.from * sizeof(float),
                                run.floats * sizeof(float));
                  }
                });
    ReadRecords(reader, source, Waiting(source), 0,
                [&](Shard& shard, uint64_t key, KeyStats stats, const char* /*floats*/) {
                  if (shard.Find(key).bits() != 0) RefuseKey(source, key);
                  shard.Wait(key, false, stats);
                });
    reader.Finish();
  }

  // The checksum is known only at the end, so each key is checked before it reaches a shard: a
  // damaged one could repeat, or belong to another thread.
  template <typename Insert>
  void ReadRecords(SegmentReader& reader, int64_t source, int64_t count, int64_t floats,
                   const Insert& insert) const {
    std::vector<char> piece;
    std::optional<uint64_t> previous_hash;
    for (int64_t left = count; left > 0; left -= RecordsPerPiece(floats)) {
      piece.resize(std::min(left, RecordsPerPiece(floats)) * RecordBytes(floats));
      reader.Read(piece);
      for (size_t at = 0; at < piece.size(); at += RecordBytes(floats)) {
        const char* record = &piece[at];
        const auto key = ReadNumber<uint64_t>(record);
        const uint64_t hash = math::Mix(key);
        if (hash <= previous_hash ||
            math::ScaleToRange(hash, segments_.size()) != static_cast<uint64_t>(source)) {
          RefuseKey(source, key);
        }
        previous_hash = hash;
        const auto target = static_cast<int64_t>(math::ScaleToRange(hash, table_->shard_count()));
        insert(table_->shard(target), key, KeyStats{ReadNumber<uint32_t>(record + kCountAt)},
               record + kFloatsAt);
      }
    }
  }

  [[noreturn]] void RefuseKey(int64_t source, uint64_t key) const {
    RefuseDamaged(segments_[source].file->name(),
                  StrCat("key ", key, " is out of place in shard ", source));
  }

  const proto::SavedTable* saved_;
  std::span<const StoredSegment> segments_;
  int64_t saved_floats_;
  std::vector<Run> runs_;
  bool keep_waiting_;
  Table* table_;
};

}  // namespace

void CheckEntry(const proto::SavedTable& saved) {
  const int64_t floats = LayoutOf(saved).floats();
  Require(saved.shard_size() >= 1 && saved.shard_size() <= limits::kTableShards, "it has ",
          saved.shard_size(), " shards, and must have from 1 to ", limits::kTableShards);
  for (const proto::SavedTable::Shard& shard : saved.shard()) {
    const __uint128_t bytes = __uint128_t{shard.rows()} * RecordBytes(floats) +
                              __uint128_t{shard.waiting()} * RecordBytes(0);
    Require(bytes == shard.segment().bytes(), "a segment of ", shard.segment().bytes(),
            " bytes cannot hold exactly ", shard.rows(), " rows and ", shard.waiting(),
            " waiting keys");
  }
}

void LoadTable(const proto::SavedTable& saved, std::span<const StoredSegment> segments,
               ExtraState extra, Table& table) {
  if (table.rows() + table.waiting() > 0) throw Error("only an empty table can be loaded");
  const bool keep = extra == ExtraState::kKeep;
  const RowLayout saved_layout = LayoutOf(saved);
  for (const StateSpec& spec : saved_layout.states()) {
    if (keep || table.layout().Has(spec.name)) table.AddState(spec);
  }
  __uint128_t bytes = 0;
  for (const proto::SavedTable::Shard& shard : saved.shard()) {
    bytes += __uint128_t{shard.rows()} * RecordBytes(table.layout().floats());
    if (keep) bytes += __uint128_t{shard.waiting()} * RecordBytes(0);
  }
  RequireFitsInMemory(static_cast<int64_t>(std::min<__uint128_t>(bytes, INT64_MAX)));

  const TableLoader loader(saved, saved_layout, segments, keep, table);
  const int64_t groups = std::gcd(int64_t{saved.shard_size()}, table.shard_count());
  cpu::ParallelFor(groups, [&](int64_t group) { loader.LoadGroup(group, groups); });
}

}  // namespace hedgerow::checkpoint

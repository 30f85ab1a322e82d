#include "framework/checkpoint/shard_replay.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "framework/base/error.h"
#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/records.h"

namespace hedgerow::checkpoint {
namespace {

struct Totals {
  uint64_t rows = 0;
  uint64_t waiting = 0;
  // Set once a key may have been skipped.
  bool partial = false;

  void Remove(Slot slot) {
    if (slot.bits() != 0) --(slot.row() != nullptr ? rows : waiting);
  }
};

struct Record {
  Shard* shard;
  uint64_t key;
  KeyStats stats;
  const char* row;
};

// One shard's segment of one layer.
class SegmentReplay {
 public:
  SegmentReplay(const TableLayer& layer, int source, const ReplayTarget& target, Totals& totals)
      : layer_(layer),
        source_(source),
        delta_(layer.saved->shard(source).has_changes()),
        reader_(layer.segments[source]),
        target_(&target),
        totals_(&totals) {}

  void Run() {
    const RecordFormats formats = FormatsOf(*layer_.saved);
    const proto::SavedTable::Records records = RecordsOf(layer_.saved->shard(source_));
    Read(records.erased(), formats.erased, [&](const Record& record) {
      totals_->Remove(record.shard->Erase(record.key, /*interval=*/0));
    });
    Read(records.rows(), formats.row, [&](const Record& record) { PutRow(record, formats.row); });
    Read(target_->keep_waiting ? records.waiting() : 0, formats.waiting,
         [&](const Record& record) { PutWaiting(record); });
    if (target_->only == nullptr) reader_.Finish();
  }

  void CheckTotals() const {
    const proto::SavedTable::Shard& expected = layer_.saved->shard(source_);
    if (totals_->rows != expected.rows() ||
        (target_->keep_waiting && totals_->waiting != expected.waiting())) {
      Fail(StrCat("shard ", source_, " does not come to the manifest's ", expected.rows(),
                  " rows and ", expected.waiting(), " waiting keys"));
    }
  }

 private:
  void PutRow(const Record& record, const RecordFormat& format) {
    const Slot slot = delta_ ? record.shard->Find(record.key) : Slot(uint64_t{0});
    float* row = slot.row();
    if (row == nullptr) row = record.shard->Admit(record.key, slot.bits() != 0, record.stats);
    StatsOf(row) = record.stats;
    if (target_->decode) {
      DecodeWeights(format.precision, record.row, {row, static_cast<size_t>(format.width)});
    }
    for (const ByteRun& run : target_->runs) {
      std::memcpy(reinterpret_cast<char*>(row) + run.to, record.row + run.from, run.bytes);
    }
    totals_->Remove(slot);
    ++totals_->rows;
  }

  void PutWaiting(const Record& record) {
    const Slot slot = record.shard->Find(record.key);
    if (slot.row() != nullptr) FailKey(record.key, "is out of place");
    record.shard->Wait(record.key, slot.bits() != 0, record.stats);
    totals_->Remove(slot);
    ++totals_->waiting;
  }

  KeyStats StatsIn(const char* record, RecordFormat format) const {
    if (!format.has_stats) return {};
    const auto day = ReadNumber<uint32_t>(record + RecordFormat::kDayAt);
    if (day > KeyStats::kLastDay) FailKey(ReadNumber<uint64_t>(record), "has an impossible day");
    return KeyStats::Saved(ReadNumber<uint32_t>(record + RecordFormat::kCountAt), day);
  }

  // The checksum is known only at the end, so each key is checked before it reaches a shard: a
  // damaged one could repeat, or belong to another thread.
  template <typename Use>
  void Read(uint64_t count, RecordFormat format, const Use& use) {
    std::optional<uint64_t> previous_hash;
    const auto take = [&](const char* record) {
      const auto key = ReadNumber<uint64_t>(record);
      const uint64_t hash = math::Mix(key);
      if (hash <= previous_hash ||
          math::ScaleToRange(hash, layer_.segments.size()) != static_cast<uint64_t>(source_)) {
        FailKey(key, "is out of place");
      }
      previous_hash = hash;
      const char* row = record + format.row_at();
      if (target_->require_finite && !format.IsFinite(row)) FailKey(key, "has NaN or infinity");
      Shard* shard = target_->shards[math::ScaleToRange(hash, target_->shards.size())];
      if (shard != nullptr) {
        use({shard, key, StatsIn(record, format), row});
      } else {
        totals_->partial = true;
      }
    };
    if (target_->only != nullptr) return Seek(static_cast<int64_t>(count), format, take);
    std::vector<char> piece;
    for (auto left = static_cast<int64_t>(count); left > 0; left -= format.per_piece()) {
      piece.resize(std::min(left, format.per_piece()) * format.bytes());
      reader_.Read(piece);
      for (size_t at = 0; at < piece.size(); at += format.bytes()) take(&piece[at]);
    }
  }

  // Visits the target's keys among the next `count` records.
  void Seek(int64_t count, RecordFormat format, FunctionRef<void(const char*)> visit) {
    const StoredSegment& segment = layer_.segments[source_];
    FindRecords({segment.file, segment.offset + sought_bytes_, count, format},
                HashesIn(*target_->only, source_, layer_.segments.size()), visit);
    sought_bytes_ += count * format.bytes();
  }

  [[noreturn]] void Fail(const std::string& how) const {
    RefuseDamaged(layer_.segments[source_].file->name(), how);
  }
  [[noreturn]] void FailKey(uint64_t key, const char* how) const {
    Fail(StrCat("key ", key, " ", how, " in shard ", source_));
  }

  TableLayer layer_;
  int source_;
  bool delta_;
  SegmentReader reader_;
  int64_t sought_bytes_ = 0;
  const ReplayTarget* target_;
  Totals* totals_;
};

}  // namespace

std::span<const uint64_t> HashesIn(const KeyHashes& hashes, uint64_t shard, uint64_t shards) {
  return std::ranges::equal_range(hashes, shard, {},
                                  [&](uint64_t hash) { return math::ScaleToRange(hash, shards); });
}

int64_t MostKeys(std::span<const TableLayer> layers, int source, bool keep_waiting) {
  const auto keys = [&](const auto& counts) {
    return counts.rows() + (keep_waiting ? counts.waiting() : 0);
  };
  uint64_t records = 0;
  uint64_t most = 0;
  for (const TableLayer& layer : layers) {
    const proto::SavedTable::Shard& shard = layer.saved->shard(source);
    records += keys(RecordsOf(shard));
    most = std::max(most, std::min(records, keys(shard)));
  }
  return static_cast<int64_t>(most);
}

void ReplayShard(std::span<const TableLayer> layers, int source, const ReplayTarget& target) {
  const bool whole = !layers.front().saved->shard(source).has_changes();
  Totals totals{.partial = target.only != nullptr};
  for (const TableLayer& layer : layers) {
    SegmentReplay replay(layer, source, target, totals);
    replay.Run();
    if (whole && !totals.partial) replay.CheckTotals();
  }
}

}  // namespace hedgerow::checkpoint

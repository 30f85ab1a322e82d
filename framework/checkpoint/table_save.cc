#include <algorithm>
#include <atomic>
#include <cstring>
#include <iterator>
#include <vector>

#include "framework/base/error.h"
#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/table_file.h"
#include "framework/table/shard.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::checkpoint {
namespace {

using Entries = std::vector<Shard::Entry>;

// Rows lie in order of arrival, so visiting them in order of hash misses the cache each time.
constexpr size_t kPrefetchDistance = 16;

// What a shard's segment lists.
struct Lists {
  Entries erased;
  Entries rows;
  Entries waiting;
};

Lists AllOf(const Shard& shard) {
  Lists lists;
  lists.rows = shard.SortedEntries();
  if (shard.waiting() == 0) return lists;
  const auto is_waiting = [](const Shard::Entry& entry) { return entry.slot.row() == nullptr; };
  lists.waiting.reserve(shard.waiting());
  std::ranges::copy_if(lists.rows, std::back_inserter(lists.waiting), is_waiting);
  std::erase_if(lists.rows, is_waiting);
  return lists;
}

Lists ChangesOf(const Table& table, const Shard& shard) {
  Lists lists;
  for (const uint64_t key : shard.erased()) lists.erased.push_back({key, Slot(uint64_t{0})});
  shard.ForEach(0, [&](const Shard::Entry& entry) {
    if (!table.HasChanged(entry.slot.stats())) return;
    (entry.slot.row() != nullptr ? lists.rows : lists.waiting).push_back(entry);
  });
  for (Entries* list : {&lists.erased, &lists.rows, &lists.waiting}) {
    std::ranges::sort(*list, {}, [](const Shard::Entry& entry) { return math::Mix(entry.key); });
  }
  return lists;
}

// Whether any key has a count or a day. In a trained table, the first shard settles it.
bool HasStats(const Table& table) {
  std::atomic<bool> found = false;
  cpu::ParallelFor(table.shard_count(), [&](int64_t i) {
    if (found) return;
    uint32_t bits = 0;
    table.shard(i).ForEach(0, [&](const Shard::Entry& entry) {
      bits |= entry.slot.stats().count | entry.slot.stats().day();
    });
    if (bits != 0) found = true;
  });
  return found;
}

// Copies a row into a record, without the padding that may follow encoded weights in memory.
void CopyRowOut(const float* row, const RowLayout& layout, const RecordFormat& format, char* to) {
  if (format.precision == RowPrecision::kFp32) {
    std::memcpy(to, row, format.weight_bytes + format.state_bytes);
  } else {
    std::memcpy(to, row, format.weight_bytes);
    std::memcpy(to + format.weight_bytes, row + layout.state_offset(), format.state_bytes);
  }
}

void WriteRecords(const Entries& entries, RecordFormat format, const RowLayout& layout,
                  const std::string& table, SegmentWriter& writer) {
  const auto per_piece = static_cast<size_t>(format.per_piece());
  std::vector<char> piece(std::min(per_piece, entries.size()) * format.bytes());
  for (size_t begin = 0; begin < entries.size(); begin += per_piece) {
    char* record = piece.data();
    for (size_t i = begin; i < std::min(begin + per_piece, entries.size()); ++i) {
      const auto [key, slot] = entries[i];
      std::memcpy(record, &key, sizeof(key));
      if (format.has_stats) {
        const KeyStats stats = slot.stats();
        const uint32_t day = stats.day();
        std::memcpy(record + RecordFormat::kCountAt, &stats.count, sizeof(stats.count));
        std::memcpy(record + RecordFormat::kDayAt, &day, sizeof(day));
      }
      if (const float* row = slot.row()) {
        if (i + kPrefetchDistance < entries.size()) {
          PrefetchRow(entries[i + kPrefetchDistance].slot.row(), layout.floats());
        }
        CopyRowOut(row, layout, format, record + format.row_at());
        if (!format.IsFinite(record + format.row_at())) {
          ThrowNotFinite(StrCat("the row of key ", key, " in the table ", Quoted{table}));
        }
      }
      record += format.bytes();
    }
    writer.Write({piece.data(), record});
  }
}

// Gives the leader each rank's entries for its own shards.
void GatherShards(Cluster& cluster, proto::SavedTable& saved) {
  const int count = saved.shard_size() / cluster.ranks();
  const auto first = saved.shard().begin() + ptrdiff_t{count} * cluster.rank();
  proto::SavedTable own;
  own.mutable_shard()->Add(first, first + count);
  const std::vector<std::string> all = cluster.Gather(own.SerializeAsString());
  if (!cluster.leads()) return;
  saved.clear_shard();
  for (const std::string& entries : all) saved.MergeFromString(entries);
}

}  // namespace

void SaveTable(FileSystem& files, const std::string& path, const Table& table, bool delta,
               Cluster& cluster, proto::SavedTable& saved) {
  if (!cluster.Any(HasStats(table))) saved.set_without_stats(true);
  if (!cluster.alone()) saved.set_files(cluster.ranks());
  const int64_t count = table.shard_count() / cluster.ranks();
  const int64_t first = count * cluster.rank();
  const auto entry = [&](int64_t i) { return saved.mutable_shard(static_cast<int>(first + i)); };

  // A shard's place in the file depends on the length of all lists before it.
  std::vector<Lists> changes(delta ? count : 0);
  cpu::ParallelFor(std::ssize(changes), [&](int64_t i) {
    changes[i] = ChangesOf(table, table.shard(first + i));
    proto::SavedTable::Records& records = *entry(i)->mutable_changes();
    records.set_erased(changes[i].erased.size());
    records.set_rows(changes[i].rows.size());
    records.set_waiting(changes[i].waiting.size());
  });
  const RecordFormats formats = FormatsOf(saved);
  std::vector<int64_t> offsets = {kHeaderBytes};
  for (int64_t i = 0; i < count; ++i) {
    offsets.push_back(offsets.back() + static_cast<int64_t>(SegmentBytes(*entry(i), formats)));
  }

  const std::unique_ptr<WritableFile> file = CreateWithHeader(files, path, FileKind::kTable);
  cpu::ParallelFor(count, [&](int64_t i) {
    const Lists lists = delta ? std::move(changes[i]) : AllOf(table.shard(first + i));
    SegmentWriter writer(*file, offsets[i]);
    WriteRecords(lists.erased, formats.erased, table.layout(), saved.name(), writer);
    WriteRecords(lists.rows, formats.row, table.layout(), saved.name(), writer);
    WriteRecords(lists.waiting, formats.waiting, table.layout(), saved.name(), writer);
    *entry(i)->mutable_segment() = writer.Finish();
  });
  file->Sync();
  if (!cluster.alone()) GatherShards(cluster, saved);
}

}  // namespace hedgerow::checkpoint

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

// The table's TouchedKeys, shard by shard.
std::optional<std::vector<std::vector<uint64_t>>> TouchedByShard(const Table& table) {
  const std::optional<std::span<const uint64_t>> keys = table.TouchedKeys();
  if (!keys) return std::nullopt;
  std::vector<std::vector<uint64_t>> shards(table.shard_count());
  for (const uint64_t key : *keys) shards[math::ShardOf(key, shards.size())].push_back(key);
  return shards;
}

// Scans the shard if `touched` is null.
Lists ChangesOf(const Table& table, const Shard& shard, const std::vector<uint64_t>* touched) {
  Lists lists;
  for (const uint64_t key : shard.erased()) lists.erased.push_back({key, Slot(uint64_t{0})});
  const auto add = [&](const Shard::Entry& entry) {
    if (!table.HasChanged(entry.slot.stats())) return;
    (entry.slot.row() != nullptr ? lists.rows : lists.waiting).push_back(entry);
  };
  if (touched == nullptr) {
    shard.ForEach(0, add);
  } else {
    for (const uint64_t key : *touched) add({key, shard.Find(key)});
  }
  for (Entries* list : {&lists.erased, &lists.rows, &lists.waiting}) {
    std::ranges::sort(*list, {}, [](const Shard::Entry& entry) { return math::Mix(entry.key); });
    list->erase(std::ranges::unique(*list, {}, &Shard::Entry::key).begin(), list->end());
  }
  return lists;
}

// Whether any key has a count or a day. In a trained table, a few of them settle it.
bool HasStats(const Table& table) {
  constexpr uint64_t kSampleStride = 4096;
  std::atomic<bool> found = false;
  const auto check = [&](const Shard::Entry& entry) {
    if ((entry.slot.stats().count | entry.slot.stats().day()) != 0 && !found) found = true;
  };
  for (const uint64_t stride : {kSampleStride, uint64_t{1}}) {
    cpu::ParallelFor(table.shard_count(), [&](int64_t i) {
      if (!found) table.shard(i).ForEach(0, check, stride);
    });
  }
  return found;
}

// Copies a row into a record, without the padding that may follow encoded weights in memory.
// Returns whether it is finite.
bool CopyRowOut(const float* row, const RowLayout& layout, const RecordFormat& format, char* to) {
  if (format.precision == RowPrecision::kFp32) {
    std::memcpy(to, row, format.weight_bytes + format.state_bytes);
    // Reading the copy back would wait for its stores.
    return AllFinite(row, layout.floats());
  }
  std::memcpy(to, row, format.weight_bytes);
  std::memcpy(to + format.weight_bytes, row + layout.state_offset(), format.state_bytes);
  return format.IsFinite(to);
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
        if (!CopyRowOut(row, layout, format, record + format.row_at())) {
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
  const auto touched = delta ? TouchedByShard(table) : std::nullopt;
  cpu::ParallelFor(std::ssize(changes), [&](int64_t i) {
    changes[i] =
        ChangesOf(table, table.shard(first + i), touched ? &(*touched)[first + i] : nullptr);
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
  file->Reserve(offsets.back());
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

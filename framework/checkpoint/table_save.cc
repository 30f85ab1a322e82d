#include <algorithm>
#include <cstring>
#include <iterator>
#include <vector>

#include "framework/checkpoint/file_format.h"
#include "framework/checkpoint/table_file.h"
#include "framework/error.h"
#include "framework/table/shard.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::checkpoint {
namespace {

// Rows lie in order of arrival, so visiting them in order of hash misses the cache each time.
constexpr size_t kPrefetchDistance = 16;

// `floats` is 0 for waiting keys.
void WriteRecords(std::span<const Shard::Entry> entries, int64_t floats, const std::string& table,
                  SegmentWriter& writer) {
  const auto per_piece = static_cast<size_t>(RecordsPerPiece(floats));
  std::vector<char> piece(std::min(per_piece, entries.size()) * RecordBytes(floats));
  for (size_t begin = 0; begin < entries.size(); begin += per_piece) {
    char* record = piece.data();
    for (size_t i = begin; i < std::min(begin + per_piece, entries.size()); ++i) {
      const auto [key, slot] = entries[i];
      const uint32_t count = slot.stats().count;
      std::memcpy(record, &key, sizeof(key));
      std::memcpy(record + kCountAt, &count, sizeof(count));
      if (const float* row = slot.row()) {
        if (i + kPrefetchDistance < entries.size()) {
          PrefetchRow(entries[i + kPrefetchDistance].slot.row(), floats);
        }
        if (!AllFinite(row, floats)) {
          ThrowNotFinite(StrCat("the row of key ", key, " in the table ", Quoted{table}));
        }
        std::memcpy(record + kFloatsAt, row, floats * sizeof(float));
      }
      record += RecordBytes(floats);
    }
    writer.Write({piece.data(), record});
  }
}

}  // namespace

proto::SavedTable SaveTable(FileSystem& files, const std::string& path, const std::string& name,
                            const Table& table) {
  proto::SavedTable saved;
  saved.set_name(name);
  saved.set_width(table.width());
  for (const StateSpec& spec : table.layout().states()) *saved.add_state() = ToProto(spec);

  const int64_t floats = table.layout().floats();
  std::vector<int64_t> offsets = {kHeaderBytes};
  for (int64_t i = 0; i < table.shard_count(); ++i) {
    const Shard& shard = table.shard(i);
    proto::SavedTable::Shard& entry = *saved.add_shard();
    entry.set_rows(shard.rows());
    entry.set_waiting(shard.waiting());
    offsets.push_back(offsets.back() + shard.rows() * RecordBytes(floats) +
                      shard.waiting() * RecordBytes(0));
  }

  const std::unique_ptr<WritableFile> file = CreateWithHeader(files, path, FileKind::kTable);
  cpu::ParallelFor(table.shard_count(), [&](int64_t i) {
    std::vector<Shard::Entry> rows = table.shard(i).SortedEntries();
    std::vector<Shard::Entry> waiting;
    const auto is_waiting = [](const Shard::Entry& entry) { return entry.slot.row() == nullptr; };
    std::ranges::copy_if(rows, std::back_inserter(waiting), is_waiting);
    std::erase_if(rows, is_waiting);
    SegmentWriter writer(*file, offsets[i]);
    WriteRecords(rows, floats, name, writer);
    WriteRecords(waiting, 0, name, writer);
    *saved.mutable_shard(static_cast<int>(i))->mutable_segment() = writer.Finish();
  });
  file->Sync();
  return saved;
}

}  // namespace hedgerow::checkpoint

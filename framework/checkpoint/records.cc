#include "framework/checkpoint/records.h"

#include <algorithm>
#include <array>

#include "kernels/cpu/parallel.h"
#include "kernels/math/hash.h"

namespace hedgerow::checkpoint {

void ForEachRecord(const TableLayer& layer, int shard,
                   FunctionRef<void(RecordList, uint64_t, std::string_view)> visit) {
  const RecordFormats formats = FormatsOf(*layer.saved);
  const proto::SavedTable::Records records = RecordsOf(layer.saved->shard(shard));
  SegmentReader reader(layer.segments[shard]);
  std::string piece;
  const auto read = [&](RecordList list, uint64_t count, const RecordFormat& format) {
    for (auto left = static_cast<int64_t>(count); left > 0; left -= format.per_piece()) {
      piece.resize(std::min(left, format.per_piece()) * format.bytes());
      reader.Read(piece);
      for (size_t at = 0; at < piece.size(); at += format.bytes()) {
        visit(list, ReadNumber<uint64_t>(&piece[at]),
              std::string_view(piece).substr(at, format.bytes()));
      }
    }
  };
  read(RecordList::kErased, records.erased(), formats.erased);
  read(RecordList::kRows, records.rows(), formats.row);
  read(RecordList::kWaiting, records.waiting(), formats.waiting);
  reader.Finish();
}

KeyHashes ChangedKeys(std::span<const TableLayer> deltas) {
  std::vector<KeyHashes> shards(deltas.empty() ? 0 : deltas.front().segments.size());
  cpu::ParallelFor(std::ssize(shards), [&](int64_t shard) {
    KeyHashes& own = shards[shard];
    const auto add = [&](RecordList list, uint64_t key, std::string_view /*record*/) {
      if (list == RecordList::kWaiting) return;
      own.push_back(math::Mix(key));
    };
    for (const TableLayer& delta : deltas) ForEachRecord(delta, static_cast<int>(shard), add);
    std::ranges::sort(own);
    own.erase(std::ranges::unique(own).begin(), own.end());
  });
  KeyHashes all;
  for (const KeyHashes& own : shards) all.append_range(own);
  if (std::ranges::adjacent_find(all, std::greater_equal()) != all.end()) {
    RefuseDamaged(deltas.back().segments.front().file->name(), "a key is in the wrong shard");
  }
  return all;
}

// Halves the list until reading it costs no more than seeking its keys one by one.
void FindRecords(StoredList list, std::span<const uint64_t> hashes,
                 FunctionRef<void(const char* record)> visit) {
  constexpr int64_t kBytesPerSeek = 4096;
  if (hashes.empty() || list.count == 0) return;
  const int64_t size = list.format.bytes();
  if (list.count > 1 &&
      list.count * size > std::min(kPieceBytes, kBytesPerSeek * std::ssize(hashes))) {
    const int64_t half = list.count / 2;
    const StoredList upper{list.file, list.offset + half * size, list.count - half, list.format};
    std::array<char, sizeof(uint64_t)> key{};
    list.file->ReadAt(upper.offset, key);
    const auto split =
        std::ranges::lower_bound(hashes, math::Mix(ReadNumber<uint64_t>(key.data())));
    list.count = half;
    FindRecords(list, {hashes.begin(), split}, visit);
    FindRecords(upper, {split, hashes.end()}, visit);
    return;
  }
  std::vector<char> piece(list.count * size);
  list.file->ReadAt(list.offset, piece);
  auto next = hashes.begin();
  for (size_t at = 0; at < piece.size() && next != hashes.end(); at += size) {
    const uint64_t hash = math::Mix(ReadNumber<uint64_t>(&piece[at]));
    while (next != hashes.end() && *next < hash) ++next;
    if (next != hashes.end() && *next == hash) visit(&piece[at]);
  }
}

}  // namespace hedgerow::checkpoint

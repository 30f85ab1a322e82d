#include <algorithm>
#include <numeric>
#include <vector>

#include "framework/base/memory.h"
#include "framework/checkpoint/shard_replay.h"
#include "framework/checkpoint/table_file.h"
#include "framework/tensor/lod_tensor.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow::checkpoint {
namespace {

// The byte ranges to copy from a saved row to a loaded one: the weights, if both store them alike,
// and the slices that both have. Adjacent ranges are merged.
std::vector<ByteRun> MatchSlices(const RowLayout& saved, const RowLayout& loaded) {
  constexpr int64_t kFloat = sizeof(float);
  const int64_t padding = saved.state_offset() * kFloat - saved.weight_bytes();
  std::vector<ByteRun> runs = {
      {0, 0, saved.precision() == loaded.precision() ? saved.weight_bytes() : 0}};
  for (const StateSpec& spec : saved.states()) {
    if (!loaded.Has(spec.name)) continue;
    const ByteRun run{saved.OffsetOf(spec.name) * kFloat - padding,
                      loaded.OffsetOf(spec.name) * kFloat, spec.Floats(1, saved.width()) * kFloat};
    ByteRun& last = runs.back();
    if (run.from == last.from + last.bytes && run.to == last.to + last.bytes) {
      last.bytes += run.bytes;
    } else {
      runs.push_back(run);
    }
  }
  return runs;
}

void RequireRoom(std::span<const TableLayer> layers, bool keep_waiting, const Table& table) {
  __uint128_t bytes = 0;
  for (int i = 0; i < layers.front().saved->shard_size(); ++i) {
    bytes += __uint128_t{table.layout().row_bytes()} * MostKeys(layers, i, false) +
             __uint128_t{sizeof(Shard::Entry)} * MostKeys(layers, i, keep_waiting);
  }
  bytes /= table.options().share.ranks;
  RequireFitsInMemory(static_cast<int64_t>(std::min<__uint128_t>(bytes, INT64_MAX)));
}

// Whether shard number `shard` of `shards` holds any key of the share.
bool Overlaps(int64_t shard, int64_t shards, KeyShare share) {
  return shard * share.ranks < (share.rank + 1) * shards &&
         (shard + 1) * share.ranks > share.rank * shards;
}

}  // namespace

void LoadTable(std::span<const TableLayer> layers, ExtraState extra, bool keep_waiting,
               Table& table, const KeyHashes* only) {
  if (table.rows() + table.waiting() > 0) throw Error("only an empty table can be loaded");
  const proto::SavedTable& head = *layers.back().saved;
  const RowLayout saved_layout = LayoutOf(head);
  const bool decode = table.layout().precision() != saved_layout.precision();
  if (decode && table.layout().precision() != RowPrecision::kFp32) {
    throw Error("rows can be loaded only at their own precision, or as FP32");
  }
  for (const StateSpec& spec : saved_layout.states()) {
    if (extra == ExtraState::kKeep || IsNeededToRead(spec.name) || table.layout().Has(spec.name)) {
      table.AddState(spec);
    }
  }
  if (only == nullptr) RequireRoom(layers, keep_waiting, table);
  ReplayTarget target{{}, MatchSlices(saved_layout, table.layout()), decode, keep_waiting};
  target.only = only;
  for (int64_t i = 0; i < table.shard_count(); ++i) {
    target.shards.push_back(table.OwnsShard(i) ? &table.shard(i) : nullptr);
  }

  // Shards are equal ranges of the hash. So where `groups` divides both numbers of shards, each
  // group of saved shards fills a group of the table's shards that no other touches.
  const int64_t groups = std::gcd(int64_t{head.shard_size()}, table.shard_count());
  const auto sources = static_cast<int>(head.shard_size() / groups);
  const int64_t targets = table.shard_count() / groups;
  cpu::ParallelFor(groups, [&](int64_t group) {
    const int first = static_cast<int>(group) * sources;
    int64_t keys = 0;
    for (int i = first; i < first + sources; ++i) keys += MostKeys(layers, i, keep_waiting);
    if (only != nullptr) keys = std::ssize(HashesIn(*only, group, groups));
    // Keys in order of hash would all pile up at the front of an index that had to grow for them.
    for (Shard* shard : std::span(target.shards).subspan(group * targets, targets)) {
      if (shard != nullptr) shard->Reserve(keys / targets);
    }
    for (int i = first; i < first + sources; ++i) {
      if (Overlaps(i, head.shard_size(), table.options().share)) ReplayShard(layers, i, target);
    }
  });
  table.SetClock(ClockOf(head));
  table.MarkSaved();
}

void VerifyTable(std::span<const TableLayer> layers) {
  const int shards = layers.front().saved->shard_size();
  const RowLayout no_floats(0);
  cpu::ParallelFor(shards, [&](int64_t i) {
    const auto source = static_cast<int>(i);
    Arena arena;
    Shard keys(arena, no_floats, i, shards);
    keys.Reserve(MostKeys(layers, source, true));
    ReplayShard(layers, source, {.shards = {&keys}, .require_finite = true});
  });
}

}  // namespace hedgerow::checkpoint

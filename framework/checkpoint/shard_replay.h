#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "framework/checkpoint/table_file.h"
#include "framework/table/shard.h"

namespace hedgerow::checkpoint {

// Bytes that go from a saved row to a row in memory.
struct ByteRun {
  int64_t from;
  int64_t to;
  int64_t bytes;
};

// Where the records of a saved shard go.
struct ReplayTarget {
  // The shards that divide the hash into equal ranges. Only those that overlap the saved shard are
  // touched. A null shard's keys are skipped, and then the totals are not checked.
  std::vector<Shard*> shards;
  std::vector<ByteRun> runs = {};
  // If set, `runs` leave out the weights, which are decoded to FP32 instead.
  bool decode = false;
  bool keep_waiting = true;
  bool require_finite = false;
  // If set, only these keys are sought, and neither checksums nor totals are checked.
  const KeyHashes* only = nullptr;
};

// Those of the hashes that lie in shard number `shard` of `shards`.
std::span<const uint64_t> HashesIn(const KeyHashes& hashes, uint64_t shard, uint64_t shards);

// The most keys that the saved shard `source` holds after any of the layers. It is bounded by the
// sizes of their files, so a damaged manifest cannot inflate it.
int64_t MostKeys(std::span<const TableLayer> layers, int source, bool keep_waiting);

// Applies the records of shard `source` from each layer in turn. Refuses a wrong checksum, a record
// that is out of place and, if the first layer is a full save, totals other than the manifest's.
void ReplayShard(std::span<const TableLayer> layers, int source, const ReplayTarget& target);

}  // namespace hedgerow::checkpoint

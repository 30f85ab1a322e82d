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
  // Equal ranges of the hash. Only those that overlap the saved shard are touched. The
  // keys of a null one are left out, and then no totals are checked.
  std::vector<Shard*> shards;
  std::vector<ByteRun> runs = {};
  // The weights are in no run, and are decoded to FP32.
  bool decode = false;
  bool keep_waiting = true;
  bool require_finite = false;
};

// The most keys that saved shard `source` holds after any of the layers. It rests on the sizes of
// their files, and not on the manifest's word alone.
int64_t MostKeys(std::span<const TableLayer> layers, int source, bool keep_waiting);

// Carries out that shard's segment of each layer in turn. Refuses a wrong checksum, a record that
// is out of place and, if the first layer is a full save, totals other than the manifest's.
void ReplayShard(std::span<const TableLayer> layers, int source, const ReplayTarget& target);

}  // namespace hedgerow::checkpoint

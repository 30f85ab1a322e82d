#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "framework/table/row_layout.h"
#include "kernels/cpu/function_ref.h"
#include "kernels/math/admission.h"
#include "kernels/math/random.h"

namespace hedgerow {

class Arena;
class Initializer;
class Shard;
class Table;

struct TableOptions {
  int64_t shards = 64;
  math::Admission admission;
};

// The rows of a list of keys: for each, a pointer to its weights, or null if it has no row.
struct RowLocations {
  std::vector<float*> rows;
  const Table* table = nullptr;
  uint64_t version = 0;
};

// How new rows get their weights: row = initializer(random.Fork(key)).
struct RowSource {
  const Initializer* initializer;
  math::RandomStream random;
};

// A SelectedRows variable that grows: a map from any 64-bit key to a row of weights and state.
// Every call takes a batch of keys, and spreads over threads by itself. Const calls may run
// together; any other needs the table alone.
class Table {
 public:
  // `initializer` is the one that the program declares for the table, if any.
  Table(int64_t width, const TableOptions& options, std::unique_ptr<Initializer> initializer);
  ~Table();
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  // Only while the table has no rows.
  void AddState(const StateSpec& spec);

  int64_t width() const { return layout_.width(); }
  const RowLayout& layout() const { return layout_; }
  const Initializer* initializer() const { return initializer_.get(); }
  int64_t rows() const;
  int64_t waiting() const;
  int64_t bytes() const;

  // Locates the keys. Unless `weights` is null, also copies each key's weights there, with zeros
  // for a key that has no row.
  void Find(std::span<const uint64_t> keys, RowLocations& found, float* weights) const;

  // The same for training, with distinct keys. Key i occurred offsets[i + 1] - offsets[i] times,
  // or once if `offsets` is null. That is counted, and keys that earn a row by it get one.
  void FindOrInsert(std::span<const uint64_t> keys, const int32_t* offsets, const RowSource& source,
                    RowLocations& found, float* weights);

  // Whether Find would still give these locations.
  bool IsCurrent(const RowLocations& locations) const {
    return locations.table == this && locations.version == version_;
  }

  // Lets `change` modify the located rows, which must be current and distinct. It is called from
  // several threads, each time with a run of the rows and the position of the first.
  void Apply(const RowLocations& locations,
             FunctionRef<void(int64_t first, std::span<float* const> rows)> change);

  // For saving and loading. Shards may be changed by one thread each.
  int64_t shard_count() const { return options_.shards; }
  const Shard& shard(int64_t i) const;
  Shard& shard(int64_t i);

 private:
  void Probe(std::span<const uint64_t> keys, float** rows) const;
  void CopyWeights(const float* row, float* weights) const;
  void GroupMissesByShard(std::span<const uint64_t> keys, std::span<float* const> rows);
  int64_t KeysPerTask() const;

  TableOptions options_;
  RowLayout layout_;
  std::unique_ptr<Initializer> initializer_;
  std::unique_ptr<Arena> arena_;
  std::vector<Shard> shards_;
  uint64_t version_ = 0;

  // Scratch of FindOrInsert: the positions of the keys without rows, then the same by shard.
  std::vector<int32_t> misses_;
  std::vector<int32_t> misses_by_shard_;
  std::vector<int32_t> shard_ends_;
};

}  // namespace hedgerow

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "framework/key_groups.h"
#include "framework/lod_tensor.h"
#include "framework/table/table.h"

namespace hedgerow {

// Some rows of a table or of its gradient, one for each of a list of distinct keys.
class SelectedRows {
 public:
  explicit SelectedRows(int64_t width) : meta_(SelectedRowsMeta(width)) {}

  const VarMeta& meta() const { return meta_; }
  VarMeta& meta() { return meta_; }
  int64_t width() const { return meta_.shape[1]; }
  int64_t size() const { return std::ssize(keys_); }
  std::span<const uint64_t> keys() const { return keys_; }
  const float* values() const { return values_.data(); }
  float* values() { return values_.data(); }

  // Sets the keys, which must be distinct, and makes room for their values.
  void SetKeys(std::span<const uint64_t> keys);
  // The same with another's keys, and with what it knows of their rows.
  void SetKeysLike(const SelectedRows& other);

  // Takes keys that may repeat, with a row of values each, and sums the rows of equal keys.
  void Merge(std::span<const uint64_t> keys, const float* values);

  // Where a table holds the keys' rows. A lookup leaves them here, to spare the update a probe.
  const RowLocations& locations() const { return locations_; }
  RowLocations& locations() { return locations_; }

 private:
  VarMeta meta_;
  std::vector<uint64_t> keys_;
  LoDTensor values_;
  RowLocations locations_;
  KeyGroups groups_;
};

}  // namespace hedgerow

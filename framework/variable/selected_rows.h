#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "framework/table/table.h"
#include "framework/tensor/lod_tensor.h"
#include "kernels/cpu/unique.h"

namespace hedgerow {

// cpu::Unique with memory of its own, which only grows.
class KeyGroups {
 public:
  void Build(std::span<const uint64_t> ids, std::optional<uint64_t> padding) {
    const size_t room = std::max(keys_.size(), ids.size() + 1);
    keys_.resize(room);
    index_.resize(room);
    offsets_.resize(room);
    order_.resize(room);
    distinct_ =
        cpu::Unique(ids.data(), std::ssize(ids), padding,
                    {keys_.data(), index_.data(), offsets_.data(), order_.data()}, scratch_);
  }

  std::span<const uint64_t> keys() const { return {keys_.data(), static_cast<size_t>(distinct_)}; }
  const int32_t* index() const { return index_.data(); }
  const int32_t* offsets() const { return offsets_.data(); }
  const int32_t* order() const { return order_.data(); }

 private:
  int64_t distinct_ = 0;
  std::vector<uint64_t> keys_;
  std::vector<int32_t> index_;
  std::vector<int32_t> offsets_;
  std::vector<int32_t> order_;
  cpu::UniqueScratch scratch_;
};

// Some rows of a table or of its gradient, one for each of a list of distinct keys.
class SelectedRows {
 public:
  explicit SelectedRows(int64_t width) : meta_(SelectedRowsMeta(width)) {}

  const VarMeta& meta() const { return meta_; }
  VarMeta& meta() { return meta_; }
  int64_t width() const { return meta_.shape[1]; }
  int64_t size() const { return std::ssize(keys()); }
  std::span<const uint64_t> keys() const { return key_owner().keys_; }
  // False after SetOnlyKeys and Defer. Those are used only where a compiler pass has checked that
  // every reader can do without stored values.
  bool has_values() const { return has_values_; }
  const float* values() const { return values_.data(); }
  float* values() { return values_.data(); }

  // Sets the keys, which must be distinct, and makes room for their values.
  void SetKeys(std::span<const uint64_t> keys);
  // Copies another's keys, and the locations of their rows.
  void SetKeysLike(const SelectedRows& other);
  // Refers to another's keys without copying them. They must not change while this object is read.
  void BorrowKeys(const SelectedRows& other);
  // Sets the keys and no values, for readers that take the values straight from the table.
  void SetOnlyKeys(std::span<const uint64_t> keys);

  // Values that are computed when they are read, a few rows at a time, and never stored.
  struct Deferred {
    // Writes the rows [first, last). It may be called from several threads, and must not throw.
    std::function<void(int64_t first, int64_t last, float* out)> make;
    // Row i sums offsets[i + 1] - offsets[i] terms. May be null.
    const int32_t* offsets = nullptr;
  };
  // Borrows the other's keys, and sets how the values are computed.
  void Defer(const SelectedRows& other, Deferred values);
  const Deferred& deferred() const { return deferred_; }

  // Takes keys that may repeat, with a row of values each, and sums the rows of equal keys.
  void Merge(std::span<const uint64_t> keys, const float* values);

  // Where a table holds the keys' rows. A lookup leaves them here, to spare the update a probe.
  const RowLocations& locations() const { return key_owner().locations_; }
  // Do not call this while the keys are borrowed.
  RowLocations& locations() { return locations_; }

 private:
  const SelectedRows& key_owner() const { return key_owner_ != nullptr ? *key_owner_ : *this; }
  void MakeRoom();

  VarMeta meta_;
  std::vector<uint64_t> keys_;
  const SelectedRows* key_owner_ = nullptr;
  bool has_values_ = true;
  LoDTensor values_;
  Deferred deferred_;
  RowLocations locations_;
  KeyGroups groups_;
};

}  // namespace hedgerow

#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "framework/table/key_stats.h"
#include "framework/table/row_precision.h"
#include "framework/tensor/var_meta.h"
#include "kernels/cpu/processor.h"

namespace hedgerow {

// A row is its KeyStats, then its weights, then each slice of state. A pointer to a row points at
// the weights, which are floats only at FP32.
inline KeyStats& StatsOf(float* row) { return reinterpret_cast<KeyStats*>(row)[-1]; }
inline const KeyStats& StatsOf(const float* row) {
  return reinterpret_cast<const KeyStats*>(row)[-1];
}

// Prefetches a row's stats and its first `floats` floats. A null row is harmless.
inline void PrefetchRow(const float* row, int64_t floats) {
  // Beyond this the hardware has seen the stream, and fetches ahead by itself.
  constexpr int64_t kMostFloats = 512;
  cpu::PrefetchRange(
      reinterpret_cast<uintptr_t>(row) - sizeof(KeyStats),
      sizeof(KeyStats) + static_cast<size_t>(std::min(floats, kMostFloats)) * sizeof(float));
}

// The slices in which a row keeps its math::DecayStamp. An optimizer that decays lazily adds them.
const std::vector<StateSpec>& DecayStampSlices();

// Whether reading a row's weights needs this slice, so that scoring and serving must keep it.
bool IsNeededToRead(std::string_view slice);

class RowLayout {
 public:
  explicit RowLayout(int64_t width, RowPrecision precision = RowPrecision::kFp32);

  // The same weights and state, with the weights stored another way.
  RowLayout With(RowPrecision precision) const;

  // Does nothing if a slice of that name is already there.
  void AddState(const StateSpec& spec);

  int64_t width() const { return width_; }
  RowPrecision precision() const { return precision_; }
  int64_t weight_bytes() const { return WeightBytes(precision_, width_); }
  // Whether a row's first floats can be read as its weights, with no decoding and no lazy decay.
  bool is_plain() const { return is_plain_; }
  const std::vector<StateSpec>& states() const { return states_; }
  bool Has(std::string_view name) const;
  // Where the state starts, in floats from the first weight. Encoded weights are padded to a whole
  // number of floats.
  int64_t state_offset() const { return state_offset_; }
  // Where one slice starts. Refuses an unknown name.
  int64_t OffsetOf(std::string_view name) const;
  // The offset of the DecayStampSlices, or 0 if there are none.
  int64_t decay_offset() const { return decay_offset_; }
  // The floats in a row: its weights and all its state.
  int64_t floats() const { return state_offset_ + std::ssize(initial_state_); }
  size_t row_bytes() const {
    return sizeof(KeyStats) + static_cast<size_t>(floats()) * sizeof(float);
  }

  // Sets each slice of a new row to its initial value.
  void InitializeState(float* row) const;

 private:
  int64_t width_;
  RowPrecision precision_;
  bool is_plain_;
  int64_t state_offset_;
  int64_t decay_offset_ = 0;
  std::vector<StateSpec> states_;
  std::vector<float> initial_state_;
};

}  // namespace hedgerow

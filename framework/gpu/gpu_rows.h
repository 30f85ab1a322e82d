#pragma once

#include <cstdint>

#include "framework/variable/variable.h"
#include "kernels/gpu/gpu.h"

namespace hedgerow {

// SelectedRows on a GPU: distinct keys, each with a row of values. Only the GPU knows how many
// there are. Whatever lies between that count and the capacity is arbitrary. Copies share the
// memory.
class GpuRows : public GpuValue {
 public:
  GpuRows(int64_t width, gpu::Gpu& gpu);

  int64_t width() const { return width_; }
  gpu::Extent extent() const { return {keys_.size(), count_.data<int32_t>()}; }
  const uint64_t* keys() const { return keys_.data<uint64_t>(); }
  const float* values() const { return values_.data(); }
  float* values() { return values_.data(); }

  // Makes room for keys of its own. The caller then writes the count, the keys and the values.
  struct Keys {
    int32_t* count;
    uint64_t* keys;
  };
  Keys Reserve(int64_t capacity);
  // Takes another's keys, with what it knows of their rows, and makes room for values. It copies
  // nothing. One object uses either this or Reserve.
  void ShareKeysWith(const GpuRows& other);

  // Where a table holds the keys' rows, each null for none. A lookup leaves them for the update.
  float** ReserveLocations(const GpuValue& table);
  // Returns null unless the locations were found in that table.
  float* const* LocationsIn(const GpuValue& table) const;

  void Upload(const SelectedRows& from);
  // Waits for the current queue.
  void Download(SelectedRows& to) const;

 private:
  int64_t width_;
  LoDTensor count_;
  LoDTensor keys_;
  LoDTensor values_;
  LoDTensor locations_;
  const GpuValue* table_ = nullptr;
};

}  // namespace hedgerow

#include "framework/gpu/gpu_rows.h"

#include <vector>

#include "kernels/gpu/array.h"

namespace hedgerow {

GpuRows::GpuRows(int64_t width, gpu::Gpu& gpu)
    : width_(width),
      count_({.shape = {1}, .dtype = DataType::kInt32}, &gpu),
      keys_({.shape = {0}, .dtype = DataType::kInt64}, &gpu),
      values_({.shape = {0, width}}, &gpu),
      locations_({.shape = {0}, .dtype = DataType::kInt64}, &gpu) {}

GpuRows::Keys GpuRows::Reserve(int64_t capacity) {
  count_.Allocate();
  keys_.Resize({capacity});
  values_.Resize({capacity, width_});
  table_ = nullptr;
  return {count_.data<int32_t>(), keys_.data<uint64_t>()};
}

void GpuRows::ShareKeysWith(const GpuRows& other) {
  count_ = other.count_;
  keys_ = other.keys_;
  locations_ = other.locations_;
  table_ = other.table_;
  values_.Resize({keys_.size(), width_});
}

float** GpuRows::ReserveLocations(const GpuValue& table) {
  static_assert(sizeof(float*) == sizeof(int64_t));
  locations_.Resize({keys_.size()});
  table_ = &table;
  return reinterpret_cast<float**>(locations_.raw());
}

float* const* GpuRows::LocationsIn(const GpuValue& table) const {
  return table_ == &table ? reinterpret_cast<float* const*>(locations_.raw()) : nullptr;
}

void GpuRows::Upload(const SelectedRows& from) {
  const Keys to = Reserve(from.size());
  const auto count = static_cast<int32_t>(from.size());
  gpu::Queue& queue = gpu::CurrentQueue();
  queue.Upload(to.count, &count, sizeof count);
  queue.Upload(to.keys, from.keys().data(), keys_.bytes());
  queue.Upload(values(), from.values(), values_.bytes());
}

void GpuRows::Download(SelectedRows& to) const {
  const int64_t count = gpu::Fetch(count_.data<int32_t>());
  std::vector<uint64_t> host_keys(static_cast<size_t>(count));
  gpu::Queue& queue = gpu::CurrentQueue();
  queue.Download(host_keys.data(), keys(), count * SizeOf(DataType::kInt64));
  to.SetKeys(host_keys);
  queue.Download(to.values(), values(), count * width_ * SizeOf(DataType::kFp32));
}

}  // namespace hedgerow

#pragma once

#include <cstddef>
#include <cstdint>

namespace hedgerow {

namespace gpu {
class Gpu;
}  // namespace gpu

// Memory, aligned to a cache line, that only ever grows.
class Buffer {
 public:
  // The memory is on that GPU, or on the host if `gpu` is null.
  explicit Buffer(gpu::Gpu* gpu = nullptr) : gpu_(gpu) {}
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  // Growing drops the contents. Afterwards data() is not null, even for 0 bytes.
  void Reserve(int64_t bytes) {
    if (bytes > capacity_) Grow(bytes);
  }

  std::byte* data() const { return data_; }
  gpu::Gpu* gpu() const { return gpu_; }

 private:
  void Grow(int64_t bytes);
  void Release();

  std::byte* data_ = nullptr;
  int64_t capacity_ = -1;
  gpu::Gpu* gpu_;
};

// Refuses a size that this machine's memory could never hold.
void RequireFitsInMemory(int64_t bytes);

}  // namespace hedgerow

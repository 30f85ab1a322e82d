#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "kernels/gpu/gpu.h"

namespace hedgerow::gpu {

// Memory of the current queue's GPU that only grows, for scratch and for tables.
template <typename T, Memory kMemory = Memory::kDevice>
class Array {
 public:
  // Growing drops the contents.
  T* Reserve(int64_t count) {
    if (count > capacity_) {
      const int64_t wanted = capacity_ < 0 ? count : count + count / 8;
      Gpu& gpu = CurrentQueue().gpu();
      *this = {};
      memory_ = {gpu.Allocate(wanted * int64_t{sizeof(T)}, kMemory), Freer{&gpu}};
      capacity_ = wanted;
    }
    return data();
  }

  T* Upload(std::span<const T> values) {
    Reserve(std::ssize(values));
    CurrentQueue().Upload(memory_.get(), std::as_bytes(values).data(),
                          static_cast<int64_t>(values.size_bytes()));
    return data();
  }

  T* data() const { return reinterpret_cast<T*>(memory_.get()); }

 private:
  struct Freer {
    Gpu* gpu;
    void operator()(std::byte* memory) const { gpu->Free(memory); }
  };

  std::unique_ptr<std::byte, Freer> memory_;
  int64_t capacity_ = -1;
};

// Copies one value to the host, after waiting for the current queue.
template <typename T>
T Fetch(const T* on_gpu) {
  T value;
  CurrentQueue().Download(&value, on_gpu, sizeof value);
  return value;
}

}  // namespace hedgerow::gpu

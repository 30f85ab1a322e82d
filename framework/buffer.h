#pragma once

#include <cstddef>
#include <cstdint>

#include "framework/place.h"

namespace hedgerow {

// Memory, aligned to a cache line, that only ever grows.
class Buffer {
 public:
  Buffer() = default;
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  // Growing drops the contents. Afterwards data() is not null, even for 0 bytes.
  void Reserve(int64_t bytes) {
    if (bytes > capacity_) Grow(bytes);
  }

  std::byte* data() const { return data_; }
  Place place() const { return place_; }

 private:
  void Grow(int64_t bytes);

  std::byte* data_ = nullptr;
  int64_t capacity_ = -1;
  Place place_;
};

// Refuses a size that this machine's memory could never hold.
void RequireFitsInMemory(int64_t bytes);

}  // namespace hedgerow

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

namespace hedgerow::gpu {

// Keeps freed blocks for reuse, as the driver's own calls are slow and stall the whole GPU.
// Not safe from several threads.
class CachingAllocator {
 public:
  // `allocate` gives null when memory has run out. `exact` turns off rounding and caching, which
  // would hide overruns and stale pointers from a sanitizer.
  CachingAllocator(std::function<std::byte*(int64_t)> allocate,
                   std::function<void(std::byte*)> free, bool exact = false)
      : allocate_(std::move(allocate)), free_(std::move(free)), exact_(exact) {}

  // Null if there is no room even without the cached blocks.
  std::byte* Allocate(int64_t bytes);
  // The size of a block in use, or 0 if it is not this allocator's.
  int64_t SizeOf(std::byte* block) const;
  // Nothing may use the block any more.
  void Free(std::byte* block);
  int64_t cached_bytes() const { return cached_bytes_; }

 private:
  void ReturnCached();

  std::function<std::byte*(int64_t)> allocate_;
  std::function<void(std::byte*)> free_;
  bool exact_;
  std::unordered_map<std::byte*, int64_t> sizes_;
  std::map<int64_t, std::vector<std::byte*>> cached_;
  int64_t cached_bytes_ = 0;
};

}  // namespace hedgerow::gpu

#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

namespace hedgerow {

// The memory of one table, mapped as it is needed and in huge pages once the table is large.
// Shards share it, since each alone would be too small for huge pages. Safe from many threads.
class Arena {
 public:
  static constexpr size_t kBlockBytes = 16384;

  Arena() = default;
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // Aligned to a cache line, and held until the arena ends.
  std::byte* Allocate(size_t bytes);

  // kBlockBytes of zeros. Blocks are reused, so an index that grows leaves no holes behind.
  std::byte* AllocateBlock();
  void FreeBlock(std::byte* block);

  // The bytes handed out so far, freed blocks included.
  int64_t bytes() const;

 private:
  void MapMore(size_t bytes);
  std::span<std::byte> TakePagesToTouch();

  mutable std::mutex mutex_;
  std::vector<std::span<std::byte>> mappings_;
  std::span<std::byte> unused_;
  size_t untouched_bytes_ = 0;  // whole huge pages, at the end of unused_
  std::vector<std::byte*> free_blocks_;
  size_t allocated_ = 0;
};

}  // namespace hedgerow

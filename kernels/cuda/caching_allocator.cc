#include "kernels/cuda/caching_allocator.h"

#include <algorithm>
#include <bit>

namespace hedgerow::gpu {
namespace {

// Sixteen sizes between each two powers of two, so like requests meet and little is wasted.
int64_t RoundedUp(int64_t bytes) {
  constexpr int64_t kSmallest = 256;
  const auto power = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)));
  const int64_t unit = std::max(power / 16, kSmallest);
  return std::max((bytes + unit - 1) / unit * unit, kSmallest);
}

}  // namespace

std::byte* CachingAllocator::Allocate(int64_t bytes) {
  const int64_t size = exact_ ? std::max<int64_t>(bytes, 1) : RoundedUp(bytes);
  if (std::vector<std::byte*>& blocks = cached_[size]; !blocks.empty()) {
    std::byte* block = blocks.back();
    blocks.pop_back();
    cached_bytes_ -= size;
    return block;
  }
  std::byte* block = allocate_(size);
  if (block == nullptr) {
    ReturnCached();
    block = allocate_(size);
  }
  if (block != nullptr) sizes_[block] = size;
  return block;
}

int64_t CachingAllocator::SizeOf(std::byte* block) const {
  const auto found = sizes_.find(block);
  return found == sizes_.end() ? 0 : found->second;
}

void CachingAllocator::Free(std::byte* block) {
  const int64_t size = sizes_.at(block);
  cached_[size].push_back(block);
  cached_bytes_ += size;
  if (exact_) ReturnCached();
}

void CachingAllocator::ReturnCached() {
  for (const auto& entry : cached_) {
    for (std::byte* block : entry.second) {
      sizes_.erase(block);
      free_(block);
    }
  }
  cached_.clear();
  cached_bytes_ = 0;
}

}  // namespace hedgerow::gpu

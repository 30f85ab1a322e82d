#include "kernels/cuda/caching_allocator.h"

#include <gtest/gtest.h>

#include <map>
#include <vector>

namespace hedgerow::testing {
namespace {

// A driver with 10,000 bytes.
class CachingAllocatorTest : public ::testing::Test {
 protected:
  std::byte* Take(int64_t bytes) {
    ++calls_;
    if (used_ + bytes > 10000) return nullptr;
    used_ += bytes;
    std::vector<std::byte> block(bytes);
    std::byte* address = block.data();
    blocks_[address] = std::move(block);
    return address;
  }

  void GiveBack(std::byte* block) {
    used_ -= std::ssize(blocks_.at(block));
    blocks_.erase(block);
  }

  int calls_ = 0;
  int64_t used_ = 0;
  std::map<std::byte*, std::vector<std::byte>> blocks_;
  gpu::CachingAllocator allocator_{[this](int64_t bytes) { return Take(bytes); },
                                   [this](std::byte* block) { GiveBack(block); }};
};

TEST_F(CachingAllocatorTest, ReusesAFreedBlockForALikeSize) {
  std::byte* first = allocator_.Allocate(1000);
  EXPECT_EQ(allocator_.SizeOf(first), 1024);
  EXPECT_NE(allocator_.Allocate(1000), first);
  allocator_.Free(first);
  EXPECT_EQ(allocator_.cached_bytes(), 1024);
  EXPECT_EQ(allocator_.Allocate(1020), first);
  EXPECT_EQ(calls_, 2);
  EXPECT_NE(allocator_.Allocate(0), nullptr);
}

TEST_F(CachingAllocatorTest, GivesItsCacheBackBeforeItFails) {
  allocator_.Free(allocator_.Allocate(6000));
  EXPECT_NE(allocator_.Allocate(8000), nullptr);
  EXPECT_EQ(allocator_.cached_bytes(), 0);
  EXPECT_EQ(allocator_.Allocate(6000), nullptr);
}

TEST_F(CachingAllocatorTest, CanBeExactForASanitizer) {
  gpu::CachingAllocator exact([this](int64_t bytes) { return Take(bytes); },
                              [this](std::byte* block) { GiveBack(block); }, true);
  std::byte* block = exact.Allocate(1000);
  EXPECT_EQ(used_, 1000);
  exact.Free(block);
  EXPECT_EQ(used_, 0);
}

}  // namespace
}  // namespace hedgerow::testing

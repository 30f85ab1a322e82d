#include "framework/table/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "framework/base/error.h"
#include "kernels/cpu/parallel.h"

namespace hedgerow {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kLargestMapping = size_t{64} << 20;

size_t RoundUp(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace

Arena::~Arena() {
  for (const std::span<std::byte> mapping : mappings_) munmap(mapping.data(), mapping.size());
}

std::byte* Arena::Allocate(size_t bytes) {
  bytes = RoundUp(bytes, kCacheLine);
  std::unique_lock lock(mutex_);
  if (bytes > unused_.size()) MapMore(bytes);
  std::byte* memory = unused_.data();
  unused_ = unused_.subspan(bytes);
  allocated_ += bytes;
  const std::span<std::byte> pages = TakePagesToTouch();
  lock.unlock();
  cpu::ParallelFor(static_cast<int64_t>(pages.size() / kHugePage), [&](int64_t page) {
    madvise(&pages[page * kHugePage], kHugePage, MADV_POPULATE_WRITE);  // only advice
  });
  return memory;
}

// Picks the next huge pages to fault in. If several threads fault on a new huge page at once, each
// zeroes a page and all but one is wasted. So pages are touched just ahead of their use, and a
// large table touches several in parallel.
std::span<std::byte> Arena::TakePagesToTouch() {
  constexpr size_t kShareAhead = 64;
  constexpr size_t kMostPages = 8;
  if (unused_.size() > untouched_bytes_ + kHugePage / 2) return {};
  untouched_bytes_ = std::min(untouched_bytes_, unused_.size() / kHugePage * kHugePage);
  const size_t pages = std::clamp<size_t>(allocated_ / kShareAhead / kHugePage, 1, kMostPages);
  const size_t bytes = std::min(pages * kHugePage, untouched_bytes_);
  const std::span<std::byte> taken = unused_.last(untouched_bytes_).first(bytes);
  untouched_bytes_ -= bytes;
  return taken;
}

std::byte* Arena::AllocateBlock() {
  std::byte* block = nullptr;
  {
    const std::lock_guard lock(mutex_);
    if (!free_blocks_.empty()) {
      block = free_blocks_.back();
      free_blocks_.pop_back();
    }
  }
  if (block == nullptr) block = Allocate(kBlockBytes);
  std::memset(block, 0, kBlockBytes);
  return block;
}

void Arena::FreeBlock(std::byte* block) {
  const std::lock_guard lock(mutex_);
  free_blocks_.push_back(block);
}

int64_t Arena::bytes() const {
  const std::lock_guard lock(mutex_);
  return static_cast<int64_t>(allocated_);
}

void Arena::MapMore(size_t bytes) {
  // The first mapping keeps small pages, so that a tiny table stays tiny.
  const bool huge = !mappings_.empty();
  const size_t size = RoundUp(std::max(bytes, std::min(allocated_, kLargestMapping)), kHugePage);
  size_t mapped = huge ? size + kHugePage : size;
  void* start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    throw Error(
        StrCat("out of memory: a table of ", allocated_, " bytes could not grow by ", size));
  }
  mappings_.emplace_back(static_cast<std::byte*>(start), mapped);
  if (huge) {
    std::align(kHugePage, size, start, mapped);
    madvise(start, size, MADV_HUGEPAGE);  // only advice: small pages work too
  }
  unused_ = {static_cast<std::byte*>(start), size};
  untouched_bytes_ = huge ? size : 0;
}

}  // namespace hedgerow

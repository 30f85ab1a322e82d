#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "data/cache/block.h"
#include "data/cache/tasks.h"

namespace hedgerow {

// Gives a source's blocks in order, and keeps later ones posted for other threads to complete.
class BlockQueue {
 public:
  // The tasks must outlive this object.
  BlockQueue(std::unique_ptr<BlockSource> source, size_t slots, TaskQueue& tasks);
  ~BlockQueue();
  BlockQueue(const BlockQueue&) = delete;
  BlockQueue& operator=(const BlockQueue&) = delete;

  // The block lasts until the next call. An error is thrown in place of its block. Neither that nor
  // the last block may be followed by another call.
  const CacheBlock& Next();

 private:
  struct Slot {
    CacheBlock block;
    std::exception_ptr error;
    TaskQueue::Task completion;
  };

  void Begin(size_t index);

  std::unique_ptr<BlockSource> source_;
  TaskQueue* tasks_;
  std::vector<Slot> slots_;
  size_t begun_ = 0;
  size_t given_ = 0;
  bool has_begun_all_ = false;
};

}  // namespace hedgerow

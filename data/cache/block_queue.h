#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "data/features/packed_bytes.h"

namespace hedgerow {

// Some packed records of one file, and the notes that reading them gave.
struct CacheBlock {
  // BlockItems, each followed by its bytes.
  std::string bytes;
  uint64_t checksum = 0;
  bool has_notes = false;
  bool is_last = false;
  // The RecordReader's position once it had given them all.
  int64_t end_position = 0;
  // Where the bytes lie in the cache's file.
  int64_t offset = 0;
};

// What comes before the bytes of a record or a note.
struct BlockItem {
  bool is_note = false;
  // As in RecordReader. They are packed as steps from the item before, or from 0 in a new block.
  int64_t number = 0;
  int64_t position = 0;

  void PackAfter(const BlockItem& previous, std::string_view bytes, std::string& out) const {
    PackCount(bytes.size() * 2 + (is_note ? 1 : 0), out);
    PackCount(number - previous.number, out);
    PackCount(position - previous.position, out);
    out += bytes;
  }

  // Becomes the next item, and gives its bytes.
  std::string_view Advance(Unpacker& in) {
    const uint64_t size_and_kind = in.Count();
    is_note = size_and_kind % 2 == 1;
    number = static_cast<int64_t>(number + in.Count());
    position = static_cast<int64_t>(position + in.Count());
    return in.Bytes(size_and_kind / 2);
  }
};

// Makes the blocks of one file, each in three steps. Blocks that are under way at the same time
// have different slots, counted from 0.
class BlockSource {
 public:
  virtual ~BlockSource() = default;

  // It is called for the blocks in order, and sets `is_last`.
  virtual void Begin(size_t slot, CacheBlock& block) = 0;
  // Does the costly part. It may run on any thread, at the same time as for other blocks.
  virtual void Complete(size_t slot, CacheBlock& block) const = 0;
  // It is called in order again, just before the block is read.
  virtual void Accept(const CacheBlock& /*block*/) {}
};

// Tasks that one thread will need done. Idle threads may do them first, but if none does, that
// thread does them itself.
class TaskQueue {
 public:
  struct Task {
    enum class State : uint8_t { kDone, kPosted, kRunning };

    // Must not throw.
    std::function<void()> work;
    State state = State::kDone;
  };

  // The task must last until Finish or Withdraw.
  void Post(Task& task);
  // Does tasks, the oldest first, until this one is done.
  void Finish(Task& task);
  // Cancels the task, or waits for it if it has begun.
  void Withdraw(Task& task);
  // Does tasks until none is posted.
  void Help();

 private:
  void DoOldest(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable finished_;
  std::deque<Task*> posted_;
};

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

#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

namespace hedgerow {

// Work that one thread will need, and that others may do for it meanwhile. Nothing depends on
// their help.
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
  // Waits for it only if it has begun.
  void Withdraw(Task& task);
  // Does tasks until none is posted.
  void Help();

 private:
  void DoOldest(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable finished_;
  std::deque<Task*> posted_;
};

}  // namespace hedgerow

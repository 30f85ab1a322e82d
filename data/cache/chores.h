#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

namespace hedgerow {

// Work that one thread will need, and that others may do for it meanwhile. Nothing depends on
// their help.
class Chores {
 public:
  struct Chore {
    enum class State : uint8_t { kDone, kPosted, kRunning };

    // Must not throw.
    std::function<void()> work;
    State state = State::kDone;
  };

  // The chore must last until Finish or Withdraw.
  void Post(Chore& chore);
  // Does chores, the oldest first, until this one is done.
  void Finish(Chore& chore);
  // Waits for it only if it has begun.
  void Withdraw(Chore& chore);
  // Does chores until none is posted.
  void Help();

 private:
  void DoOldest(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable finished_;
  std::deque<Chore*> posted_;
};

}  // namespace hedgerow

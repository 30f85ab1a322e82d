#include "data/cache/chores.h"

#include "framework/profile/profile.h"

namespace hedgerow {

void Chores::Post(Chore& chore) {
  const std::lock_guard lock(mutex_);
  posted_.push_back(&chore);
  chore.state = Chore::State::kPosted;
}

void Chores::Finish(Chore& chore) {
  std::unique_lock lock(mutex_);
  while (chore.state != Chore::State::kDone) {
    if (posted_.empty()) {
      finished_.wait(lock);
    } else {
      DoOldest(lock);
    }
  }
}

void Chores::Withdraw(Chore& chore) {
  std::unique_lock lock(mutex_);
  if (std::erase(posted_, &chore) > 0) chore.state = Chore::State::kDone;
  finished_.wait(lock, [&] { return chore.state == Chore::State::kDone; });
}

void Chores::Help() {
  std::unique_lock lock(mutex_);
  while (!posted_.empty()) DoOldest(lock);
}

void Chores::DoOldest(std::unique_lock<std::mutex>& lock) {
  Chore& chore = *posted_.front();
  posted_.pop_front();
  chore.state = Chore::State::kRunning;
  lock.unlock();
  {
    const Timed timed(Stage::kParse);
    chore.work();
  }
  lock.lock();
  chore.state = Chore::State::kDone;
  finished_.notify_all();
}

}  // namespace hedgerow

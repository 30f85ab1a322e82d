#include "data/cache/tasks.h"

#include "framework/profile/profile.h"

namespace hedgerow {

void TaskQueue::Post(Task& task) {
  const std::lock_guard lock(mutex_);
  posted_.push_back(&task);
  task.state = Task::State::kPosted;
}

void TaskQueue::Finish(Task& task) {
  std::unique_lock lock(mutex_);
  while (task.state != Task::State::kDone) {
    if (posted_.empty()) {
      finished_.wait(lock);
    } else {
      DoOldest(lock);
    }
  }
}

void TaskQueue::Withdraw(Task& task) {
  std::unique_lock lock(mutex_);
  if (std::erase(posted_, &task) > 0) task.state = Task::State::kDone;
  finished_.wait(lock, [&] { return task.state == Task::State::kDone; });
}

void TaskQueue::Help() {
  std::unique_lock lock(mutex_);
  while (!posted_.empty()) DoOldest(lock);
}

void TaskQueue::DoOldest(std::unique_lock<std::mutex>& lock) {
  Task& task = *posted_.front();
  posted_.pop_front();
  task.state = Task::State::kRunning;
  lock.unlock();
  {
    const Timed timed(Stage::kParse);
    task.work();
  }
  lock.lock();
  task.state = Task::State::kDone;
  finished_.notify_all();
}

}  // namespace hedgerow

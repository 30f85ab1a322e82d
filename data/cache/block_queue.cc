#include "data/cache/block_queue.h"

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

BlockQueue::BlockQueue(std::unique_ptr<BlockSource> source, size_t slots, TaskQueue& tasks)
    : source_(std::move(source)), tasks_(&tasks), slots_(slots) {
  for (size_t index = 0; index < slots; ++index) {
    slots_[index].completion.work = [this, index] {
      try {
        source_->Complete(index, slots_[index].block);
      } catch (...) {
        slots_[index].error = std::current_exception();
      }
    };
  }
}

BlockQueue::~BlockQueue() {
  for (Slot& slot : slots_) tasks_->Withdraw(slot.completion);
}

const CacheBlock& BlockQueue::Next() {
  while (!has_begun_all_ && begun_ < given_ + slots_.size()) Begin(begun_++ % slots_.size());
  Slot& slot = slots_[given_++ % slots_.size()];
  tasks_->Finish(slot.completion);
  if (slot.error) std::rethrow_exception(slot.error);
  source_->Accept(slot.block);
  return slot.block;
}

void BlockQueue::Begin(size_t index) {
  Slot& slot = slots_[index];
  try {
    source_->Begin(index, slot.block);
    has_begun_all_ = slot.block.is_last;
    tasks_->Post(slot.completion);
  } catch (...) {
    slot.error = std::current_exception();
    has_begun_all_ = true;
  }
}

}  // namespace hedgerow

#include "kernels/cpu/shared_loop.h"

#include <chrono>
#include <thread>
#include <utility>

namespace hedgerow::cpu {
namespace {

// The loop whose task this thread is running.
thread_local SharedLoop* running_loop = nullptr;

}  // namespace

SharedLoop::SharedLoop(int64_t tasks, FunctionRef<void(int64_t)> task)
    : task_(task), tasks_(tasks), outer_(running_loop) {}

SharedLoop::~SharedLoop() {
  if (!is_lent_) return;
  SharedLoop* self = this;
  if (outer_->offered_.compare_exchange_strong(self, nullptr)) return;
  while (is_lent_) std::this_thread::yield();
}

void SharedLoop::Drain() {
  SharedLoop* const before = std::exchange(running_loop, this);
  // Only the thread that made this loop offers it. No other comes here from the outer loop's task.
  bool may_offer = outer_ != nullptr && before == outer_;
  int64_t finished = 0;
  for (int64_t i = next_++; i < tasks_; i = next_++, ++finished) {
    if (may_offer && outer_->is_waiting_) {
      is_lent_ = true;
      SharedLoop* none = nullptr;
      may_offer = !outer_->offered_.compare_exchange_strong(none, this);
      if (may_offer) is_lent_ = false;
    }
    task_(i);
  }
  finished_ += finished;
  running_loop = before;
}

void SharedLoop::HelpInnerLoops() {
  using Clock = std::chrono::steady_clock;
  // How long to wait for an offer. It outlasts the serial parts of an operator, and is negligible
  // beside a task that blocks.
  constexpr std::chrono::microseconds kPatience(300);
  if (finished_ == tasks_) return;
  SharedLoop* const before = std::exchange(running_loop, nullptr);
  is_waiting_ = true;
  for (auto deadline = Clock::now() + kPatience; finished_ < tasks_ && Clock::now() < deadline;) {
    SharedLoop* inner = offered_ != nullptr ? offered_.exchange(nullptr) : nullptr;
    if (inner == nullptr) {
      std::this_thread::yield();
      continue;
    }
    inner->Drain();
    inner->is_lent_ = false;
    deadline = Clock::now() + kPatience;
  }
  is_waiting_ = false;
  running_loop = before;
}

}  // namespace hedgerow::cpu

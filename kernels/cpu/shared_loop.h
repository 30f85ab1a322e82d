#pragma once

#include <atomic>
#include <cstdint>

#include "kernels/cpu/function_ref.h"

namespace hedgerow::cpu {

// Tasks that threads draw from one counter, so that one that arrives late from reading a batch
// still takes a fair share of what is left. A loop that is made inside another's task offers itself
// to that one's owner.
class SharedLoop {
 public:
  // `task` must not throw.
  SharedLoop(int64_t tasks, FunctionRef<void(int64_t)> task);
  // Every call of Drain must have returned, but for that of the outer loop's owner.
  ~SharedLoop();
  SharedLoop(const SharedLoop&) = delete;
  SharedLoop& operator=(const SharedLoop&) = delete;

  // Runs tasks until all have begun. For any thread.
  void Drain();

  // For the owner, after Drain: takes part in the loops inside the tasks that other threads are
  // still running, until those end or have offered none for a while. It could have run those tasks
  // itself, so this is safe for whatever it keeps in thread_local variables.
  void HelpInnerLoops();

 private:
  FunctionRef<void(int64_t)> task_;
  int64_t tasks_;
  SharedLoop* outer_;
  std::atomic<int64_t> next_ = 0;
  std::atomic<int64_t> finished_ = 0;
  std::atomic<bool> is_waiting_ = false;  // the owner is in HelpInnerLoops
  // An inner loop that the owner may take. Taking it or withdrawing it leaves null.
  std::atomic<SharedLoop*> offered_ = nullptr;
  // The outer loop's owner has taken this one, or still may.
  std::atomic<bool> is_lent_ = false;
};

}  // namespace hedgerow::cpu

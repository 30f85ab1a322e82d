#pragma once

#include <atomic>
#include <cstdint>

#include "kernels/cpu/function_ref.h"

namespace hedgerow::cpu {

// A parallel loop whose threads draw tasks from one counter, so a thread that arrives late still
// takes a fair share of what is left. If it is nested in a task of another SharedLoop, the outer
// loop's owner, the thread that made it, may help with it.
class SharedLoop {
 public:
  // `task` must not throw.
  SharedLoop(int64_t tasks, FunctionRef<void(int64_t)> task);
  // All calls of Drain must have returned, except one by the outer loop's owner, which this waits
  // for.
  ~SharedLoop();
  SharedLoop(const SharedLoop&) = delete;
  SharedLoop& operator=(const SharedLoop&) = delete;

  // Runs tasks until none is left to start. Any thread may call it.
  void Drain();

  // The owner calls this after Drain. It helps with the loops nested in the tasks that other
  // threads are still running, until those tasks end or offer no loop for a while. The owner could
  // have run those tasks itself, so this is safe for whatever it keeps in thread_local variables.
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

#include "kernels/cpu/parallel.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <mutex>

#include "kernels/cpu/processor.h"
#include "kernels/cpu/recorder.h"

namespace hedgerow::cpu {
namespace {

void RunHere(int64_t tasks, FunctionRef<void(int64_t)> task) {
  const FlushDenormals flush;
  for (int64_t i = 0; i < tasks; ++i) task(i);
}

void RunLoop(int64_t tasks, FunctionRef<void(int64_t)> task) {
  if (tasks <= 1 || CurrentThreads() == 1) return RunHere(tasks, task);
  std::mutex failure_mutex;
  std::exception_ptr failure;
  int64_t failed_task = tasks;
  backend::RunTasks(tasks, [&](int64_t i) {
    const FlushDenormals flush;
    try {
      task(i);
    } catch (...) {
      const std::lock_guard lock(failure_mutex);
      if (i < failed_task) {
        failed_task = i;
        failure = std::current_exception();
      }
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void ParallelFor(int64_t tasks, FunctionRef<void(int64_t)> task) {
  Recorder* recorder = Recorder::Active();
  if (recorder == nullptr || tasks <= 1) return RunLoop(tasks, task);
  recorder->TimeLoop(tasks, task, &RunLoop);
}

void RecurringLoop::Run(int64_t tasks, FunctionRef<void(int64_t)> task) {
  constexpr std::chrono::microseconds kShort(8);
  // A profile's own clock would make the tasks look long.
  if (tasks <= 1 || Recorder::Active() != nullptr) return ParallelFor(tasks, task);
  const auto start = std::chrono::steady_clock::now();
  (was_short_ ? RunHere : RunLoop)(tasks, task);
  was_short_ = std::chrono::steady_clock::now() - start < kShort;
}

void ParallelBlocks(int64_t count, int64_t grain, FunctionRef<void(int64_t, int64_t)> block) {
  ParallelFor(BlockCount(count, grain),
              [&](int64_t i) { block(i * grain, std::min(count, (i + 1) * grain)); });
}

}  // namespace hedgerow::cpu

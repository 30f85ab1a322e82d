#pragma once

#include <cstdint>
#include <memory>

#include "kernels/cpu/function_ref.h"

// All use of threads goes through this file. Callers cut work into tasks by the shape of the data
// and never by the number of threads, which is what keeps results bit-identical for any thread
// count.
namespace hedgerow::cpu {

// The cores that this process may use.
int AvailableThreads();

// Runs `body` on the calling thread; parallel work inside it uses `threads` threads in all.
void RunWithThreads(int threads, FunctionRef<void()> body);

// The threads that parallel work started here may use. For sizing queues, not for splitting work.
int CurrentThreads();

// Calls `task` for each of [0, tasks) and waits. If tasks throw, the exception of the lowest one
// is rethrown, so that errors do not depend on timing either.
void ParallelFor(int64_t tasks, FunctionRef<void(int64_t)> task);

// Cuts [0, count) into blocks of `grain` and calls `block(begin, end)` for each.
void ParallelBlocks(int64_t count, int64_t grain, FunctionRef<void(int64_t, int64_t)> block);

// How many blocks of `size` cover `count`.
constexpr int64_t BlockCount(int64_t count, int64_t size) { return (count + size - 1) / size; }

// Streaming through fewer floats than this is not worth a task.
inline constexpr int64_t kTaskElements = 32768;

// How many rows of `width` floats make a task.
constexpr int64_t RowsPerTask(int64_t width) {
  return width >= kTaskElements ? 1 : kTaskElements / (width > 0 ? width : 1);
}

// Runs one job in the background any number of times. A run may begin late, or not until the
// destructor, which waits for all runs. So no thread may block on a run that has not begun.
class BackgroundJob {
 public:
  // `job` must not throw, and must outlive this object.
  explicit BackgroundJob(FunctionRef<void()> job);
  ~BackgroundJob();
  BackgroundJob(const BackgroundJob&) = delete;
  BackgroundJob& operator=(const BackgroundJob&) = delete;

  void Start();

 private:
  struct Tasks;
  FunctionRef<void()> job_;
  std::unique_ptr<Tasks> tasks_;
};

namespace backend {
// Calls `task`, which does not throw, for each of [0, tasks) and waits.
void RunTasks(int64_t tasks, FunctionRef<void(int64_t)> task);
}  // namespace backend

// A ParallelFor that runs repeatedly, with tasks of unknown cost. While they are too short to be
// worth handing to other threads, they run on the calling thread, which changes no result.
class RecurringLoop {
 public:
  void Run(int64_t tasks, FunctionRef<void(int64_t)> task);

 private:
  bool was_short_ = false;
};

}  // namespace hedgerow::cpu

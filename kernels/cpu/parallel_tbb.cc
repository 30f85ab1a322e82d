// The back end of parallel.h. ThreadSanitizer builds replace this file, as it cannot see into TBB.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>

#include "kernels/cpu/parallel.h"
#include "kernels/cpu/shared_loop.h"

namespace hedgerow::cpu {

int AvailableThreads() { return tbb::info::default_concurrency(); }

void RunWithThreads(int threads, FunctionRef<void()> body) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  static_cast<size_t>(threads));
  tbb::task_arena arena(threads);
  arena.execute(body);
}

int CurrentThreads() { return tbb::this_task_arena::max_concurrency(); }

void backend::RunTasks(int64_t tasks, FunctionRef<void(int64_t)> task) {
  SharedLoop loop(tasks, task);
  // Isolation keeps the caller from picking up a long background job while it waits. It also hides
  // the loops inside other threads' tasks, which the SharedLoop shows instead.
  tbb::this_task_arena::isolate([&] {
    tbb::task_group helpers;
    const int64_t threads = std::min<int64_t>(tasks, CurrentThreads());
    for (int64_t i = 1; i < threads; ++i) helpers.run([&] { loop.Drain(); });
    helpers.run_and_wait([&] {
      loop.Drain();
      loop.HelpInnerLoops();
    });
  });
}

struct BackgroundJob::Tasks {
  tbb::task_group group;
};

BackgroundJob::BackgroundJob(FunctionRef<void()> job)
    : job_(job), tasks_(std::make_unique<Tasks>()) {}

BackgroundJob::~BackgroundJob() { tasks_->group.wait(); }

void BackgroundJob::Start() { tasks_->group.run(job_); }

}  // namespace hedgerow::cpu

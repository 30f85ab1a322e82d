// The back end of parallel.h in ThreadSanitizer builds, which cannot see TBB's synchronisation.
// It adds no ordering but the start and the end of a thread, so that it hides no race.
#include <algorithm>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "kernels/cpu/parallel.h"

namespace hedgerow::cpu {
namespace {

// 0 outside RunWithThreads.
thread_local int thread_limit = 0;

class ScopedLimit {
 public:
  explicit ScopedLimit(int threads) : outer_(std::exchange(thread_limit, threads)) {}
  ~ScopedLimit() { thread_limit = outer_; }
  ScopedLimit(const ScopedLimit&) = delete;
  ScopedLimit& operator=(const ScopedLimit&) = delete;

 private:
  int outer_;
};

// Runs `body` on a new thread that has this thread's limit.
template <typename Body>
std::jthread Spawn(Body body) {
  return std::jthread([body, threads = CurrentThreads()] { RunWithThreads(threads, body); });
}

}  // namespace

int AvailableThreads() {
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void RunWithThreads(int threads, FunctionRef<void()> body) {
  const ScopedLimit limit(threads);
  body();
}

int CurrentThreads() { return thread_limit > 0 ? thread_limit : AvailableThreads(); }

void backend::RunTasks(int64_t tasks, FunctionRef<void(int64_t)> task) {
  // Dealing the tasks out in turn puts neighbours on different threads, however short they are.
  const int64_t threads = std::min<int64_t>(tasks, CurrentThreads());
  const auto run_share = [&](int64_t first) {
    for (int64_t i = first; i < tasks; i += threads) task(i);
  };
  std::vector<std::jthread> helpers;
  for (int64_t i = 1; i < threads; ++i) helpers.push_back(Spawn([=] { run_share(i); }));
  run_share(0);
}

struct BackgroundJob::Tasks {
  std::mutex mutex;
  std::vector<std::jthread> running;
  int64_t deferred = 0;
};

BackgroundJob::BackgroundJob(FunctionRef<void()> job)
    : job_(job), tasks_(std::make_unique<Tasks>()) {}

BackgroundJob::~BackgroundJob() {
  // A job may start itself again, so this goes on until nothing is left.
  for (;;) {
    std::unique_lock lock(tasks_->mutex);
    const std::vector<std::jthread> joining = std::exchange(tasks_->running, {});
    const int64_t deferred = std::exchange(tasks_->deferred, 0);
    lock.unlock();
    if (joining.empty() && deferred == 0) return;
    for (int64_t i = 0; i < deferred; ++i) job_();
  }
}

void BackgroundJob::Start() {
  const std::lock_guard lock(tasks_->mutex);
  if (CurrentThreads() == 1) {
    ++tasks_->deferred;
  } else {
    tasks_->running.push_back(Spawn(job_));
  }
}

}  // namespace hedgerow::cpu

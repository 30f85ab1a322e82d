#include "kernels/cpu/parallel.h"

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <limits>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace hedgerow::cpu {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

void OnEachThreadCount(FunctionRef<void()> body) {
  for (const int threads : {1, 2, 7}) {
    SCOPED_TRACE(threads);
    RunWithThreads(threads, body);
  }
}

bool FlushesDenormals() {
  const volatile float smallest_normal = std::numeric_limits<float>::min();
  const volatile float half = smallest_normal / 2;
  return half == 0;
}

TEST(ParallelThreads, RunsEachTaskOnce) {
  OnEachThreadCount([] {
    for (const int64_t tasks : {0, 1, 2, 7, 1000}) {
      std::vector<int> runs(tasks);
      ParallelFor(tasks, [&](int64_t i) { ++runs[i]; });
      EXPECT_THAT(runs, Each(1));
    }
  });
}

TEST(ParallelThreads, RunsNestedLoops) {
  OnEachThreadCount([] {
    std::vector<int> runs(81);
    ParallelFor(9, [&](int64_t i) { ParallelFor(9, [&](int64_t j) { ++runs[i * 9 + j]; }); });
    EXPECT_THAT(runs, Each(1));
  });
}

TEST(ParallelThreads, UsesTheThreadsAskedForEvenBeyondTheCores) {
  EXPECT_GE(AvailableThreads(), 1);
  for (const int threads : {1, 2, 7}) {
    RunWithThreads(threads, [&] {
      // No task ends until all have begun.
      std::latch begun(threads);
      ParallelFor(threads, [&](int64_t /*task*/) {
        begun.arrive_and_wait();
        EXPECT_EQ(CurrentThreads(), threads);
      });
    });
  }
}

TEST(ParallelThreads, OneThreadIsTheCallingThread) {
  const std::thread::id caller = std::this_thread::get_id();
  std::vector<std::thread::id> runners(100);
  RunWithThreads(
      1, [&] { ParallelFor(100, [&](int64_t i) { runners[i] = std::this_thread::get_id(); }); });
  EXPECT_THAT(runners, Each(caller));
}

TEST(ParallelThreads, BlocksDependOnlyOnTheCountAndTheGrain) {
  OnEachThreadCount([] {
    std::vector<int64_t> end_of(7);
    ParallelBlocks(7, 3, [&](int64_t begin, int64_t end) { end_of[begin] += end; });
    EXPECT_THAT(end_of, ElementsAre(3, 0, 0, 6, 0, 0, 7));
    ParallelBlocks(0, 3, [](int64_t /*begin*/, int64_t /*end*/) { ADD_FAILURE(); });
  });
}

TEST(ParallelThreads, TheLowestFailedTasksExceptionLeavesTheRun) {
  const auto fail_some = [] {
    ParallelFor(200, [](int64_t i) {
      if (i >= 41) throw std::out_of_range(std::to_string(i));
    });
  };
  for (const int threads : {1, 2, 7}) {
    EXPECT_THAT([&] { RunWithThreads(threads, fail_some); },
                ::testing::ThrowsMessage<std::out_of_range>(::testing::StrEq("41")));
  }
  EXPECT_FALSE(FlushesDenormals());
}

TEST(ParallelThreads, TasksFlushDenormalsAndTheCallerDoesNot) {
  OnEachThreadCount([] {
    for (const int64_t tasks : {1, 50}) {
      ParallelFor(tasks, [](int64_t /*task*/) { EXPECT_TRUE(FlushesDenormals()); });
      EXPECT_FALSE(FlushesDenormals());
    }
  });
}

TEST(ParallelThreads, ABackgroundJobHasRunForEachStartOnceItIsDestroyed) {
  OnEachThreadCount([] {
    for (const int starts : {0, 1, 20}) {
      std::atomic<int> runs = 0;
      const auto count = [&] { ParallelFor(3, [&](int64_t /*task*/) { ++runs; }); };
      {
        BackgroundJob job(count);
        for (int i = 0; i < starts; ++i) job.Start();
      }
      EXPECT_EQ(runs, 3 * starts);
    }
  });
}

TEST(ParallelThreads, ALoopDoesNotWaitForABackgroundJob) {
  OnEachThreadCount([] {
    std::latch loop_done(1);
    const auto wait_for_loop = [&] { loop_done.wait(); };
    BackgroundJob job(wait_for_loop);
    job.Start();
    std::vector<int> runs(100);
    ParallelFor(100, [&](int64_t i) { ++runs[i]; });
    loop_done.count_down();
    EXPECT_THAT(runs, Each(1));
  });
}

TEST(Parallel, ATaskHasAtLeastOneRow) {
  EXPECT_EQ(RowsPerTask(0), kTaskElements);
  EXPECT_EQ(RowsPerTask(16), kTaskElements / 16);
  EXPECT_EQ(RowsPerTask(kTaskElements + 1), 1);
}

}  // namespace
}  // namespace hedgerow::cpu

#include "kernels/cpu/shared_loop.h"

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

#include "kernels/cpu/parallel.h"

namespace hedgerow::cpu {
namespace {

// Another thread runs the outer loop's one task, which is an inner loop. Returns how many of that
// loop's tasks the owner of the outer one ran.
int InnerTasksOfTheOwner() {
  const std::thread::id owner = std::this_thread::get_id();
  std::vector<int> runs(200);
  std::atomic<int> by_owner = 0;
  std::latch begun(1);
  const auto inner_task = [&](int64_t i) {
    ++runs[i];
    if (std::this_thread::get_id() == owner) ++by_owner;
    std::this_thread::yield();
  };
  const auto outer_task = [&](int64_t /*i*/) {
    begun.count_down();
    SharedLoop(std::ssize(runs), inner_task).Drain();
    EXPECT_THAT(runs, ::testing::Each(1));
  };
  SharedLoop outer(1, outer_task);
  std::thread other([&] { outer.Drain(); });
  begun.wait();
  outer.Drain();
  outer.HelpInnerLoops();
  other.join();
  return by_owner;
}

TEST(SharedLoopThreads, AnIdleOwnerHelpsAnInnerLoopWhichStillEndsWhole) {
  // Whether it arrives in time is up to the system, so this tries until it often has.
  int helped = 0;
  for (int round = 0; round < 20000 && helped < 20; ++round) {
    helped += InnerTasksOfTheOwner() > 0 ? 1 : 0;
  }
  EXPECT_GT(helped, 0);
}

TEST(RecurringLoopThreads, RunsEachTaskAndGivesTheFirstErrorHoweverLongItTook) {
  RunWithThreads(3, [] {
    RecurringLoop loop;
    for (const int64_t tasks : {3, 3, 3, 100000, 3, 3, 0, 1}) {
      std::vector<int> runs(tasks);
      loop.Run(tasks, [&](int64_t i) { ++runs[i]; });
      EXPECT_THAT(runs, ::testing::Each(1));
      const auto fail = [](int64_t i) { throw std::runtime_error(std::to_string(i)); };
      EXPECT_THAT([&] { loop.Run(3, fail); },
                  ::testing::ThrowsMessage<std::runtime_error>(::testing::StrEq("0")));
    }
  });
}

}  // namespace
}  // namespace hedgerow::cpu

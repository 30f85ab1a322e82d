#include "kernels/cpu/recorder.h"

#include <gtest/gtest.h>

#include <stdexcept>
#include <thread>

#include "kernels/cpu/parallel.h"
#include "tests/support/fake_clock.h"

namespace hedgerow::cpu {
namespace {

using testing::Spend;

class RecorderThreads : public ::testing::Test {
 protected:
  using Frame = Recorder::Frame;
  using Kind = Recorder::Kind;
  using Time = Recorder::Time;
  static constexpr int kStep = 0;
  static constexpr int kParse = 1;
  static constexpr int kFirst = 2;
  static constexpr int kSecond = 3;
  static constexpr int64_t kMostEvents = 5;

  Recorder::Totals Of(int row) const { return recorder.TotalsOf(row); }

  // Two operators side by side. The first has the longer span, and the second more serial time.
  void RunWave() {
    const Frame step(recorder, Kind::kStage, kStep);
    Spend(1);
    ParallelFor(2, [&](int64_t op) {
      const Frame frame(recorder, Kind::kOperator, op == 0 ? kFirst : kSecond);
      Spend(op == 0 ? 10 : 30);
      if (op == 0) ParallelFor(4, [](int64_t task) { Spend(100 * (task + 1)); });
    });
  }

  Recorder recorder{kMostEvents, &testing::FakeTime};
};

TEST_F(RecorderThreads, AStageIncludesItsOperatorsButNotOtherStages) {
  for (int call = 0; call < 2; ++call) {
    const Frame step(recorder, Kind::kStage, kStep);
    Spend(1);
    {
      const Frame op(recorder, Kind::kOperator, kFirst);
      Spend(20);
    }
    const Frame parse(recorder, Kind::kStage, kParse);
    Spend(300);
  }
  EXPECT_EQ(Of(kStep).calls, 2);
  EXPECT_EQ(Of(kStep).elapsed, Time(642));
  for (const Time time : {Of(kStep).time, Of(kStep).work, Of(kStep).span, Of(kStep).serial}) {
    EXPECT_EQ(time, Time(42));
  }
  EXPECT_EQ(Of(kFirst).work, Time(40));
  EXPECT_EQ(Of(kParse).work, Time(600));
  EXPECT_EQ(Of(kSecond).calls, 0);
}

TEST_F(RecorderThreads, WaitingIsNoWork) {
  {
    const Frame wait(recorder, Kind::kWait, kStep);
    Spend(7);
  }
  EXPECT_EQ(Of(kStep).time, Time(7));
  EXPECT_EQ(Of(kStep).work + Of(kStep).span + Of(kStep).serial, Time(0));
}

TEST_F(RecorderThreads, NestedLoopsCountAsTheirLongestTasksAndOneTaskIsSerial) {
  RunWithThreads(3, [&] {
    const Frame op(recorder, Kind::kOperator, kFirst);
    ParallelFor(1, [](int64_t /*task*/) { Spend(5); });
    ParallelFor(2, [](int64_t outer) {
      Spend(10);
      ParallelFor(3, [&](int64_t inner) { Spend(100 * (outer + inner)); });
    });
  });
  EXPECT_EQ(Of(kFirst).tasks, 2 + 2 * 3);
  EXPECT_EQ(Of(kFirst).work, Time(5 + 20 + 300 + 600));
  EXPECT_EQ(Of(kFirst).span, Time(5 + 10 + 300));
  EXPECT_EQ(Of(kFirst).serial, Time(5));
}

TEST_F(RecorderThreads, AWaveIsAsSerialAsItsMostSerialOperatorOnAnyNumberOfThreads) {
  int64_t runs = 0;
  for (const int threads : {1, 2, 7}) {
    RunWithThreads(threads, [&] { RunWave(); });
    ++runs;
    EXPECT_EQ(Of(kStep).work, runs * Time(1 + 10 + 1000 + 30));
    EXPECT_EQ(Of(kStep).span, runs * Time(1 + 10 + 400));
    EXPECT_EQ(Of(kStep).serial, runs * Time(1 + 30));
    EXPECT_EQ(Of(kFirst).work, runs * Time(1010));
    EXPECT_EQ(Of(kFirst).serial, runs * Time(10));
    EXPECT_EQ(Of(kFirst).hidden, runs * Time(10));
    EXPECT_EQ(Of(kSecond).hidden, Time(0));
  }
}

TEST_F(RecorderThreads, WhatAWaitingThreadStealsIsNotChargedToItsOperator) {
  {
    const Frame step(recorder, Kind::kStage, kStep);
    const Frame op(recorder, Kind::kOperator, kFirst);
    recorder.TimeLoop(
        2, [](int64_t /*task*/) { Spend(10); },
        [](int64_t /*tasks*/, Recorder::Task task) {
          task(0);
          const std::jthread helper([&] { task(1); });
          Spend(3);
          const Frame parse(*Recorder::Active(), Kind::kStage, kParse);
          Spend(1000);
        });
  }
  for (const int row : {kStep, kFirst}) {
    EXPECT_EQ(Of(row).elapsed, Time(1013));
    EXPECT_EQ(Of(row).time, Time(13));
    EXPECT_EQ(Of(row).work, Time(20));
    EXPECT_EQ(Of(row).span, Time(10));
  }
  EXPECT_EQ(Of(kParse).work, Time(1000));
}

TEST_F(RecorderThreads, KeepsTheFirstEventsAndSumsThemAll) {
  RunWithThreads(1, [&] { RunWave(); });
  const std::deque<Recorder::Event>& events = recorder.EventsOf(0);
  ASSERT_EQ(std::ssize(events), kMostEvents);
  EXPECT_EQ(recorder.dropped_events(), 4);
  EXPECT_EQ(events[0].end - events[0].begin, Time(1041));
  EXPECT_EQ(events[4].row, kFirst);
  EXPECT_TRUE(events[4].is_task);
  EXPECT_EQ(Of(kSecond).work, Time(30));
}

TEST_F(RecorderThreads, AThreadThatHasEndedLeavesItsTrackToTheNext) {
  for (int i = 0; i < 4; ++i) {
    std::jthread([&] { const Frame frame(recorder, Kind::kOperator, kFirst); }).join();
  }
  EXPECT_EQ(recorder.tracks(), 1U);
  EXPECT_EQ(Of(kFirst).calls, 4);
}

TEST_F(RecorderThreads, ATaskThatThrowsEndsItsFrames) {
  const auto fail = [&] {
    const Frame op(recorder, Kind::kOperator, kFirst);
    ParallelFor(3, [](int64_t /*task*/) { throw std::runtime_error("failed"); });
  };
  EXPECT_THROW(RunWithThreads(2, fail), std::runtime_error);
  RunWithThreads(2, [&] { RunWave(); });
  EXPECT_EQ(Of(kFirst).calls, 2);
  EXPECT_EQ(Of(kStep).work, Time(1041));
}

}  // namespace
}  // namespace hedgerow::cpu

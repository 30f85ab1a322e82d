#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "kernels/cpu/function_ref.h"

namespace hedgerow::cpu {

// Times stages, operators and the tasks of ParallelFor, for a profile. The caller numbers what it
// times, as rows. At any instant a thread's time belongs to one stage and to at most one operator
// in it: those that started the work, on whichever thread.
class Recorder {
 public:
  using Time = std::chrono::nanoseconds;
  using Clock = Time (*)();

  enum class Kind : uint8_t {
    // No part of what it interrupts, be that another stage or a wait for tasks.
    kStage,
    // A stage that is not work.
    kWait,
    // Part of the stage that it runs in.
    kOperator,
    // A ParallelFor of several tasks. Its thread waits, unless it runs one of them.
    kLoop,
    kTask,
  };

  // A row's sums over its calls.
  struct Totals {
    int64_t calls = 0;
    // Of its loops.
    int64_t tasks = 0;
    // From its start to its end.
    Time elapsed{};
    // The same, less what its thread did for others meanwhile.
    Time time{};
    // On all threads, without waiting.
    Time work{};
    // Its time on endless threads: each loop counts as its longest task.
    Time span{};
    // Its work outside loops. Where a loop's tasks are operators, it adds the most serial of them.
    Time serial{};
    // The part of `serial` that ran in a loop beside a more serial operator.
    Time hidden{};

    Totals& operator+=(const Totals& other);
  };

  // A task has the row of its operator, or else of its stage.
  struct Event {
    Time begin;
    Time end;
    int row;
    bool is_task;
  };

 private:
  struct Track;

 public:
  // Times its own life, on the thread that made it.
  class Frame {
   public:
    Frame(Recorder& recorder, Kind kind, int row) : Frame(recorder, kind, row, nullptr) {}
    ~Frame();
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;

   private:
    friend class Recorder;

    // `parent` is what it is a part of, if that is not the innermost frame of this thread.
    Frame(Recorder& recorder, Kind kind, int row, const Frame* parent);
    void Charge(Time time);
    // Reads the clock for the last time.
    void End();

    Clock clock_;
    Track* track_;
    Frame* below_;
    Kind kind_;
    int row_;
    const Frame* stage_ = nullptr;
    const Frame* operator_ = nullptr;
    Event* event_ = nullptr;
    Time begin_{};
    Time span_{};
    Time serial_{};
    // The operator that ended last in this frame.
    int last_row_ = kNoRow;
    bool has_ended_ = false;
  };

  // It is the active one for as long as it lives, which must be longer than any work that it times.
  // It keeps the first `most_events` events to begin.
  explicit Recorder(int64_t most_events, Clock clock = &SteadyTime);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  // Null unless something is being profiled.
  static Recorder* Active() { return active_.load(std::memory_order_acquire); }
  static Time SteadyTime();

  // Has `run` do the tasks, and times them.
  using Task = FunctionRef<void(int64_t)>;
  void TimeLoop(int64_t tasks, Task task, void (*run)(int64_t, Task));

  // These are for when all frames have ended.
  Totals TotalsOf(int row) const;
  // A thread has a track to itself, which another may take over once it has ended.
  size_t tracks() const { return tracks_.size(); }
  // In the order in which they began.
  const std::deque<Event>& EventsOf(size_t track) const;
  int64_t dropped_events() const;
  Time start() const { return start_; }

 private:
  class Loop;
  static constexpr int kNoRow = -1;

  Track& TrackOfThisThread();

  static std::atomic<Recorder*> active_;

  int64_t most_events_;
  Clock clock_;
  Time start_;
  // Unlike its address, no later recorder has it.
  uint64_t number_;
  std::atomic<int64_t> events_ = 0;
  std::mutex tracks_mutex_;
  std::vector<std::shared_ptr<Track>> tracks_;
};

}  // namespace hedgerow::cpu

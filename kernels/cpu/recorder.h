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

// Times stages, operators and the tasks of ParallelFor, for a profile. The caller gives each thing
// that it times a number, called its row. At any instant a thread's time is charged to one stage
// and to at most one operator in it: those that started the work, even if they did so on another
// thread.
class Recorder {
 public:
  using Time = std::chrono::nanoseconds;
  using Clock = Time (*)();

  enum class Kind : uint8_t {
    // A stage. Its time is not counted in the stage or the wait that it interrupts.
    kStage,
    // A stage that waits, and so does not count as work.
    kWait,
    // An operator. Its time also counts in the stage that it runs in.
    kOperator,
    // A ParallelFor of several tasks. Its thread waits, unless it runs one of them.
    kLoop,
    kTask,
  };

  // A row's sums over its calls.
  struct Totals {
    int64_t calls = 0;
    // The tasks of its parallel loops.
    int64_t tasks = 0;
    // The wall time from its start to its end.
    Time elapsed{};
    // The wall time, less what its thread spent on other rows meanwhile.
    Time time{};
    // The time on all threads together, without waiting.
    Time work{};
    // The time that it would take with unlimited threads: each loop counts as its longest task.
    Time span{};
    // Its work outside parallel loops. Where a loop's tasks are operators, the largest serial time
    // among them is added.
    Time serial{};
    // The part of `serial` that overlapped with another operator whose serial time was longer.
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
  // Times the scope that it lives in, on the thread that made it.
  class Frame {
   public:
    Frame(Recorder& recorder, Kind kind, int row) : Frame(recorder, kind, row, nullptr) {}
    ~Frame();
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;

   private:
    friend class Recorder;

    // `parent` is the enclosing frame, if that is not the innermost frame of this thread.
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

  // The recorder is active until it is destroyed, and must outlive all work that it times. It keeps
  // the first `most_events` events.
  explicit Recorder(int64_t most_events, Clock clock = &SteadyTime);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  // Null unless something is being profiled.
  static Recorder* Active() { return active_.load(std::memory_order_acquire); }
  static Time SteadyTime();

  // Runs the tasks through `run`, and times them.
  using Task = FunctionRef<void(int64_t)>;
  void TimeLoop(int64_t tasks, Task task, void (*run)(int64_t, Task));

  // Call the functions below only after all frames have ended.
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
  // A unique id. Its address would not do, as a later recorder may have the same.
  uint64_t number_;
  std::atomic<int64_t> events_ = 0;
  std::mutex tracks_mutex_;
  std::vector<std::shared_ptr<Track>> tracks_;
};

}  // namespace hedgerow::cpu

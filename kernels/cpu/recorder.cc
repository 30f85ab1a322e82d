#include "kernels/cpu/recorder.h"

#include <algorithm>
#include <utility>

namespace hedgerow::cpu {
namespace {

std::atomic<uint64_t> recorders_made = 0;

}  // namespace

struct Recorder::Track {
  // Gives the time since the last call to the innermost frame.
  void AdvanceTo(Time now) {
    const Time passed = now - std::exchange(since, now);
    if (top != nullptr) top->Charge(passed);
  }

  void MakeRoomFor(int row) {
    if (row >= std::ssize(totals)) totals.resize(row + 1);
  }

  std::atomic<bool> is_taken = true;
  Frame* top = nullptr;
  Time since{};
  // By row. Each frame makes room for its rows when it begins, so that its end cannot fail.
  std::vector<Totals> totals;
  std::deque<Event> events;
};

// What the tasks of one loop add up to.
class Recorder::Loop {
 public:
  Loop(Recorder& recorder, int64_t tasks)
      : recorder_(&recorder), frame_(recorder, Kind::kLoop, kNoRow) {
    if (frame_.row_ != kNoRow) frame_.track_->totals[frame_.row_].tasks += tasks;
  }
  ~Loop() {
    frame_.span_ = longest_.load();
    frame_.serial_ = most_serial_.time;
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  void Run(Task task, int64_t index) {
    Frame frame(*recorder_, Kind::kTask, kNoRow, &frame_);
    task(index);
    frame.End();
    Time longest = longest_.load();
    while (longest < frame.span_ && !longest_.compare_exchange_weak(longest, frame.span_)) {
    }
    if (frame.last_row_ != kNoRow) KeepMostSerial({frame.serial_, frame.last_row_}, *frame.track_);
  }

 private:
  struct Serial {
    Time time{};
    int row = kNoRow;
  };

  void KeepMostSerial(Serial serial, Track& track) {
    const std::lock_guard lock(mutex_);
    if (serial.time > most_serial_.time) std::swap(serial, most_serial_);
    if (serial.row == kNoRow) return;
    track.MakeRoomFor(serial.row);
    track.totals[serial.row].hidden += serial.time;
  }

  Recorder* recorder_;
  Frame frame_;
  std::atomic<Time> longest_{};
  std::mutex mutex_;
  Serial most_serial_;
};

Recorder::Totals& Recorder::Totals::operator+=(const Totals& other) {
  calls += other.calls;
  tasks += other.tasks;
  elapsed += other.elapsed;
  time += other.time;
  work += other.work;
  span += other.span;
  serial += other.serial;
  hidden += other.hidden;
  return *this;
}

Recorder::Frame::Frame(Recorder& recorder, Kind kind, int row, const Frame* parent)
    : clock_(recorder.clock_),
      track_(&recorder.TrackOfThisThread()),
      below_(track_->top),
      kind_(kind),
      row_(row),
      begin_(clock_()) {
  track_->AdvanceTo(begin_);
  if (parent == nullptr) parent = below_;
  if (kind == Kind::kStage || kind == Kind::kWait) {
    stage_ = this;
  } else if (parent != nullptr) {
    stage_ = parent->stage_;
    operator_ = parent->operator_;
    if (row == kNoRow) row_ = parent->row_;
  }
  if (kind == Kind::kOperator) operator_ = this;
  track_->MakeRoomFor(std::max(row_, stage_ != nullptr ? stage_->row_ : kNoRow));
  if (kind != Kind::kLoop && row_ != kNoRow && recorder.most_events_ > 0 &&
      recorder.events_++ < recorder.most_events_) {
    event_ = &track_->events.emplace_back(Event{begin_, begin_, row_, kind == Kind::kTask});
  }
  track_->top = this;
}

Recorder::Frame::~Frame() {
  End();
  const Time end = track_->since;
  track_->top = below_;
  if (event_ != nullptr) event_->end = end;
  if (this == stage_ || this == operator_) {
    track_->totals[row_] += {.calls = 1, .elapsed = end - begin_, .span = span_, .serial = serial_};
  }
  if (below_ == nullptr || (kind_ != Kind::kOperator && kind_ != Kind::kLoop)) return;
  below_->span_ += span_;
  below_->serial_ += serial_;
  if (kind_ == Kind::kOperator) below_->last_row_ = row_;
}

void Recorder::Frame::End() {
  if (!std::exchange(has_ended_, true)) track_->AdvanceTo(clock_());
}

void Recorder::Frame::Charge(Time time) {
  const bool is_work = kind_ != Kind::kWait && kind_ != Kind::kLoop;
  if (is_work) span_ += time;
  if (is_work && kind_ != Kind::kTask) serial_ += time;
  for (const Frame* owner : {stage_, operator_}) {
    if (owner == nullptr) continue;
    Totals& totals = track_->totals[owner->row_];
    if (is_work) totals.work += time;
    if (owner->track_ == track_) totals.time += time;
  }
}

std::atomic<Recorder*> Recorder::active_ = nullptr;

Recorder::Recorder(int64_t most_events, Clock clock)
    : most_events_(most_events), clock_(clock), start_(clock()), number_(++recorders_made) {
  active_ = this;
}

Recorder::~Recorder() { active_ = nullptr; }

Recorder::Time Recorder::SteadyTime() {
  return std::chrono::steady_clock::now().time_since_epoch();
}

void Recorder::TimeLoop(int64_t tasks, Task task, void (*run)(int64_t, Task)) {
  Loop loop(*this, tasks);
  run(tasks, [&](int64_t index) { loop.Run(task, index); });
}

Recorder::Totals Recorder::TotalsOf(int row) const {
  Totals sum;
  for (const std::shared_ptr<Track>& track : tracks_) {
    if (row < std::ssize(track->totals)) sum += track->totals[row];
  }
  return sum;
}

const std::deque<Recorder::Event>& Recorder::EventsOf(size_t track) const {
  return tracks_[track]->events;
}

int64_t Recorder::dropped_events() const { return std::max<int64_t>(events_ - most_events_, 0); }

// Threads may come and go with every step, so their tracks are used again.
Recorder::Track& Recorder::TrackOfThisThread() {
  struct Lease {
    ~Lease() {
      if (track) track->is_taken = false;
    }
    uint64_t recorder = 0;
    std::shared_ptr<Track> track;
  };
  thread_local Lease lease;
  if (lease.recorder == number_) return *lease.track;
  const std::lock_guard lock(tracks_mutex_);
  const auto free = std::ranges::find_if(
      tracks_, [](const std::shared_ptr<Track>& track) { return !track->is_taken.exchange(true); });
  lease.track = free != tracks_.end() ? *free : tracks_.emplace_back(std::make_shared<Track>());
  lease.recorder = number_;
  return *lease.track;
}

}  // namespace hedgerow::cpu

#pragma once

#include <chrono>

#include "jobs/setup/job.h"
#include "jobs/training/trainer.h"

// What a run of training does by the clock.
namespace hedgerow::jobs {

using Clock = std::chrono::steady_clock;

// When `save_every` calls for a save.
class SaveInterval {
 public:
  // Reads a number of steps, or a time such as 30s, 10m or 2h. "" is never.
  explicit SaveInterval(std::string_view text);

  // `step` is the model's, so that a resumed run saves at the same steps.
  bool IsDue(uint64_t step, Cluster& ranks) const;
  // Times run from the end of the last save, so that slow saves cannot crowd out the training.
  void Restart() { last_ = Clock::now(); }

 private:
  uint64_t steps_ = 0;
  double seconds_ = 0;
  Clock::time_point last_ = Clock::now();
};

// Times a run, and tells the observer how far it has come.
class ProgressMeter {
 public:
  // Both references must outlive this object.
  ProgressMeter(const RunOptions& run, int64_t epochs, bool resumed,
                ProgressiveValidation& validation);

  // Cheap enough for every step.
  void AfterStep(const TrainProgress& progress, uint64_t step);
  void AfterEpoch(const TrainProgress& progress, uint64_t step,
                  const std::optional<EvalReport>& evaluation);

  // Leaves the time of `work` out of Seconds.
  void Aside(FunctionRef<void()> work);
  double Seconds() const;

 private:
  Progress Describe(const TrainProgress& progress, int64_t epoch, uint64_t step) const;

  const RunOptions* run_;
  ProgressiveValidation* validation_;
  int64_t epochs_;
  bool resumed_;
  Clock::time_point start_ = Clock::now();
  double next_update_ = 0;
  // A resumed run starts above 0.
  std::optional<double> first_fraction_;
};

}  // namespace hedgerow::jobs

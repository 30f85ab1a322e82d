#pragma once

#include <chrono>
#include <string>

#include "jobs/training/trainer.h"

namespace hedgerow::cli {

// Shows training on standard error: a bar on a terminal, and elsewhere a line now and then.
class ProgressDisplay {
 public:
  // `validation` must outlive this object.
  ProgressDisplay(int64_t epochs, bool resumed, ProgressiveValidation& validation);
  // Clears the bar.
  ~ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;

  // Cheap enough for every step.
  void Update(const TrainProgress& progress);
  // Clears the bar, so that `work` may print, and leaves its time out of Seconds.
  void Aside(FunctionRef<void()> work);
  // Since construction.
  double Seconds() const;

 private:
  std::string Describe(const TrainProgress& progress, double seconds) const;

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  ProgressiveValidation* validation_;
  int64_t epochs_;
  bool resumed_;
  bool terminal_;
  double next_update_ = 0;
  // A resumed run starts above 0.
  std::optional<double> first_fraction_;
};

}  // namespace hedgerow::cli

#pragma once

#include <optional>

#include "framework/profile/profile.h"

namespace hedgerow {

// The mean cost of a step with all that its batch needs, in seconds.
struct StepCost {
  // How many steps were averaged. First steps are left out, unless there are no others.
  int64_t steps = 0;
  // The time of all threads together, from reading to printing.
  double work = 0;
  // The critical path from one step to the next: its time outside parallel loops, and its time
  // with unlimited threads.
  double serial = 0;
  double span = 0;
  // Reading overlaps that path, but runs on one thread at a time.
  double reading = 0;

  // The most that any number of threads can gain over one.
  double MostSpeedUp() const;
};

// Returns nothing if no step of that kind has taken any time.
std::optional<StepCost> CostOfStep(const Profile& profile, PassKind pass);

}  // namespace hedgerow

#pragma once

#include <optional>

#include "framework/profile/profile.h"

namespace hedgerow {

// The mean cost of a step with all that its batch needs, in seconds.
struct StepCost {
  // How many it is the mean of. First steps are left out, unless there are no others.
  int64_t steps = 0;
  // On all threads, from reading to printing.
  double work = 0;
  // On the path from one step to the next: its time outside loops, and its time on endless threads.
  double serial = 0;
  double span = 0;
  // Beside that path, but on one thread at a time.
  double reading = 0;

  // Over one thread, on any number.
  double MostSpeedUp() const;
};

// Nothing if no such pass ran a step that took time.
std::optional<StepCost> CostOfStep(const Profile& profile, PassKind pass);

}  // namespace hedgerow

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "framework/pruning/schedule.h"
#include "framework/tensor/parameter.h"

namespace hedgerow {

// Follows a schedule on parameters that share a threshold. It is the whole of the `prune` operator,
// on any device: a kernel asks IsDue in each step, and only then needs its parameters on the host.
class Pruner {
 public:
  explicit Pruner(const Attributes& attrs) : schedule_(PruningSchedule::Read(attrs)) {}

  const PruningSchedule& schedule() const { return schedule_; }

  // The state that each parameter needs: its mask and, for a timed schedule, how that schedule
  // began.
  std::vector<StateSpec> State() const;

  // Whether this step may prune further. It reads no parameter, and is always true for the first
  // step that this object sees.
  bool IsDue(uint64_t step) const { return step >= next_due_; }

  // May change the value and any state of each parameter.
  void Prune(std::span<Parameter* const> parameters, uint64_t step);

  // How many steps, from `step` on, would finish the timed schedule that the parameter has begun,
  // or 0 if it has begun none.
  uint64_t StepsLeft(Parameter& parameter, uint64_t step) const;

 private:
  PruningSchedule schedule_;
  uint64_t next_due_ = 0;
};

}  // namespace hedgerow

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

  // What each parameter keeps: its mask and, if the schedule is timed, where that began.
  std::vector<StateSpec> State() const;

  // Whether the step may narrow the masks. It reads no parameter, and holds for the first step that
  // this object sees.
  bool IsDue(uint64_t step) const { return step >= next_due_; }

  // May change the value and any state of each parameter.
  void Prune(std::span<Parameter* const> parameters, uint64_t step);

  // How many steps, from `step` on, would finish a timed schedule that the parameter has begun. It
  // is 0 for any other.
  uint64_t StepsLeft(Parameter& parameter, uint64_t step) const;

 private:
  PruningSchedule schedule_;
  uint64_t next_due_ = 0;
};

}  // namespace hedgerow

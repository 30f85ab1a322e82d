#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "framework/registry/attribute.h"
#include "framework/tensor/parameter.h"

namespace hedgerow {

// When and how far to prune: at once, or along the cubic of Zhu and Gupta (2017). Steps count from
// 0 at the first one that runs under the schedule.
struct PruningSchedule {
  double final_ratio = 0;
  double initial_ratio = 0;
  uint64_t delay_steps = 0;
  uint64_t ramp_steps = 0;
  uint64_t interval_steps = 1;

  static void Describe(AttrMaker& maker);
  // Refuses settings that have no use, or that contradict each other.
  static PruningSchedule Read(const Attributes& attrs);

  // Whether it depends on the step.
  bool timed() const { return delay_steps > 0 || ramp_steps > 0; }

  // The ratio in force in a step. `found` is the share that was pruned before step 0.
  double RatioAt(uint64_t step, double found) const;
  // The first later step in which the ratio may be higher.
  std::optional<uint64_t> NextRise(uint64_t step) const;
};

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

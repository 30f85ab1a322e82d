#pragma once

#include <cstdint>
#include <optional>

#include "framework/registry/attribute.h"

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

}  // namespace hedgerow

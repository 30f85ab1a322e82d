#include "framework/pruning/schedule.h"

#include <algorithm>

#include "framework/base/error.h"

namespace hedgerow {
namespace {

constexpr uint64_t kDefaultInterval = 100;
// Keeps sums of steps far from overflow.
constexpr double kMostSteps = 1e15;

}  // namespace

void PruningSchedule::Describe(AttrMaker& maker) {
  maker.AddAttr<double>("sparsity_ratio", "The share R of the weights to prune.")
      .AtLeast(0)
      .AtMost(1);
  maker.AddAttr<int64_t>("delay_steps", "The steps to train before pruning begins.")
      .SetDefault(0)
      .AtLeast(0)
      .AtMost(kMostSteps);
  maker
      .AddAttr<int64_t>("ramp_steps",
                        "Prunes gradually: t steps after the delay, to R + (R0 - R) (1 - t / "
                        "ramp_steps)^3. 0 prunes at once.")
      .SetDefault(0)
      .AtLeast(0)
      .AtMost(kMostSteps);
  maker.AddAttr<int64_t>("interval_steps", "The steps between the ramp's prunings; else 100.")
      .Optional()
      .AtLeast(1)
      .AtMost(kMostSteps);
  maker
      .AddAttr<double>("initial_ratio",
                       "The ramp's R0 is this, or the share that is pruned already if it is more.")
      .Optional()
      .AtLeast(0)
      .AtMost(1);
}

PruningSchedule PruningSchedule::Read(const Attributes& attrs) {
  const PruningSchedule schedule{
      .final_ratio = attrs.Get<double>("sparsity_ratio"),
      .initial_ratio = attrs.GetOptional<double>("initial_ratio").value_or(0),
      .delay_steps = attrs.Get<uint64_t>("delay_steps"),
      .ramp_steps = attrs.Get<uint64_t>("ramp_steps"),
      .interval_steps = attrs.GetOptional<uint64_t>("interval_steps").value_or(kDefaultInterval)};
  for (const char* name : {"interval_steps", "initial_ratio"}) {
    Require(schedule.ramp_steps > 0 || attrs.Find(name) == nullptr, Quoted{name},
            " has no use without 'ramp_steps'");
  }
  Require(schedule.initial_ratio <= schedule.final_ratio, "'initial_ratio' is ",
          schedule.initial_ratio, ", which is above the 'sparsity_ratio' of ",
          schedule.final_ratio);
  return schedule;
}

double PruningSchedule::RatioAt(uint64_t step, double found) const {
  if (step < delay_steps) return 0;
  const uint64_t into_ramp = step - delay_steps;
  if (into_ramp >= ramp_steps) return final_ratio;
  const uint64_t last_pruning = into_ramp - into_ramp % interval_steps;
  const double start = std::clamp(found, initial_ratio, final_ratio);
  if (last_pruning == 0) return start;
  const double left = 1 - static_cast<double>(last_pruning) / static_cast<double>(ramp_steps);
  return final_ratio + (start - final_ratio) * left * left * left;
}

std::optional<uint64_t> PruningSchedule::NextRise(uint64_t step) const {
  if (step < delay_steps) return delay_steps;
  const uint64_t into_ramp = step - delay_steps;
  if (into_ramp >= ramp_steps) return std::nullopt;
  return delay_steps + std::min(ramp_steps, (into_ramp / interval_steps + 1) * interval_steps);
}

}  // namespace hedgerow

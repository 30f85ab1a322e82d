#include "framework/pruning/pruner.h"

#include <algorithm>
#include <cmath>

#include "framework/base/error.h"
#include "framework/pruning/mask.h"

namespace hedgerow {
namespace {

constexpr uint64_t kDefaultInterval = 100;
// Keeps sums of steps far from overflow.
constexpr double kMostSteps = 1e15;

// A timed schedule saves its target ratio, the share that was already pruned, and the step at which
// it began. A float holds only 24 bits, so that step takes two.
constexpr const char* kTarget = "pruning.target";
constexpr const char* kFound = "pruning.found";
constexpr const char* kStartHigh = "pruning.start_high";
constexpr const char* kStartLow = "pruning.start_low";
constexpr double kHighUnit = 1 << 24;

float& StateValue(Parameter& parameter, const char* name) {
  return *parameter.state(name).values.data();
}

double StartOf(Parameter& parameter) {
  return StateValue(parameter, kStartHigh) * kHighUnit + StateValue(parameter, kStartLow);
}

// A start in the future comes from a warm start, which counts steps from 0 again.
bool IsUnderWay(Parameter& parameter, float target, double step) {
  return StateValue(parameter, kTarget) == target && StartOf(parameter) >= 0 &&
         StartOf(parameter) <= step && StateValue(parameter, kFound) >= 0;
}

// Returns the step at which the schedule began, which is this one unless it is under way.
uint64_t BeginOrResume(std::span<Parameter* const> parameters, float target, double step) {
  const auto under_way = [&](Parameter* parameter) { return IsUnderWay(*parameter, target, step); };
  if (!std::ranges::all_of(parameters, under_way)) {
    const auto found = static_cast<float>(CountKept(parameters).PrunedShare());
    for (Parameter* parameter : parameters) {
      StateValue(*parameter, kTarget) = target;
      StateValue(*parameter, kFound) = found;
      StateValue(*parameter, kStartHigh) = static_cast<float>(std::floor(step / kHighUnit));
      StateValue(*parameter, kStartLow) = static_cast<float>(std::fmod(step, kHighUnit));
    }
  }
  return static_cast<uint64_t>(StartOf(*parameters[0]));
}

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

std::vector<StateSpec> Pruner::State() const {
  std::vector<StateSpec> state = {MaskSpec()};
  if (!schedule_.timed()) return state;
  for (const char* name : {kTarget, kFound, kStartHigh, kStartLow}) {
    state.push_back({.name = name, .extent = StateSpec::Extent::kSingle, .initial = -1});
  }
  return state;
}

void Pruner::Prune(std::span<Parameter* const> parameters, uint64_t step) {
  uint64_t start = step;
  double found = 0;
  if (schedule_.timed()) {
    start = BeginOrResume(parameters, static_cast<float>(schedule_.final_ratio),
                          static_cast<double>(step));
    found = StateValue(*parameters[0], kFound);
  }
  PruneTogether(parameters, schedule_.RatioAt(step - start, found));
  const std::optional<uint64_t> rise = schedule_.NextRise(step - start);
  next_due_ = rise ? start + *rise : UINT64_MAX;
}

uint64_t Pruner::StepsLeft(Parameter& parameter, uint64_t step) const {
  const auto is_target = [&](const Parameter::State& state) { return state.spec.name == kTarget; };
  if (!schedule_.timed() || std::ranges::none_of(parameter.states(), is_target) ||
      !IsUnderWay(parameter, static_cast<float>(schedule_.final_ratio),
                  static_cast<double>(step))) {
    return 0;
  }
  // The last pruning comes at the start of the step after the ramp.
  const uint64_t end =
      static_cast<uint64_t>(StartOf(parameter)) + schedule_.delay_steps + schedule_.ramp_steps + 1;
  return end - std::min(end, step);
}

}  // namespace hedgerow

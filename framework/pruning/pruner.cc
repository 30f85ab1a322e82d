#include "framework/pruning/pruner.h"

#include <algorithm>
#include <cmath>

#include "framework/pruning/mask.h"

namespace hedgerow {
namespace {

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

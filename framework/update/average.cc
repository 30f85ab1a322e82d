#include "framework/update/average.h"

#include <algorithm>

#include "kernels/cpu/binary.h"

namespace hedgerow {
namespace {

constexpr const char* kOther = "average.other";
constexpr const char* kSteps = "average.steps";
// 1 while the value is the average.
constexpr const char* kShown = "average.shown";

bool HasAverage(const Parameter& parameter) {
  return std::ranges::any_of(
      parameter.states(), [](const Parameter::State& state) { return state.spec.name == kOther; });
}

float* SliceOf(Parameter& parameter, const char* name) {
  return parameter.state(name).values.data();
}

void SetShown(Parameter& parameter, float shown) {
  if (!HasAverage(parameter) || *SliceOf(parameter, kShown) == shown ||
      *SliceOf(parameter, kSteps) == 0)
    return;
  float* value = parameter.value().data();
  std::swap_ranges(value, value + parameter.value().size(), SliceOf(parameter, kOther));
  *SliceOf(parameter, kShown) = shown;
}

}  // namespace

std::vector<StateSpec> AverageSlices() {
  return {{kOther}, {kSteps, StateSpec::Extent::kSingle}, {kShown, StateSpec::Extent::kSingle}};
}

void FollowAverage(Parameter& parameter, float share) {
  float& steps = *SliceOf(parameter, kSteps);
  cpu::MoveTowards(parameter.value().data(), 1 / (1 + share * steps), parameter.value().size(),
                   SliceOf(parameter, kOther));
  ++steps;
}

void RestartAverage(Parameter& parameter) {
  if (!HasAverage(parameter)) return;
  std::copy_n(parameter.value().data(), parameter.value().size(), SliceOf(parameter, kOther));
  *SliceOf(parameter, kSteps) = *SliceOf(parameter, kShown) = 0;
}

void ShowAverage(Parameter& parameter) { SetShown(parameter, 1); }
void HideAverage(Parameter& parameter) { SetShown(parameter, 0); }

}  // namespace hedgerow

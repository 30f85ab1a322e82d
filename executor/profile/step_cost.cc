#include "executor/profile/step_cost.h"

#include <algorithm>

namespace hedgerow {

double StepCost::MostSpeedUp() const { return work / std::max(span, reading); }

std::optional<StepCost> CostOfStep(const Profile& profile, PassKind pass) {
  const int64_t first_steps = profile.TotalsOf(pass, Stage::kFirstStep).calls;
  const int64_t later_steps = profile.TotalsOf(pass, Stage::kStep).calls;
  if (first_steps == 0) return std::nullopt;
  StepCost cost{.steps = later_steps > 0 ? later_steps : first_steps};
  const auto add = [&](Stage stage, int64_t steps) {
    const cpu::Recorder::Totals totals = profile.TotalsOf(pass, stage);
    const auto mean = [&](std::chrono::duration<double> total) {
      return total.count() / static_cast<double>(steps);
    };
    cost.work += mean(totals.work);
    if (!RunsAhead(pass, stage)) {
      cost.serial += mean(totals.serial);
      cost.span += mean(totals.span);
    } else if (stage == Stage::kRead) {
      cost.reading = mean(totals.span);
    }
  };
  add(later_steps > 0 ? Stage::kStep : Stage::kFirstStep, cost.steps);
  for (const Stage stage :
       {Stage::kRead, Stage::kParse, Stage::kReadAhead, Stage::kMetrics, Stage::kPrint}) {
    add(stage, first_steps + later_steps);
  }
  return cost.span > 0 ? std::optional(cost) : std::nullopt;
}

}  // namespace hedgerow

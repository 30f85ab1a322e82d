#pragma once

#include <optional>

#include "framework/update/optimizer.h"
#include "framework/update/rate_schedule.h"

namespace hedgerow {

// The settings that every optimizer has, whatever its rule.
struct UpdateSettings {
  RateSchedule rate;
  std::optional<float> clip_norm;
  std::optional<float> clip_value;
  std::optional<math::BoundsStep> bounds;

  static void Describe(Schema& schema);
  // Refuses settings that contradict each other, or the rule's `decay`.
  static UpdateSettings Read(const Attributes& attrs, WeightDecay decay);
};

}  // namespace hedgerow

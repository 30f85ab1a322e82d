#include "framework/update/update_settings.h"

namespace hedgerow {
namespace {

std::optional<math::BoundsStep> ReadBounds(const Attributes& attrs, WeightDecay decay) {
  const std::optional<float> low = attrs.GetOptional<float>("min_weight");
  const std::optional<float> high = attrs.GetOptional<float>("max_weight");
  if (!low && !high) return std::nullopt;
  const math::BoundsStep bounds{low.value_or(-INFINITY), high.value_or(INFINITY)};
  Require(bounds.low <= bounds.high, "'min_weight' is ", bounds.low,
          ", which is above the 'max_weight' of ", bounds.high);
  const char* const reason =
      ", but 'l1' and 'l2' take weights towards 0, which the bounds must include";
  Require(!decay.active() || bounds.low <= 0, "'min_weight' is ", bounds.low, reason);
  Require(!decay.active() || bounds.high >= 0, "'max_weight' is ", bounds.high, reason);
  return bounds;
}

}  // namespace

void UpdateSettings::Describe(Schema& schema) {
  RateSchedule::Describe(schema);
  schema.AddAttr<float>("clip_norm", "Scales the gradient down to at most this L2 norm.")
      .Optional()
      .GreaterThan(0);
  schema.AddAttr<float>("clip_value", "Then keeps each of its elements within this of 0.")
      .Optional()
      .GreaterThan(0);
  schema.AddAttr<float>("min_weight", "The least weight that a step leaves.").Optional();
  schema.AddAttr<float>("max_weight", "The greatest weight that a step leaves.").Optional();
}

UpdateSettings UpdateSettings::Read(const Attributes& attrs, WeightDecay decay) {
  const RateSchedule rate(attrs);
  Require(rate.peak() * decay.l2 < 1, "'learning_rate' is ", rate.peak(), " and 'l2' is ", decay.l2,
          ", but their product must be below 1: each step multiplies the weights by 1 minus it");
  return {.rate = rate,
          .clip_norm = attrs.GetOptional<float>("clip_norm"),
          .clip_value = attrs.GetOptional<float>("clip_value"),
          .bounds = ReadBounds(attrs, decay)};
}

}  // namespace hedgerow

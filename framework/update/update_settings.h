#pragma once

#include <cstdint>
#include <optional>

#include "framework/registry/attribute.h"
#include "framework/update/optimizer.h"

namespace hedgerow {

// The learning rate as a pure function of the step, so a resumed run needs nothing else.
class RateSchedule {
 public:
  static void Describe(AttrMaker& maker);
  // Refuses a setting that the chosen schedule does not use.
  explicit RateSchedule(const Attributes& attrs);

  // The rate of the step that follows `complete_steps`. It is never above peak().
  float At(uint64_t complete_steps) const;
  float peak() const { return static_cast<float>(peak_); }

 private:
  enum class Kind : uint8_t { kConstant, kStep, kPolynomial, kCosine };

  double AfterWarmup(uint64_t steps) const;

  Kind kind_ = Kind::kConstant;
  double peak_;
  double final_;
  double factor_;
  double power_;
  uint64_t warmup_steps_;
  uint64_t steps_;
};

// The settings that every optimizer has, whatever its rule.
struct UpdateSettings {
  RateSchedule rate;
  std::optional<float> clip_norm;
  std::optional<float> clip_value;
  std::optional<math::BoundsStep> bounds;

  static void Describe(AttrMaker& maker);
  // Refuses settings that contradict each other, or the rule's `decay`.
  static UpdateSettings Read(const Attributes& attrs, WeightDecay decay);
};

}  // namespace hedgerow

#include "framework/update/rate_schedule.h"

#include <cmath>
#include <numbers>

#include "framework/base/error.h"

namespace hedgerow {

void RateSchedule::Describe(Schema& schema) {
  schema.AddAttr<float>("learning_rate", "The rate r, or its peak under a schedule.")
      .SetDefault(0.01)
      .AtLeast(0);
  schema.AddAttr<int64_t>("warmup_steps", "r rises linearly over this many steps.")
      .SetDefault(int64_t{0})
      .AtLeast(0);
  schema.AddAttr<std::string>("schedule", "How r falls after that.")
      .SetDefault(std::string("constant"))
      .OneOf({"constant", "step", "polynomial", "cosine"});
  schema.AddAttr<int64_t>("schedule_steps", "The steps between two drops, or of the whole fall.")
      .Optional()
      .AtLeast(1);
  schema.AddAttr<double>("schedule_factor", "For step: each drop multiplies r by this, or by 0.1.")
      .Optional()
      .GreaterThan(0)
      .AtMost(1);
  schema.AddAttr<double>("schedule_power", "For polynomial: the exponent, or 1.")
      .Optional()
      .GreaterThan(0);
  schema.AddAttr<double>("final_learning_rate", "For polynomial and cosine: the last r, or 0.")
      .Optional()
      .AtLeast(0);
}

RateSchedule::RateSchedule(const Attributes& attrs)
    : peak_(attrs.Get<double>("learning_rate")),
      final_(attrs.GetOptional<double>("final_learning_rate").value_or(0)),
      factor_(attrs.GetOptional<double>("schedule_factor").value_or(0.1)),
      power_(attrs.GetOptional<double>("schedule_power").value_or(1)),
      warmup_steps_(attrs.Get<uint64_t>("warmup_steps")),
      steps_(attrs.GetOptional<uint64_t>("schedule_steps").value_or(0)) {
  const auto name = attrs.Get<std::string>("schedule");
  if (name == "step") kind_ = Kind::kStep;
  if (name == "polynomial") kind_ = Kind::kPolynomial;
  if (name == "cosine") kind_ = Kind::kCosine;
  const auto only_if = [&](const char* setting, bool used) {
    Require(used || attrs.Find(setting) == nullptr, "the schedule ", Quoted{name}, " does not use ",
            Quoted{setting});
  };
  only_if("schedule_steps", kind_ != Kind::kConstant);
  only_if("schedule_factor", kind_ == Kind::kStep);
  only_if("schedule_power", kind_ == Kind::kPolynomial);
  only_if("final_learning_rate", kind_ == Kind::kPolynomial || kind_ == Kind::kCosine);
  Require(kind_ == Kind::kConstant || steps_ > 0, "the schedule ", Quoted{name},
          " needs 'schedule_steps'");
  Require(final_ <= peak_, "'final_learning_rate' is ", final_,
          ", which is above the 'learning_rate' of ", peak_);
}

float RateSchedule::At(uint64_t complete_steps) const {
  if (complete_steps >= warmup_steps_) {
    return static_cast<float>(std::fmin(AfterWarmup(complete_steps - warmup_steps_), peak_));
  }
  const double share = static_cast<double>(complete_steps + 1) / static_cast<double>(warmup_steps_);
  return static_cast<float>(peak_ * share);
}

double RateSchedule::AfterWarmup(uint64_t steps) const {
  if (kind_ == Kind::kConstant) return peak_;
  const uint64_t periods = steps / steps_;
  if (kind_ == Kind::kStep) return peak_ * std::pow(factor_, static_cast<double>(periods));
  if (periods > 0) return final_;
  const double done = static_cast<double>(steps) / static_cast<double>(steps_);
  const double left = kind_ == Kind::kCosine ? (1 + std::cos(std::numbers::pi * done)) / 2
                                             : std::pow(1 - done, power_);
  return final_ + (peak_ - final_) * left;
}

}  // namespace hedgerow

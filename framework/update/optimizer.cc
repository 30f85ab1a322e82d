#include "framework/update/optimizer.h"

#include <cmath>
#include <numbers>

#include "framework/base/error.h"
#include "framework/update/updater.h"

namespace hedgerow {
namespace {

// An optimizer that clipped by itself would see the norm of only this rank's keys.
void ClipByNormOfAllRanks(ShareBuilder& builder) {
  const std::optional<double> limit = builder.attrs().GetOptional<double>("clip_norm");
  if (!limit) return builder.Keep();
  const std::string norm = builder.Apply("global_norm", {builder.Input(1)});
  const std::string clipped =
      builder.Apply("clip_by_norm", {builder.Input(1), norm}, {{"max_norm", *limit}});
  Attributes attrs;
  for (const auto& [name, value] : builder.attrs().list()) {
    if (name != "clip_norm") attrs.Set(name, value);
  }
  builder.AddOp(builder.op().type, {builder.Input(0), clipped}, {}, attrs);
}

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

ComponentRegistry<Optimizer>& Optimizers() {
  static ComponentRegistry<Optimizer> registry("optimizer");
  return registry;
}

namespace detail {

OptimizerOp::OptimizerOp(std::unique_ptr<Optimizer> optimizer, const Attributes& attrs)
    : updater_(std::make_unique<Updater>(std::move(optimizer), attrs)) {}

OptimizerOp::~OptimizerOp() = default;

void OptimizerOp::DescribePorts(OpMaker& maker) {
  maker.AddInput("Param", "A parameter or a table.")
      .Kinds({VarKind::kTensor, VarKind::kTable})
      .Changed();
  maker.AddInput("Grad", "Its gradient: dense, or sparse with a table's keys or row numbers.")
      .Kinds({VarKind::kTensor, VarKind::kSelectedRows});
  maker.Declare(OpTrait::kKeepsKeysApart);
  maker.OnRanks(&ClipByNormOfAllRanks);
}

void OptimizerOp::InferShape(ShapeContext& context) const {
  const VarMeta& variable = context.Input(0);
  if (context.Input(1).kind == VarKind::kSelectedRows) {
    Require(variable.shape.rank() == 2, "a sparse gradient needs a Param of two dimensions, not ",
            variable.shape);
    context.RequireShape(1, "Grad", {kUnknown, variable.shape[1]});
  } else {
    Require(variable.kind != VarKind::kTable,
            "Param is a table, so Grad must be a sparse gradient and not a dense tensor");
    context.RequireShape(1, "Grad", variable.shape);
  }
  updater_->Check(variable, context.Input(1));
}

std::vector<StateSpec> OptimizerOp::State(VarKind kind) const { return updater_->State(kind); }

void OptimizerOp::Bind(KernelContext& context) {
  Require(&context.ChangedVar(0) != &context.InputVar(1), "Param and Grad are the same variable");
  updater_->Bind(context.ChangedVar(0));
}

void OptimizerOp::Run(KernelContext& context) {
  updater_->Step(context.ChangedVar(0), context.InputVar(1), context.run().step);
}

}  // namespace detail

void RateSchedule::Describe(AttrMaker& maker) {
  maker.AddAttr<float>("learning_rate", "The rate r, or its peak under a schedule.")
      .SetDefault(0.01)
      .AtLeast(0);
  maker.AddAttr<int64_t>("warmup_steps", "r rises linearly over this many steps.")
      .SetDefault(int64_t{0})
      .AtLeast(0);
  maker.AddAttr<std::string>("schedule", "How r falls after that.")
      .SetDefault(std::string("constant"))
      .OneOf({"constant", "step", "polynomial", "cosine"});
  maker.AddAttr<int64_t>("schedule_steps", "The steps between two drops, or of the whole fall.")
      .Optional()
      .AtLeast(1);
  maker.AddAttr<double>("schedule_factor", "For step: each drop multiplies r by this, or by 0.1.")
      .Optional()
      .GreaterThan(0)
      .AtMost(1);
  maker.AddAttr<double>("schedule_power", "For polynomial: the exponent, or 1.")
      .Optional()
      .GreaterThan(0);
  maker.AddAttr<double>("final_learning_rate", "For polynomial and cosine: the last r, or 0.")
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

void UpdateSettings::Describe(AttrMaker& maker) {
  RateSchedule::Describe(maker);
  maker.AddAttr<float>("clip_norm", "Scales the gradient down to at most this L2 norm.")
      .Optional()
      .GreaterThan(0);
  maker.AddAttr<float>("clip_value", "Then keeps each of its elements within this of 0.")
      .Optional()
      .GreaterThan(0);
  maker.AddAttr<float>("min_weight", "The least weight that a step leaves.").Optional();
  maker.AddAttr<float>("max_weight", "The greatest weight that a step leaves.").Optional();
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

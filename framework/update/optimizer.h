#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "framework/op/op_registry.h"
#include "framework/registry/attribute.h"
#include "framework/registry/registry.h"
#include "kernels/math/optimizer_steps.h"

#define HEDGEROW_REGISTER_OPTIMIZER(type, ...) \
  HEDGEROW_AT_LOAD(type, ::hedgerow::detail::RegisterOptimizer<__VA_ARGS__>(type))

namespace hedgerow {

class Updater;

// In every step, each weight is multiplied by 1 - r l2 and then moved towards 0 by r l1.
struct WeightDecay {
  float l1 = 0;
  float l2 = 0;

  bool active() const { return l1 != 0 || l2 != 0; }
};

// An update rule over rows. Registering one also registers the operator of the same name, which
// applies it to dense parameters and to tables, and adds the settings that all optimizers have:
// the rate and its schedule, gradient clipping, and bounds.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // At most math::kMaxOptimizerSlices, each per element or per row. Start their names with the
  // optimizer's, as a saved model may be resumed under another.
  virtual std::vector<StateSpec> State() const { return {}; }

  // Refuses a variable, or a kind of gradient, that these settings cannot train with.
  virtual void Check(const VarMeta& /*variable*/, const VarMeta& /*gradient*/) const {}

  // The decay that Update applies. The rows that a sparse gradient leaves out then get it too.
  virtual WeightDecay Decay() const { return {}; }

  // Whether a dense parameter's rows that a sparse gradient leaves out must be stepped with a
  // gradient of zeros, as under momentum.
  virtual bool StepsEveryRow() const { return false; }

  // Whether a dense parameter's row may be stepped in pieces, on several threads. Each piece gets a
  // copy of the state per row, and the row keeps the mean of the copies, weighted by their widths.
  virtual bool SplitsRows() const { return false; }

  // Steps each row. Called from several threads at once, on different rows.
  virtual void Update(std::span<const math::UpdateRow> rows, int64_t width, float rate) const = 0;
};

ComponentRegistry<Optimizer>& Optimizers();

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

namespace detail {

// The operator that applies an Optimizer: TYPE(Param, Grad).
class OptimizerOp {
 public:
  OptimizerOp(std::unique_ptr<Optimizer> optimizer, const Attributes& attrs);
  ~OptimizerOp();
  OptimizerOp(const OptimizerOp&) = delete;
  OptimizerOp& operator=(const OptimizerOp&) = delete;

  static void DescribePorts(OpMaker& maker);
  void InferShape(ShapeContext& context) const;
  std::vector<StateSpec> State(VarKind kind) const;
  void Bind(KernelContext& context);
  void Run(KernelContext& context);

 private:
  std::unique_ptr<Updater> updater_;
};

template <typename Rule>
struct WithCommonSettings : Rule {
  explicit WithCommonSettings(const Attributes& attrs) : Rule(ConstructFrom<Rule>(attrs)) {
    UpdateSettings::Read(attrs, Rule::Decay());
  }
  static void Describe(AttrMaker& maker) {
    Rule::Describe(maker);
    UpdateSettings::Describe(maker);
  }
};

template <typename Rule>
struct OptimizerOpOf : OptimizerOp {
  explicit OptimizerOpOf(const Attributes& attrs)
      : OptimizerOp(std::make_unique<Rule>(attrs), attrs) {}
  static void Describe(OpMaker& maker) {
    DescribePorts(maker);
    Rule::Describe(maker);
  }
  void RunOnCpu(KernelContext& context) { Run(context); }
};

template <typename Rule>
void RegisterOptimizer(const char* type) {
  using Op = OptimizerOpOf<WithCommonSettings<Rule>>;
  RegisterOperator<Op>(type);
  RegisterKernel<&Op::RunOnCpu>(type, Device::kCpu, DataType::kFp32);
  Optimizers().Add<WithCommonSettings<Rule>>(type);
}

}  // namespace detail

}  // namespace hedgerow

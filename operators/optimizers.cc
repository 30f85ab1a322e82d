#include "framework/operator.h"
#include "kernels/cpu/optimizer_update.h"
#include "operators/optimizer_settings.h"

namespace hedgerow {
namespace {

constexpr auto kPerRow = StateSpec::Extent::kPerRow;

// An optimizer whose maths is one of the steps that the CPU and the GPU share.
template <typename Step>
class StepOptimizer : public Optimizer {
 public:
  void Update(cpu::UpdateRows rows, int64_t width, float rate) const override {
    cpu::Update(step_, rows, width, rate);
  }

  // Rows can be split because a step reads the row's old state, and the new state is linear in
  // means over the row.
  bool SplitsRows() const override { return true; }

 protected:
  explicit StepOptimizer(const Attributes& attrs) : step_(ReadStep<Step>(attrs)) {}
  const Step& step() const { return step_; }

 private:
  Step step_;
};

WeightDecay ReadDecay(const Attributes& attrs) {
  return {.l1 = attrs.Get<float>("l1"), .l2 = attrs.Get<float>("l2")};
}

void DescribeDecay(AttrMaker& maker) {
  maker.AddAttr<float>("l1", "Every step moves each weight towards 0 by r l1.")
      .SetDefault(0)
      .AtLeast(0);
  maker.AddAttr<float>("l2", "Every step takes r l2 w from each weight.").SetDefault(0).AtLeast(0);
}

// An optimizer that applies decay outside its step, so that its state sees only the gradient of the
// loss.
template <typename Step>
class DecoupledOptimizer : public StepOptimizer<Step> {
 public:
  WeightDecay Decay() const override { return decay_; }

  void Update(cpu::UpdateRows rows, int64_t width, float rate) const override {
    if (decay_.l2 != 0) cpu::Update(math::L2DecayStep{decay_.l2}, rows, width, rate);
    StepOptimizer<Step>::Update(rows, width, rate);
    if (decay_.l1 != 0) cpu::Update(math::L1DecayStep{decay_.l1}, rows, width, rate);
  }

 protected:
  explicit DecoupledOptimizer(const Attributes& attrs)
      : StepOptimizer<Step>(attrs), decay_(ReadDecay(attrs)) {}

 private:
  WeightDecay decay_;
};

// The lower bound keeps it above 0 as an FP32 number, so that a zero gradient never gives 0 / 0.
void DescribeEpsilon(AttrMaker& maker, double default_value) {
  maker.AddAttr<float>("epsilon", "Added to the denominator.")
      .SetDefault(default_value)
      .AtLeast(1e-30);
}

class Sgd : public StepOptimizer<math::SgdStep> {
 public:
  explicit Sgd(const Attributes& attrs) : StepOptimizer(attrs) {}

  static void Describe(AttrMaker& maker) {
    maker.AddComment(
        "Gradient descent: v = momentum v - r (g + l2 w); w += v; then w moves towards 0 by r l1, "
        "and stops there.");
    maker.AddAttr<float>("momentum", "Not for tables.").SetDefault(0).AtLeast(0).LessThan(1);
    DescribeDecay(maker);
  }

  WeightDecay Decay() const override { return {step().l1, step().l2}; }
  bool StepsEveryRow() const override { return step().momentum != 0; }

  std::vector<StateSpec> State() const override {
    if (step().momentum == 0) return {};
    return {{"sgd.velocity"}};
  }

  void Check(const VarMeta& variable, const VarMeta& /*gradient*/) const override {
    Require(variable.kind != VarKind::kTable || step().momentum == 0, "'momentum' is ",
            step().momentum,
            ", but a table cannot have momentum: it would move every row in every "
            "step; give the table `momentum: 0`, or an optimizer of its own");
  }
};

class Adagrad : public DecoupledOptimizer<math::AdagradStep> {
 public:
  explicit Adagrad(const Attributes& attrs)
      : DecoupledOptimizer(attrs), initial_accumulator_(attrs.Get<float>("initial_accumulator")) {}

  static void Describe(AttrMaker& maker) {
    maker.AddComment("Adagrad: h += g^2; w -= r g / (sqrt(h) + epsilon), for each element.");
    maker.AddAttr<float>("initial_accumulator", "The first value of h.").SetDefault(0).AtLeast(0);
    DescribeEpsilon(maker, 1e-10);
    DescribeDecay(maker);
  }

  std::vector<StateSpec> State() const override {
    return {{.name = "adagrad.accumulator", .initial = initial_accumulator_}};
  }

 private:
  float initial_accumulator_;
};

class RowAdagrad : public DecoupledOptimizer<math::RowAdagradStep> {
 public:
  explicit RowAdagrad(const Attributes& attrs) : DecoupledOptimizer(attrs) {}

  static void Describe(AttrMaker& maker) {
    maker.AddComment(
        "Adagrad with one accumulator for each row: w -= r sqrt(h0 / (h0 + h)) g; then h += "
        "mean(g^2).");
    maker.AddAttr<float>("initial_accumulator", "h0.").SetDefault(3).AtLeast(1e-30);
    DescribeDecay(maker);
  }

  std::vector<StateSpec> State() const override { return {{"row_adagrad.accumulator", kPerRow}}; }
};

void DescribeAdam(AttrMaker& maker) {
  maker.AddAttr<double>("beta1", "The decay of the mean gradient.")
      .SetDefault(0.9)
      .AtLeast(0)
      .LessThan(1);
  maker.AddAttr<double>("beta2", "The decay of the mean squared gradient.")
      .SetDefault(0.999)
      .AtLeast(0)
      .LessThan(1);
  DescribeEpsilon(maker, 1e-8);
  DescribeDecay(maker);
}

class Adam : public DecoupledOptimizer<math::AdamStep> {
 public:
  explicit Adam(const Attributes& attrs) : DecoupledOptimizer(attrs) {}

  static void Describe(AttrMaker& maker) {
    maker.AddComment(
        "Adam with bias correction. Each row counts its own steps, so a key that comes late starts "
        "as a dense weight does at step 1.");
    DescribeAdam(maker);
  }

  std::vector<StateSpec> State() const override {
    return {{"adam.m"}, {"adam.v"}, {"adam.steps", kPerRow}};
  }
};

class SharedAdam : public DecoupledOptimizer<math::SharedAdamStep> {
 public:
  explicit SharedAdam(const Attributes& attrs) : DecoupledOptimizer(attrs) {}

  static void Describe(AttrMaker& maker) {
    maker.AddComment(
        "Adam with one m and one v for each row. Each element forms its own from them and steps as "
        "in Adam, and the row keeps their means.");
    DescribeAdam(maker);
  }

  std::vector<StateSpec> State() const override {
    return {{"shared_adam.m", kPerRow}, {"shared_adam.v", kPerRow}, {"shared_adam.steps", kPerRow}};
  }
};

class Ftrl : public StepOptimizer<math::FtrlStep> {
 public:
  explicit Ftrl(const Attributes& attrs) : StepOptimizer(attrs) {}

  static void Describe(AttrMaker& maker) {
    maker.AddComment(
        "FTRL-Proximal (McMahan et al. 2013), with r as its alpha. A weight carries on from its "
        "initial value, and changes only in steps that give its row a gradient.");
    maker.AddAttr<float>("beta", "Added to the root of the summed squared gradients.")
        .SetDefault(1)
        .AtLeast(0);
    maker
        .AddAttr<float>("l1",
                        "The paper's lambda 1: a weight is 0 while its z is within this of 0.")
        .SetDefault(0)
        .AtLeast(0);
    maker.AddAttr<float>("l2", "The paper's lambda 2.").SetDefault(0).AtLeast(0);
  }

  std::vector<StateSpec> State() const override { return {{"ftrl.z"}, {"ftrl.n"}}; }
};

HEDGEROW_REGISTER_OPTIMIZER("sgd", Sgd);
HEDGEROW_REGISTER_OPTIMIZER("adagrad", Adagrad);
HEDGEROW_REGISTER_OPTIMIZER("row_adagrad", RowAdagrad);
HEDGEROW_REGISTER_OPTIMIZER("adam", Adam);
HEDGEROW_REGISTER_OPTIMIZER("shared_adam", SharedAdam);
HEDGEROW_REGISTER_OPTIMIZER("ftrl", Ftrl);

}  // namespace
}  // namespace hedgerow

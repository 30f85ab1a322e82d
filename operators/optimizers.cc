#include "framework/operator.h"
#include "kernels/cpu/optimizer_update.h"

namespace hedgerow {
namespace {

// An optimizer whose maths is one of the steps that the CPU and the GPU share.
template <typename Step>
class StepOptimizer : public Optimizer {
 public:
  void Update(cpu::UpdateRows rows, int64_t width, float rate) const override {
    cpu::Update(step_, rows, width, rate);
  }

 protected:
  explicit StepOptimizer(const Step& step) : step_(step) {}
  const Step& step() const { return step_; }

 private:
  Step step_;
};

// The lower bound keeps it above 0 as an FP32 number, so that a zero gradient never gives 0 / 0.
void DescribeEpsilon(Schema& schema, double default_value) {
  schema.AddAttr<float>("epsilon", "Added to the denominator.")
      .SetDefault(default_value)
      .AtLeast(1e-30);
}

class Sgd : public StepOptimizer<math::SgdStep> {
 public:
  explicit Sgd(const Attributes& attrs)
      : StepOptimizer({.momentum = attrs.Get<float>("momentum"),
                       .l1 = attrs.Get<float>("l1"),
                       .l2 = attrs.Get<float>("l2")}) {}

  static void Describe(Schema& schema) {
    schema.AddComment(
        "Gradient descent: v = momentum v - r (g + l2 w); w += v; then w moves towards 0 by r l1, "
        "and stops there.");
    schema.AddAttr<float>("momentum", "Not for tables.").SetDefault(0).AtLeast(0).LessThan(1);
    schema.AddAttr<float>("l1", "L1 decay. Needs a dense gradient.").SetDefault(0).AtLeast(0);
    schema.AddAttr<float>("l2", "L2 decay. Needs a dense gradient.").SetDefault(0).AtLeast(0);
  }

  std::vector<StateSpec> State() const override {
    if (step().momentum == 0) return {};
    return {{"sgd.velocity"}};
  }

  void Check(const VarMeta& variable, const VarMeta& gradient) const override {
    Require(variable.kind != VarKind::kTable || step().momentum == 0, "'momentum' is ",
            step().momentum,
            ", but a table cannot have momentum: it would move every row in every "
            "step; give the table an optimizer of its own");
    Require(gradient.kind == VarKind::kTensor || (step().l1 == 0 && step().l2 == 0), "'l1' is ",
            step().l1, " and 'l2' is ", step().l2,
            ", but decay is not supported on a table or with a sparse gradient");
  }
};

class Adagrad : public StepOptimizer<math::AdagradStep> {
 public:
  explicit Adagrad(const Attributes& attrs)
      : StepOptimizer({.epsilon = attrs.Get<float>("epsilon")}),
        initial_accumulator_(attrs.Get<float>("initial_accumulator")) {}

  static void Describe(Schema& schema) {
    schema.AddComment("Adagrad: h += g^2; w -= r g / (sqrt(h) + epsilon), for each element.");
    schema.AddAttr<float>("initial_accumulator", "The first value of h.").SetDefault(0).AtLeast(0);
    DescribeEpsilon(schema, 1e-10);
  }

  std::vector<StateSpec> State() const override {
    return {{.name = "adagrad.accumulator", .initial = initial_accumulator_}};
  }

 private:
  float initial_accumulator_;
};

class Adam : public StepOptimizer<math::AdamStep> {
 public:
  explicit Adam(const Attributes& attrs)
      : StepOptimizer({.beta1 = attrs.Get<double>("beta1"),
                       .beta2 = attrs.Get<double>("beta2"),
                       .epsilon = attrs.Get<float>("epsilon")}) {}

  static void Describe(Schema& schema) {
    schema.AddComment(
        "Adam with bias correction. Each row counts its own steps, so a key that comes late starts "
        "as a dense weight does at step 1.");
    schema.AddAttr<double>("beta1", "The decay of the mean gradient.")
        .SetDefault(0.9)
        .AtLeast(0)
        .LessThan(1);
    schema.AddAttr<double>("beta2", "The decay of the mean squared gradient.")
        .SetDefault(0.999)
        .AtLeast(0)
        .LessThan(1);
    DescribeEpsilon(schema, 1e-8);
  }

  std::vector<StateSpec> State() const override {
    return {{"adam.m"}, {"adam.v"}, {"adam.steps", StateSpec::Extent::kPerRow}};
  }
};

HEDGEROW_REGISTER_OPTIMIZER("sgd", Sgd);
HEDGEROW_REGISTER_OPTIMIZER("adagrad", Adagrad);
HEDGEROW_REGISTER_OPTIMIZER("adam", Adam);

}  // namespace
}  // namespace hedgerow

#pragma once

#include <span>
#include <vector>

#include "framework/component.h"
#include "framework/op_registry.h"
#include "kernels/math/optimizer_steps.h"

namespace hedgerow {

// An update rule over rows. Registering one also registers the operator of the same name, which
// applies it to dense parameters and to tables, and adds the `learning_rate` setting.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // At most math::kMaxOptimizerSlices, each per element or per row. Start their names with the
  // optimizer's, as a saved model may be resumed under another.
  virtual std::vector<StateSpec> State() const { return {}; }

  // Refuses a variable, or a kind of gradient, that these settings cannot train with.
  virtual void Check(const VarMeta& /*variable*/, const VarMeta& /*gradient*/) const {}

  // Steps each row. Called from several threads at once, on different rows.
  virtual void Update(std::span<const math::UpdateRow> rows, int64_t width, float rate) const = 0;
};

ComponentRegistry<Optimizer>& Optimizers();

namespace detail {

// The operator that applies an Optimizer: TYPE(Param, Grad).
class OptimizerOp {
 public:
  OptimizerOp(std::unique_ptr<Optimizer> optimizer, const Attributes& attrs);

  static void DescribeSettings(Schema& schema);
  static void DescribePorts(OpMaker& maker);
  void InferShape(ShapeContext& context) const;
  std::vector<StateSpec> State() const { return optimizer_->State(); }
  void Bind(KernelContext& context);
  void Run(KernelContext& context);

 private:
  void UpdateTable(Table& table, const SelectedRows& gradient);
  void UpdateParameter(Parameter& parameter, const Variable& gradient) const;

  std::unique_ptr<Optimizer> optimizer_;
  float rate_;
  std::vector<int64_t> table_offsets_;
  std::vector<Parameter::State*> parameter_states_;
  RowLocations probed_;
};

template <typename Rule>
struct WithCommonSettings : Rule {
  explicit WithCommonSettings(const Attributes& attrs) : Rule(ConstructFrom<Rule>(attrs)) {}
  static void Describe(Schema& schema) {
    OptimizerOp::DescribeSettings(schema);
    Rule::Describe(schema);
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

#define HEDGEROW_REGISTER_OPTIMIZER(type, ...) \
  HEDGEROW_AT_LOAD(type, ::hedgerow::detail::RegisterOptimizer<__VA_ARGS__>(type))

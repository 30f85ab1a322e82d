#include "executor/bound_op.h"

#include "framework/error.h"

namespace hedgerow {

KernelFactory ChooseKernel(const Plan& plan, const OpDesc& op) {
  DataType dtype = DataType::kFp32;
  if (!op.inputs.empty() && !op.inputs[0].empty()) {
    dtype = plan.graph.Var(op.inputs[0]).meta.dtype;
  } else if (!op.outputs.empty() && !op.outputs[0].empty()) {
    dtype = plan.graph.Var(op.outputs[0]).meta.dtype;
  }
  const KernelFactory factory = FindKernel(op.type, plan.place.device, dtype);
  Require(factory != nullptr, op.Context(), ": it has no kernel on ", plan.place, " for ", dtype);
  return factory;
}

BoundOp::BoundOp(const Plan& plan, const OpDesc& op, Scope& scope, const RunState& run)
    : op_(&op),
      run_(&run),
      read_only_(plan.scoring),
      is_view_(!op.outputs.empty() && plan.memory.views.contains(op.outputs[0])) {
  for (const std::string& name : op.inputs) {
    inputs_.push_back(name.empty() ? nullptr : &scope.Get(name));
    input_metas_.push_back(name.empty() ? nullptr : &inputs_.back()->meta());
  }
  for (const std::string& name : op.outputs) {
    outputs_.push_back(name.empty() ? nullptr
                                    : &scope.Add(name, Variable(plan.graph.Var(name).meta)));
    output_metas_.push_back(name.empty() ? nullptr : &outputs_.back()->meta());
  }
  const KernelFactory factory = ChooseKernel(plan, op);
  WithContext(op.Context(), [&] {
    operator_ = Operators().Get(op.type).create(op.attrs);
    kernel_ = factory(op.attrs);
    KernelContext context = Context();
    kernel_->Bind(context);
  });
}

void BoundOp::Run() {
  try {
    PrepareOutputs();
    KernelContext context = Context();
    kernel_->Run(context);
  } catch (...) {
    RethrowWithContext(op_->Context());
  }
}

void BoundOp::PrepareOutputs() {
  ShapeContext shapes(input_metas_, output_metas_);
  try {
    operator_->InferShape(shapes);
  } catch (const InputError& error) {
    Refuse(error.what(), DescribeInputs(*op_, input_metas_));
  }
  // The source may be a feed, whose memory changes from batch to batch.
  if (is_view_) outputs_[0]->tensor().ShareMemoryWith(inputs_[0]->tensor());
  for (Variable* output : outputs_) {
    if (output == nullptr || output->kind() != VarKind::kTensor) continue;
    if (output->tensor().size() != kUnknown) output->tensor().Allocate();
  }
}

}  // namespace hedgerow

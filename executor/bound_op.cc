#include "executor/bound_op.h"

#include "executor/passes/placement.h"
#include "framework/base/memory.h"
#include "framework/gpu/gpu_rows.h"
#include "framework/profile/profile.h"

namespace hedgerow {
namespace {

std::optional<int> ProfileRowOf(const Plan& plan, const OpDesc& op) {
  Profile* profile = Profile::Active();
  if (profile == nullptr) return std::nullopt;
  const bool is_ahead = std::less()(&op, plan.graph.ops().data() + plan.read_ahead_ops);
  return profile->AddOperator(op, is_ahead ? Stage::kReadAhead : Stage::kStep);
}

Exchange* ExchangeOf(const Plan& plan, const OpDesc& op, int rank) {
  if (!plan.cluster->alone() && op.place != Device::kGpu) return plan.cluster;
  return plan.gpus ? plan.gpus->exchange(rank) : nullptr;
}

}  // namespace

Variable NewVariable(const Plan& plan, const std::string& name, int rank) {
  const VarMeta& meta = plan.graph.Var(name).meta;
  if (HomeOf(plan.graph, name) == Device::kCpu) return Variable(meta);
  gpu::Gpu& gpu = plan.gpus->gpu(rank);
  if (meta.kind == VarKind::kTensor) return Variable(LoDTensor(meta, &gpu));
  return {meta, std::make_unique<GpuRows>(meta.shape[1], gpu)};
}

KernelFactory ChooseKernel(const Plan& plan, const OpDesc& op) {
  const Device device = op.place.value_or(Device::kCpu);
  const KernelFactory factory = KernelFor(plan.graph, op, device);
  Require(factory != nullptr, op.Context(), ": it has no kernel on ", NameOf(device), " for ",
          KernelType(plan.graph, op));
  return factory;
}

BoundOp::BoundOp(const Plan& plan, const OpDesc& op, Scope& scope, const RunState& run, int rank)
    : op_(&op),
      run_(&run),
      exchange_(ExchangeOf(plan, op, rank)),
      read_only_(plan.scoring),
      is_view_(!op.outputs.empty() && plan.memory.views.contains(op.outputs[0])),
      profile_row_(ProfileRowOf(plan, op)) {
  for (const std::string& name : op.inputs) {
    inputs_.push_back(name.empty() ? nullptr : &scope.Get(name));
    input_metas_.push_back(name.empty() ? nullptr : &inputs_.back()->meta());
  }
  for (const std::string& name : op.outputs) {
    outputs_.push_back(name.empty() ? nullptr : &scope.Add(name, NewVariable(plan, name, rank)));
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
  const Timed timed(profile_row_);
  try {
    PrepareOutputs();
    KernelContext context = Context();
    kernel_->Run(context);
  } catch (const TooLarge& error) {
    Refuse(op_->Context(), ": ", error.what(), DescribeInputs(*op_, input_metas_),
           "; lower --batch_size, or make the model narrower");
  } catch (...) {
    RethrowWithContext(op_->Context());
  }
}

void BoundOp::Check() {
  try {
    KernelContext context = Context();
    kernel_->Check(context);
  } catch (...) {
    RethrowWithContext(op_->Context());
  }
}

void BoundOp::PrepareOutputs() {
  ShapeContext shapes(input_metas_, output_metas_);
  try {
    operator_->InferShape(shapes);
  } catch (const TooLarge&) {
    throw;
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

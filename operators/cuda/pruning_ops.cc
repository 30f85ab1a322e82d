#include <deque>

#include "framework/operator.h"
#include "framework/pruning/mask.h"
#include "framework/pruning/pruner.h"
#include "kernels/cuda/elementwise.h"

namespace hedgerow {
namespace {

// For parameters with the same state, in any two places.
void CopyWithState(const Parameter& from, Parameter& to) {
  to.value().CopyElementsFrom(from.value());
  for (const Parameter::State& state : from.states()) {
    to.state(state.spec.name).values.CopyElementsFrom(state.values);
  }
}

// The few steps that narrow a mask wait for the GPU, and let the host choose the weights.
class GpuPrune {
 public:
  explicit GpuPrune(const Attributes& attrs) : pruner_(attrs) {}

  void Run(KernelContext& context) {
    if (!pruner_.IsDue(context.run().step)) return;
    std::deque<Parameter> copies;
    std::vector<Parameter*> on_host;
    for (size_t i = 0; i < context.InputCount(); ++i) {
      const Parameter& on_gpu = context.InputVar(i).parameter();
      Parameter& copy = copies.emplace_back(on_gpu.shape());
      for (const Parameter::State& state : on_gpu.states()) copy.AddState(state.spec);
      CopyWithState(on_gpu, copy);
      on_host.push_back(&copy);
    }
    pruner_.Prune(on_host, context.run().step);
    for (size_t i = 0; i < copies.size(); ++i) {
      CopyWithState(copies[i], context.ChangedVar(i).parameter());
    }
  }

 private:
  Pruner pruner_;
};

class GpuMasking {
 public:
  // Placement keeps a parameter that is trained by rows on the CPU, so only an operator written by
  // hand can be refused.
  void Bind(KernelContext& context) {
    Require(!context.HasInput(1) || context.InputVar(1).kind() == VarKind::kTensor,
            "only the CPU can mask by a sparse gradient; give ", Quoted{context.InputName(0)},
            " `place: \"cpu\"`");
    mask_ = &context.InputVar(0).parameter().state(kPruningMask).values;
  }

  void MaskGradient(KernelContext& context) const {
    gpu::ApplyMask(context.InputData(1), mask_->data(), mask_->size(), context.OutputData(0));
  }

  void MaskParameter(KernelContext& context) const {
    float* weights = context.ChangedVar(0).parameter().value().data();
    gpu::ApplyMask(weights, mask_->data(), mask_->size(), weights);
  }

 private:
  const LoDTensor* mask_ = nullptr;
};

HEDGEROW_REGISTER_KERNEL("prune", kGpu, float, &GpuPrune::Run);
HEDGEROW_REGISTER_KERNEL("mask_gradient", kGpu, float, &GpuMasking::MaskGradient);
HEDGEROW_REGISTER_KERNEL("mask_parameter", kGpu, float, &GpuMasking::MaskParameter);

}  // namespace
}  // namespace hedgerow

#include "kernels/cuda/losses.h"
#include "kernels/cuda/primitives.h"
#include "operators/bad_values.h"
#include "operators/cuda/gpu_loss.h"

namespace hedgerow {
namespace {

using GpuLogLoss = GpuPairedLoss<&gpu::LogLoss, &gpu::LogLossGrad, LossKind::kBinary>;
using GpuSquaredLoss = GpuPairedLoss<&gpu::SquaredLoss, &gpu::SquaredLossGrad, LossKind::kValue>;

class GpuCrossEntropy : public GpuLoss {
 public:
  explicit GpuCrossEntropy(const Attributes& attrs)
      : GpuLoss(attrs, LossKind::kClasses), smoothing_(attrs.Get<float>("label_smoothing")) {}

  void Forward(KernelContext& context) {
    const gpu::Classes batch = BatchOf(context);
    Combine(context, [&](float* losses) {
      float* logs = logs_.Reserve(context.Input(0).size());
      gpu::LogSoftmax(context.InputData(0), batch.examples, batch.classes, logs);
      gpu::CrossEntropy(batch, logs, losses);
    });
  }

  void Backward(KernelContext& context) {
    const gpu::Classes batch = BatchOf(context);
    Differentiate(context, [&](gpu::LossGradients loss_grad) {
      gpu::Softmax(context.InputData(0), batch.examples, batch.classes, context.OutputData(0));
      gpu::CrossEntropyGrad(batch, loss_grad, context.OutputData(0));
    });
  }

 private:
  gpu::Classes BatchOf(const KernelContext& context) {
    const LoDTensor& label = context.Input(1);
    const bool integers = label.dtype() == DataType::kInt64;
    return {integers ? nullptr : label.data(),
            integers ? label.data<int64_t>() : nullptr,
            label.size(),
            context.Input(0).shape()[1],
            smoothing_,
            FaultCells()};
  }

  float smoothing_;
  gpu::Array<float> logs_;
};

class GpuCheckFinite {
 public:
  void Run(KernelContext& context) {
    gpu::RaiseIfNotFinite(context.InputData(0), context.Input(0).size(), context.run().step,
                          fault_.cell());
  }

  void Check(KernelContext& context) const {
    if (const std::optional<uint64_t> raised = fault_.raised()) {
      ThrowDiverged(context.InputName(0), *raised % 2 == 1, *raised / 2);
    }
  }

 private:
  gpu::Fault fault_;
};

HEDGEROW_REGISTER_KERNEL("log_loss", kGpu, float, &GpuLogLoss::Forward);
HEDGEROW_REGISTER_KERNEL("log_loss_grad", kGpu, float, &GpuLogLoss::Backward);
HEDGEROW_REGISTER_KERNEL("squared_loss", kGpu, float, &GpuSquaredLoss::Forward);
HEDGEROW_REGISTER_KERNEL("squared_loss_grad", kGpu, float, &GpuSquaredLoss::Backward);
HEDGEROW_REGISTER_KERNEL("softmax_cross_entropy", kGpu, float, &GpuCrossEntropy::Forward);
HEDGEROW_REGISTER_KERNEL("softmax_cross_entropy_grad", kGpu, float, &GpuCrossEntropy::Backward);
HEDGEROW_REGISTER_KERNEL("check_finite", kGpu, float, &GpuCheckFinite::Run);

}  // namespace
}  // namespace hedgerow

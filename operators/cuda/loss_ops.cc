#include <bit>

#include "framework/exchange.h"
#include "framework/operator.h"
#include "kernels/cuda/dnn.h"
#include "kernels/cuda/finite.h"
#include "kernels/cuda/losses.h"
#include "kernels/cuda/reduce.h"
#include "operators/bad_values.h"
#include "operators/loss_reduction.h"

namespace hedgerow {
namespace {

// From what the kernels raise: the label's bits, and the number of classes above its index.
void RefuseLabel(DataType type, uint64_t bits, uint64_t position) {
  const auto index = static_cast<int64_t>(position & UINT32_MAX);
  const auto classes = static_cast<int64_t>(position >> 32);
  if (type == DataType::kInt64) RefuseClass(static_cast<int64_t>(bits), index, classes);
  const auto label = std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (classes > 0) RefuseClass(label, index, classes);
  RefuseProbability(label, index);
}

// What the losses and their gradients share. The inputs are the logits, the labels and, for a
// gradient, that of the loss.
class GpuLoss {
 public:
  explicit GpuLoss(const Attributes& attrs) : reduction_(attrs) {}

  void Check(KernelContext& context) const {
    const std::optional<uint64_t> bits = label_.raised();
    const std::optional<uint64_t> position = position_.raised();
    if (!bits || !position) return;
    const auto refuse = [&] { RefuseLabel(context.Input(1).dtype(), *bits, *position); };
    if (context.exchange() == nullptr) return refuse();
    WithContext(StrCat("counting from the start of rank ", context.exchange()->rank(), "'s share"),
                refuse);
  }

 protected:
  gpu::LabelFaultCells FaultCells() { return {label_.cell(), position_.cell()}; }

  // As LossReduction::Run.
  void Combine(int64_t count, float* out, FunctionRef<void(float*)> compute) {
    if (reduction_.none()) return compute(out);
    compute(losses_.Reserve(count));
    reducer_.Reduce(cpu::ReduceOp::kSum, losses_.data(), {&count, 1}, out, {},
                    reduction_.Divisor(count));
  }

  gpu::LossGradients Gradients(const KernelContext& context) const {
    return {context.InputData(2), reduction_.none() ? 1 : 0,
            reduction_.Divisor(context.Input(1).size())};
  }

 private:
  LossReduction reduction_;
  gpu::Fault label_;
  gpu::Fault position_;
  gpu::Array<float> losses_;
  gpu::Reducer reducer_;
};

struct GpuLogLoss : GpuLoss {
  using GpuLoss::GpuLoss;

  void Forward(KernelContext& context) {
    const int64_t n = context.Input(0).size();
    Combine(n, context.OutputData(0), [&](float* losses) {
      gpu::LogLoss(context.InputData(0), context.InputData(1), n, losses, FaultCells());
    });
  }

  void Backward(KernelContext& context) const {
    gpu::LogLossGrad(context.InputData(0), context.InputData(1), context.Input(0).size(),
                     Gradients(context), context.OutputData(0));
  }
};

class GpuCrossEntropy : public GpuLoss {
 public:
  explicit GpuCrossEntropy(const Attributes& attrs)
      : GpuLoss(attrs), smoothing_(attrs.Get<float>("label_smoothing")) {}

  void Forward(KernelContext& context) {
    const gpu::Classes batch = BatchOf(context);
    Combine(batch.examples, context.OutputData(0), [&](float* losses) {
      if (batch.examples == 0) return;
      float* logs = logs_.Reserve(context.Input(0).size());
      gpu::LogSoftmax(context.InputData(0), batch.examples, batch.classes, logs);
      gpu::CrossEntropy(batch, logs, losses);
    });
  }

  void Backward(KernelContext& context) {
    const gpu::Classes batch = BatchOf(context);
    if (batch.examples == 0) return;
    gpu::Softmax(context.InputData(0), batch.examples, batch.classes, context.OutputData(0));
    gpu::CrossEntropyGrad(batch, Gradients(context), context.OutputData(0));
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
HEDGEROW_REGISTER_KERNEL("softmax_cross_entropy", kGpu, float, &GpuCrossEntropy::Forward);
HEDGEROW_REGISTER_KERNEL("softmax_cross_entropy_grad", kGpu, float, &GpuCrossEntropy::Backward);
HEDGEROW_REGISTER_KERNEL("check_finite", kGpu, float, &GpuCheckFinite::Run);

}  // namespace
}  // namespace hedgerow

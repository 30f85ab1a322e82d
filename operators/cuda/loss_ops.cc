#include <bit>

#include "framework/cluster/exchange.h"
#include "framework/operator.h"
#include "kernels/cuda/losses.h"
#include "kernels/cuda/primitives.h"
#include "kernels/cuda/reduce.h"
#include "operators/bad_values.h"
#include "operators/loss_reduction.h"

namespace hedgerow {
namespace {

using RefuseNumber = void (*)(float label, int64_t index);

// From what the kernels raise: the label's bits, and the number of classes above its index.
void RefuseLabel(DataType type, uint64_t bits, uint64_t position, RefuseNumber refuse_number) {
  const auto index = static_cast<int64_t>(position & UINT32_MAX);
  const auto classes = static_cast<int64_t>(position >> 32);
  if (type == DataType::kInt64) RefuseClass(static_cast<int64_t>(bits), index, classes);
  const auto label = std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (classes > 0) RefuseClass(label, index, classes);
  refuse_number(label, index);
}

// What the losses and their gradients share, as LossCombiner does on the CPU.
class GpuLoss {
 public:
  explicit GpuLoss(const Attributes& attrs, RefuseNumber refuse_number = &RefuseProbability)
      : reduction_(attrs), refuse_number_(refuse_number) {}

  void Check(KernelContext& context) const {
    if (!position_.raised() && !weight_.raised()) return;
    const auto refuse = [&] { RefuseWhatWasRaised(context.Input(1).dtype()); };
    if (context.exchange() == nullptr) return refuse();
    WithContext(StrCat("counting from the start of rank ", context.exchange()->rank(), "'s share"),
                refuse);
  }

 protected:
  gpu::LabelFaultCells FaultCells() { return {label_.cell(), position_.cell()}; }

  void Combine(KernelContext& context, FunctionRef<void(float*)> losses) {
    const int64_t count = context.Input(1).size();
    const float* weights = context.InputData(kLossWeightInput);
    float* out = context.OutputData(0);
    float* each = reduction_.none() ? out : losses_.Reserve(count);
    if (count > 0) losses(each);
    if (weights != nullptr) gpu::WeighRuns(weights, count, 1, each, weight_.cell());
    if (reduction_.none()) return;
    reducer_.Reduce(cpu::ReduceOp::kSum, each, {&count, 1}, out, {},
                    weights == nullptr ? reduction_.Divisor(count) : 1);
    if (weights != nullptr && reduction_.mean())
      gpu::DivideByWeight(out, Total(weights, count), out);
  }

  void Differentiate(KernelContext& context, FunctionRef<void(gpu::LossGradients)> gradient) {
    const int64_t count = context.Input(1).size();
    if (count == 0) return;
    const float* weights = context.InputData(kLossGradWeightInput);
    const float* loss_grad = context.InputData(kLossGradInput);
    if (weights != nullptr && reduction_.mean()) {
      float* shared = Total(weights, count);
      gpu::DivideByWeight(loss_grad, shared, shared);
      gradient({shared, 0, 1});
    } else {
      gradient({loss_grad, reduction_.none() ? 1 : 0, reduction_.Divisor(count)});
    }
    if (weights == nullptr) return;
    gpu::WeighRuns(weights, count, context.Output(0).size() / count, context.OutputData(0),
                   weight_.cell());
  }

 private:
  float* Total(const float* weights, int64_t count) {
    reducer_.Reduce(cpu::ReduceOp::kSum, weights, {&count, 1}, total_.Reserve(1), {});
    return total_.data();
  }

  void RefuseWhatWasRaised(DataType label_type) const {
    const std::optional<uint64_t> bits = label_.raised();
    const std::optional<uint64_t> position = position_.raised();
    if (bits && position) RefuseLabel(label_type, *bits, *position, refuse_number_);
    if (const std::optional<uint64_t> weight = weight_.raised()) {
      RefuseWeight(std::bit_cast<float>(static_cast<uint32_t>(*weight >> 32)),
                   static_cast<int64_t>(*weight & UINT32_MAX));
    }
  }

  LossReduction reduction_;
  RefuseNumber refuse_number_;
  gpu::Fault label_;
  gpu::Fault position_;
  gpu::Fault weight_;
  gpu::Array<float> losses_;
  gpu::Array<float> total_;
  gpu::Reducer reducer_;
};

template <auto kLosses, auto kGradient, RefuseNumber kRefuse>
struct GpuPairedLoss : GpuLoss {
  explicit GpuPairedLoss(const Attributes& attrs) : GpuLoss(attrs, kRefuse) {}

  void Forward(KernelContext& context) {
    Combine(context, [&](float* losses) {
      kLosses(context.InputData(0), context.InputData(1), context.Input(0).size(), losses,
              FaultCells());
    });
  }

  void Backward(KernelContext& context) {
    Differentiate(context, [&](gpu::LossGradients loss_grad) {
      kGradient(context.InputData(0), context.InputData(1), context.Input(0).size(), loss_grad,
                context.OutputData(0));
    });
  }
};

using GpuLogLoss = GpuPairedLoss<&gpu::LogLoss, &gpu::LogLossGrad, &RefuseProbability>;
using GpuSquaredLoss = GpuPairedLoss<&gpu::SquaredLoss, &gpu::SquaredLossGrad, &RefuseTarget>;

class GpuCrossEntropy : public GpuLoss {
 public:
  explicit GpuCrossEntropy(const Attributes& attrs)
      : GpuLoss(attrs), smoothing_(attrs.Get<float>("label_smoothing")) {}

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

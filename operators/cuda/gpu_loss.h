#pragma once

#include <bit>

#include "framework/cluster/exchange.h"
#include "framework/operator.h"
#include "kernels/cuda/losses.h"
#include "kernels/cuda/reduce.h"

namespace hedgerow {

// The base of the GPU kernels of a loss and of its gradient. It applies the weights and the
// reduction, and refuses bad labels and weights, as detail::LossOp does on the CPU.
class GpuLoss {
 public:
  GpuLoss(const Attributes& attrs, LossKind kind) : reduction_(attrs), kind_(kind) {}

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
    if (bits && position) {
      const auto index = static_cast<int64_t>(*position & UINT32_MAX);
      const auto classes = static_cast<int64_t>(*position >> 32);
      if (label_type == DataType::kInt64) RefuseClass(static_cast<int64_t>(*bits), index, classes);
      const auto label = std::bit_cast<float>(static_cast<uint32_t>(*bits));
      if (classes > 0) RefuseClass(label, index, classes);
      RefuseLabel(kind_, label, index);
    }
    if (const std::optional<uint64_t> weight = weight_.raised()) {
      RefuseWeight(std::bit_cast<float>(static_cast<uint32_t>(*weight >> 32)),
                   static_cast<int64_t>(*weight & UINT32_MAX));
    }
  }

  LossReduction reduction_;
  LossKind kind_;
  gpu::Fault label_;
  gpu::Fault position_;
  gpu::Fault weight_;
  gpu::Array<float> losses_;
  gpu::Array<float> total_;
  gpu::Reducer reducer_;
};

// A loss with one score for each label, from functions like gpu::LogLoss and gpu::LogLossGrad.
template <auto kLosses, auto kGradient, LossKind kKind>
struct GpuPairedLoss : GpuLoss {
  explicit GpuPairedLoss(const Attributes& attrs) : GpuLoss(attrs, kKind) {}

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

}  // namespace hedgerow

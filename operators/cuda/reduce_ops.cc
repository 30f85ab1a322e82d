#include "framework/operator.h"
#include "kernels/cuda/elementwise.h"
#include "kernels/cuda/reduce.h"
#include "operators/reduced_axes.h"

namespace hedgerow {
namespace {

class GpuReduceLike {
 public:
  void Run(KernelContext& context) {
    reducer_.Reduce(cpu::ReduceOp::kSum, context.InputData(0), context.Input(0).shape().dims(),
                    context.OutputData(0), context.Output(0).shape().dims());
  }

 private:
  gpu::Reducer reducer_;
};

template <Statistic kStatistic>
class GpuReduction {
 public:
  explicit GpuReduction(const Attributes& attrs) : axes_(attrs) {}

  void Forward(KernelContext& context) {
    const Shape& x = context.Input(0).shape();
    const Shape reduced = axes_.WithOnes(x);
    reducer_.Reduce(kStatistic == Statistic::kMax ? cpu::ReduceOp::kMax : cpu::ReduceOp::kSum,
                    context.InputData(0), x.dims(), context.OutputData(0), reduced.dims(),
                    Divisor(x, reduced));
  }

  void Backward(KernelContext& context) {
    const Shape& x = context.Input(0).shape();
    const Shape reduced = axes_.WithOnes(x);
    if (kStatistic == Statistic::kMax) return ShareAmongMaxima(context, reduced);
    gpu::Broadcast(context.InputData(1), reduced.dims(), context.OutputData(0), x.dims(),
                   Divisor(x, reduced));
  }

 private:
  static float Divisor(const Shape& x, const Shape& reduced) {
    return kStatistic == Statistic::kMean ? ReducedCount(x, reduced) : 1;
  }

  void ShareAmongMaxima(KernelContext& context, const Shape& reduced) {
    const cpu::Dims all = context.Input(0).shape().dims();
    const cpu::Dims few = reduced.dims();
    float* x_grad = context.OutputData(0);
    float* shares = shares_.Reserve(reduced.elements());
    gpu::Binary(cpu::BinaryOp::kEqual, context.InputData(0), all, context.InputData(2), few, x_grad,
                all);
    reducer_.Reduce(cpu::ReduceOp::kSum, x_grad, all, shares, few);
    gpu::Binary(cpu::BinaryOp::kDiv, context.InputData(1), few, shares, few, shares, few);
    gpu::Binary(cpu::BinaryOp::kMul, x_grad, all, shares, few, x_grad, all);
  }

  ReducedAxes axes_;
  gpu::Reducer reducer_;
  gpu::Array<float> shares_;
};

#define REGISTER_GPU_REDUCTION(type, statistic)                                              \
  HEDGEROW_REGISTER_KERNEL(type, kGpu, float, &GpuReduction<Statistic::statistic>::Forward); \
  HEDGEROW_REGISTER_KERNEL(type "_grad", kGpu, float, &GpuReduction<Statistic::statistic>::Backward)

REGISTER_GPU_REDUCTION("reduce_sum", kSum);
REGISTER_GPU_REDUCTION("reduce_mean", kMean);
REGISTER_GPU_REDUCTION("reduce_max", kMax);
HEDGEROW_REGISTER_KERNEL("reduce_like", kGpu, float, &GpuReduceLike::Run);

}  // namespace
}  // namespace hedgerow

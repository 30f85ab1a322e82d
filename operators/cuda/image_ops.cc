#include "framework/operator.h"
#include "kernels/cuda/image.h"
#include "kernels/cuda/primitives.h"
#include "kernels/cuda/reduce.h"
#include "operators/image/geometry.h"

namespace hedgerow {
namespace {

class GpuConv2d {
 public:
  explicit GpuConv2d(const Attributes& attrs) : geometry_(attrs) {}

  void Forward(KernelContext& context) const {
    gpu::Convolver::Forward(ShapeOf(context), context.InputData(0), context.InputData(1),
                            context.InputData(2), context.OutputData(0));
  }

  void Backward(KernelContext& context) {
    const math::Convolution shape = ShapeOf(context);
    const float* out_grad = context.InputData(2);
    if (context.HasOutput(0)) {
      convolver_.InputGradient(shape, context.InputData(1), out_grad, context.OutputData(0));
    }
    if (context.HasOutput(1)) {
      convolver_.FilterGradient(shape, context.InputData(0), out_grad, context.OutputData(1));
    }
    if (context.HasOutput(2)) {
      const int64_t bias_dims[] = {shape.filters, 1, 1};
      reducer_.Reduce(cpu::ReduceOp::kSum, out_grad, context.Input(2).shape().dims(),
                      context.OutputData(2), bias_dims);
    }
  }

 private:
  math::Convolution ShapeOf(const KernelContext& context) const {
    return geometry_.Of(context.Input(0).shape(), context.Input(1).shape());
  }

  ConvGeometry geometry_;
  gpu::Convolver convolver_;
  gpu::Reducer reducer_;
};

class GpuPool2d {
 public:
  explicit GpuPool2d(const Attributes& attrs) : geometry_(attrs) {}

  void Forward(KernelContext& context) const {
    const LoDTensor& x = context.Input(0);
    if (x.size() > 0) gpu::Pool2d(geometry_.Of(x.shape()), x.data(), context.OutputData(0));
  }

  void Backward(KernelContext& context) const {
    gpu::Pool2dGrad(geometry_.Of(context.Input(0).shape()), context.InputData(0),
                    context.InputData(1), context.OutputData(0));
  }

 private:
  PoolGeometry geometry_;
};

void SoftmaxOnGpu(KernelContext& context) {
  const LoDTensor& x = context.Input(0);
  if (x.size() == 0) return;
  gpu::Softmax(x.data(), x.size() / x.shape().back(), x.shape().back(), context.OutputData(0));
}

void SoftmaxGradOnGpu(KernelContext& context) {
  const LoDTensor& out = context.Input(0);
  if (out.size() == 0) return;
  gpu::SoftmaxGrad(out.data(), context.InputData(1), out.size() / out.shape().back(),
                   out.shape().back(), context.OutputData(0));
}

HEDGEROW_REGISTER_KERNEL("conv2d", kGpu, float, &GpuConv2d::Forward);
HEDGEROW_REGISTER_KERNEL("conv2d_grad", kGpu, float, &GpuConv2d::Backward);
HEDGEROW_REGISTER_KERNEL("pool2d", kGpu, float, &GpuPool2d::Forward);
HEDGEROW_REGISTER_KERNEL("pool2d_grad", kGpu, float, &GpuPool2d::Backward);
HEDGEROW_REGISTER_KERNEL("softmax", kGpu, float, &SoftmaxOnGpu);
HEDGEROW_REGISTER_KERNEL("softmax_grad", kGpu, float, &SoftmaxGradOnGpu);

}  // namespace
}  // namespace hedgerow

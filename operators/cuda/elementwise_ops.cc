#include "framework/operator.h"
#include "kernels/cuda/elementwise.h"
#include "operators/dropout_draws.h"

namespace hedgerow {
namespace {

template <cpu::UnaryOp kOp>
void UnaryOnGpu(KernelContext& context) {
  gpu::Unary(kOp, context.InputData(0), context.Input(0).size(), context.OutputData(0));
}

template <cpu::UnaryOp kOp>
void UnaryGradOnGpu(KernelContext& context) {
  gpu::UnaryGrad(kOp, context.InputData(0), context.InputData(1), context.Input(0).size(),
                 context.OutputData(0));
}

template <cpu::BinaryOp kOp>
void BinaryOnGpu(KernelContext& context) {
  const LoDTensor& x = context.Input(0);
  const LoDTensor& y = context.Input(1);
  LoDTensor& out = context.Output(0);
  gpu::Binary(kOp, x.data(), x.shape().dims(), y.data(), y.shape().dims(), out.data(),
              out.shape().dims());
}

class GpuScale {
 public:
  explicit GpuScale(const Attributes& attrs)
      : scale_(attrs.Get<float>("scale")), bias_(attrs.Get<float>("bias")) {}

  void Run(KernelContext& context) const {
    gpu::Affine(context.InputData(0), scale_, bias_, context.Input(0).size(),
                context.OutputData(0));
  }

 private:
  float scale_;
  float bias_;
};

template <bool kGradient>
struct GpuDropout : DropoutDraws {
  using DropoutDraws::DropoutDraws;

  void Bind(KernelContext& context) {
    DrawFor(kGradient ? context.InputName(0) : context.OutputName(0));
  }

  void Run(KernelContext& context) const {
    const LoDTensor& x = context.Input(kGradient ? 1 : 0);
    if (!Drops(context)) return context.Output(0).CopyElementsFrom(x);
    gpu::Drop(MaskOf(context), x.data(), x.size(), context.OutputData(0));
  }
};

#define REGISTER_GPU_UNARY(type, op)                                          \
  HEDGEROW_REGISTER_KERNEL(type, kGpu, float, &UnaryOnGpu<cpu::UnaryOp::op>); \
  HEDGEROW_REGISTER_KERNEL(type "_grad", kGpu, float, &UnaryGradOnGpu<cpu::UnaryOp::op>)

#define REGISTER_GPU_BINARY(type, op) \
  HEDGEROW_REGISTER_KERNEL(type, kGpu, float, &BinaryOnGpu<cpu::BinaryOp::op>)

REGISTER_GPU_UNARY("relu", kRelu);
REGISTER_GPU_UNARY("sigmoid", kSigmoid);
REGISTER_GPU_UNARY("tanh", kTanh);
REGISTER_GPU_UNARY("exp", kExp);
REGISTER_GPU_UNARY("log", kLog);
REGISTER_GPU_UNARY("sqrt", kSqrt);
REGISTER_GPU_UNARY("square", kSquare);
REGISTER_GPU_UNARY("abs", kAbs);
REGISTER_GPU_UNARY("neg", kNeg);
REGISTER_GPU_BINARY("add", kAdd);
REGISTER_GPU_BINARY("sub", kSub);
REGISTER_GPU_BINARY("mul", kMul);
REGISTER_GPU_BINARY("div", kDiv);
REGISTER_GPU_BINARY("max", kMax);
REGISTER_GPU_BINARY("min", kMin);
REGISTER_GPU_BINARY("less", kLess);
REGISTER_GPU_BINARY("equal", kEqual);
HEDGEROW_REGISTER_KERNEL("scale", kGpu, float, &GpuScale::Run);
HEDGEROW_REGISTER_KERNEL("dropout", kGpu, float, &GpuDropout<false>::Run);
HEDGEROW_REGISTER_KERNEL("dropout_grad", kGpu, float, &GpuDropout<true>::Run);

}  // namespace
}  // namespace hedgerow

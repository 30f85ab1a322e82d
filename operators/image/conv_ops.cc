#include "framework/operator.h"
#include "kernels/cpu/conv.h"
#include "kernels/cpu/reduce.h"
#include "operators/image/geometry.h"

namespace hedgerow {
namespace {

// The inputs and the attributes that the convolution and its gradient share.
class ConvBase {
 public:
  explicit ConvBase(const Attributes& attrs) : geometry_(attrs) {}

 protected:
  static void DescribeInputs(OpMaker& maker) {
    maker.AddInput("X", "[images, channels, height, width].");
    maker.AddInput("Filter", "[filters, channels / groups, window's height, window's width].");
    ConvGeometry::DescribeAttrs(maker);
  }

  Shape OutputShape(const ShapeContext& context) const {
    return geometry_.OutputShape(context.InputShape(0), context.InputShape(1));
  }

  cpu::Convolver& ConvolverFor(const KernelContext& context) {
    convolver_.Prepare(geometry_.Of(context.Input(0).shape(), context.Input(1).shape()));
    return convolver_;
  }

 private:
  ConvGeometry geometry_;
  cpu::Convolver convolver_;
};

struct Conv2d : ConvBase {
  using ConvBase::ConvBase;

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Slides each filter over each image, without flipping it. `stride`, `padding` and "
        "`dilation` take one value, or [height, width]. The layer `conv` owns its parameters.");
    DescribeInputs(maker);
    maker.AddInput("Bias", "[filters].").Optional();
    maker.AddOutput("Out", "[images, filters, windows down, windows across], with the LoD of X.");
    maker.SharesBatches({.never_batches = {1, 2}});
  }

  void InferShape(ShapeContext& context) const {
    const Shape out = OutputShape(context);
    if (context.HasInput(2)) context.RequireShape(2, "Bias", {out[1]});
    context.SetOutput(0, {out, context.Input(0).lod});
  }

  static void MakeGradient(GradientMaker& maker) {
    const std::string bias_grad = maker.Input(2).empty() ? "" : maker.InputGrad(2);
    maker.AddOp("conv2d_grad", {maker.Input(0), maker.Input(1), maker.OutputGrad(0)},
                {maker.InputGrad(0), maker.InputGrad(1), bias_grad}, maker.attrs());
  }

  void Run(KernelContext& context) {
    ConvolverFor(context).Forward(context.InputData(0), context.InputData(1), context.InputData(2),
                                  context.OutputData(0));
  }
};

class Conv2dGrad : public ConvBase {
 public:
  using ConvBase::ConvBase;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradients of `conv2d`. One that is skipped costs nothing.");
    DescribeInputs(maker);
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddOutput("XGrad", "The gradient of X.").Optional();
    maker.AddOutput("FilterGrad", "The gradient of Filter.").Optional();
    maker.AddOutput("BiasGrad", "The gradient of Bias.").Optional();
    maker.SharesBatches({.never_batches = {1}, .adds_up = true});
  }

  void InferShape(ShapeContext& context) const {
    const Shape out = OutputShape(context);
    context.RequireShape(2, "OutGrad", out);
    context.SetOutput(0, context.Input(0));
    context.SetOutput(1, context.Input(1));
    context.SetOutput(2, {{out[1]}});
  }

  void Run(KernelContext& context) {
    cpu::Convolver& convolver = ConvolverFor(context);
    const float* out_grad = context.InputData(2);
    if (context.HasOutput(0)) {
      convolver.InputGradient(context.InputData(1), out_grad, context.OutputData(0));
    }
    if (context.HasOutput(1)) {
      convolver.FilterGradient(context.InputData(0), out_grad, context.OutputData(1));
    }
    if (context.HasOutput(2)) {
      const Shape& out = context.Input(2).shape();
      const int64_t bias_dims[] = {out[1], 1, 1};
      cpu::Reduce(cpu::ReduceOp::kSum, out_grad, out.dims(), context.OutputData(2), bias_dims,
                  scratch_);
    }
  }

 private:
  std::vector<float> scratch_;
};

HEDGEROW_REGISTER_OPERATOR("conv2d", Conv2d);
HEDGEROW_REGISTER_KERNEL("conv2d", kCpu, float, &Conv2d::Run);
HEDGEROW_REGISTER_OPERATOR("conv2d_grad", Conv2dGrad);
HEDGEROW_REGISTER_KERNEL("conv2d_grad", kCpu, float, &Conv2dGrad::Run);

}  // namespace
}  // namespace hedgerow

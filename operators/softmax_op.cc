#include "framework/operator.h"
#include "kernels/cpu/softmax.h"

namespace hedgerow {
namespace {

void InferSoftmax(ShapeContext& context) {
  const Shape& shape = context.InputShape(0);
  Require(shape.rank() > 0 && shape.back() != 0, "the shape ", shape,
          " has no classes on a last axis");
  context.SetOutput(0, context.Input(0));
}

struct Softmax {
  static void Describe(OpMaker& maker) {
    maker.AddComment("exp(X) divided by its sum over the last axis. Large X do not overflow.");
    maker.AddInput("X", "[..., classes].");
    maker.AddOutput("Out", "Has the shape and LoD of X.");
    maker.SharesBatches({.allows = &LastAxisIsNotExamples});
    maker.Declare(OpTrait::kSoftmax);
  }

  static void InferShape(ShapeContext& context) { InferSoftmax(context); }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("softmax_grad", {maker.Output(0), maker.OutputGrad(0)}, {maker.InputGrad(0)});
  }

  static void Run(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    cpu::Softmax(x.data(), x.size() / x.shape().back(), x.shape().back(), context.OutputData(0));
  }
};

struct SoftmaxGrad {
  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `softmax`.");
    maker.AddInput("Out", "The forward output.");
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddOutput("XGrad", "The gradient of X.");
    maker.SharesBatches({.allows = &LastAxisIsNotExamples});
  }

  static void InferShape(ShapeContext& context) {
    context.RequireShape(1, "OutGrad", context.InputShape(0));
    InferSoftmax(context);
  }

  static void Run(KernelContext& context) {
    const LoDTensor& out = context.Input(0);
    cpu::SoftmaxGrad(out.data(), context.InputData(1), out.size() / out.shape().back(),
                     out.shape().back(), context.OutputData(0));
  }
};

HEDGEROW_REGISTER_OPERATOR("softmax", Softmax);
HEDGEROW_REGISTER_KERNEL("softmax", kCpu, float, &Softmax::Run);
HEDGEROW_REGISTER_OPERATOR("softmax_grad", SoftmaxGrad);
HEDGEROW_REGISTER_KERNEL("softmax_grad", kCpu, float, &SoftmaxGrad::Run);

}  // namespace
}  // namespace hedgerow

#include "framework/operator.h"
#include "kernels/cpu/leaky_relu.h"

namespace hedgerow {
namespace {

struct Prelu {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "X where it is positive, and alpha X elsewhere. A layer named NAME owns `NAME.alpha` "
        "[width], which starts at 0. It is also an `activation` of `fc`.");
    maker.AddInput("X", "[rows, width].");
    maker.AddOutput("Out", "Like X.");
  }

  static void Expand(LayerBuilder& builder) {
    const std::string x = builder.Input(0);
    const Shape shape = builder.Meta(x).shape;
    Require(shape.rank() == 2, "X has shape ", shape, ", but must be a matrix");
    builder.AddOp("leaky_relu", {x, builder.AddParameter("alpha", {shape[1]})},
                  {builder.Output(0)});
  }
};

void DescribeSlopes(OpMaker& maker) {
  maker.AddInput("X", "[rows, width].");
  maker.AddInput("Alpha", "[width].");
}

void CheckSlopes(const ShapeContext& context) {
  context.RequireShape(0, "X", {kUnknown, kUnknown});
  context.RequireShape(1, "Alpha", {context.InputShape(0)[1]});
}

cpu::LeakyRows LeakyRowsOf(const KernelContext& context) {
  const Shape& shape = context.Input(0).shape();
  return {context.InputData(0), context.InputData(1), shape[0], shape[1]};
}

struct LeakyRelu {
  static void Describe(OpMaker& maker) {
    maker.AddComment("X where it is positive, and Alpha X elsewhere.");
    DescribeSlopes(maker);
    maker.AddOutput("Out", "Like X.");
    maker.SharesBatches({.never_batches = {1}});
  }

  static void InferShape(ShapeContext& context) {
    CheckSlopes(context);
    context.SetOutput(0, context.Input(0));
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("leaky_relu_grad", {maker.Input(0), maker.Input(1), maker.OutputGrad(0)},
                {maker.InputGrad(0), maker.InputGrad(1)});
  }

  static void Run(KernelContext& context) {
    cpu::LeakyRelu(LeakyRowsOf(context), context.OutputData(0));
  }
};

class LeakyReluGrad {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `leaky_relu`.");
    DescribeSlopes(maker);
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddOutput("XGrad", "The gradient of X.").Optional();
    maker.AddOutput("AlphaGrad", "The gradient of Alpha.").Optional();
    maker.SharesBatches({.never_batches = {1}, .adds_up = true});
  }

  static void InferShape(ShapeContext& context) {
    CheckSlopes(context);
    context.RequireShape(2, "OutGrad", context.InputShape(0));
    context.SetOutput(0, context.Input(0));
    context.SetOutput(1, context.Input(1));
  }

  void Run(KernelContext& context) {
    cpu::LeakyReluGrad(LeakyRowsOf(context), context.InputData(2), context.OutputData(0),
                       context.OutputData(1), sums_);
  }

 private:
  cpu::ColumnSums sums_;
};

HEDGEROW_REGISTER_OPERATOR("prelu", Prelu);
HEDGEROW_REGISTER_OPERATOR("leaky_relu", LeakyRelu);
HEDGEROW_REGISTER_KERNEL("leaky_relu", kCpu, float, &LeakyRelu::Run);
HEDGEROW_REGISTER_OPERATOR("leaky_relu_grad", LeakyReluGrad);
HEDGEROW_REGISTER_KERNEL("leaky_relu_grad", kCpu, float, &LeakyReluGrad::Run);

}  // namespace
}  // namespace hedgerow

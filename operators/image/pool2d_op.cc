#include "framework/operator.h"
#include "kernels/cpu/pool2d.h"
#include "operators/image/geometry.h"

namespace hedgerow {
namespace {

class Pool2d {
 public:
  explicit Pool2d(const Attributes& attrs) : geometry_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "The maximum or the mean of each window, channel by channel. `size`, `stride` and "
        "`padding` take one value, or [height, width]. A last window that would not fit is left "
        "out. Of equal maxima, the first gets the gradient.");
    maker.AddInput("X", "[images, channels, height, width].");
    maker.AddOutput("Out", "[images, channels, windows down, windows across], with the LoD of X.");
    PoolGeometry::DescribeAttrs(maker);
    maker.SharesBatches();
  }

  void InferShape(ShapeContext& context) const {
    context.SetOutput(0, {geometry_.OutputShape(context.InputShape(0)), context.Input(0).lod});
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("pool2d_grad", {maker.Input(0), maker.OutputGrad(0)}, {maker.InputGrad(0)},
                maker.attrs());
  }

  void Run(KernelContext& context) const {
    cpu::Pool2d(geometry_.Of(context.Input(0).shape()), context.InputData(0),
                context.OutputData(0));
  }

 private:
  PoolGeometry geometry_;
};

class Pool2dGrad {
 public:
  explicit Pool2dGrad(const Attributes& attrs) : geometry_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `pool2d`.");
    maker.AddInput("X", "The forward input.");
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddOutput("XGrad", "The gradient of X.");
    PoolGeometry::DescribeAttrs(maker);
    maker.SharesBatches();
  }

  void InferShape(ShapeContext& context) const {
    context.RequireShape(1, "OutGrad", geometry_.OutputShape(context.InputShape(0)));
    context.SetOutput(0, context.Input(0));
  }

  void Run(KernelContext& context) const {
    cpu::Pool2dGrad(geometry_.Of(context.Input(0).shape()), context.InputData(0),
                    context.InputData(1), context.OutputData(0));
  }

 private:
  PoolGeometry geometry_;
};

HEDGEROW_REGISTER_OPERATOR("pool2d", Pool2d);
HEDGEROW_REGISTER_KERNEL("pool2d", kCpu, float, &Pool2d::Run);
HEDGEROW_REGISTER_OPERATOR("pool2d_grad", Pool2dGrad);
HEDGEROW_REGISTER_KERNEL("pool2d_grad", kCpu, float, &Pool2dGrad::Run);

}  // namespace
}  // namespace hedgerow

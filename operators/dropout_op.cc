#include "framework/operator.h"
#include "kernels/cpu/random_fill.h"
#include "operators/dropout_draws.h"

namespace hedgerow {
namespace {

// Each rank applies its own part of the mask of the whole batch.
template <bool kGradient>
void DropOnRanks(ShareBuilder& builder) {
  if (builder.scoring()) return builder.Keep();
  Attributes attrs = builder.attrs();
  attrs.Set("mask", kGradient ? builder.Input(0) : builder.Output(0));
  builder.AddOp("dropout_share", {builder.op().inputs.back()}, {builder.Output(0)}, attrs);
}

class DropoutBase : public DropoutDraws {
 public:
  using DropoutDraws::DropoutDraws;

 protected:
  static void DescribeRate(OpMaker& maker) {
    maker.AddAttr<double>("rate", "The chance that an element is dropped.")
        .SetDefault(0.5)
        .AtLeast(0)
        .LessThan(1);
  }

  void Apply(KernelContext& context, size_t input) const {
    if (!Drops(context)) return context.Output(0).CopyElementsFrom(context.Input(input));
    cpu::DropOut(MaskOf(context), 0, context.InputData(input), context.Output(0).size(),
                 context.OutputData(0));
  }
};

struct Dropout : DropoutBase {
  using DropoutBase::DropoutBase;

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Zeroes elements at random and divides the others by 1 - rate. The draws depend only on "
        "`--seed`, the name of Out, the step and the element's position. In `eval` and `predict`, "
        "Out equals X.");
    maker.AddInput("X", "A tensor of any shape.");
    maker.AddOutput("Out", "Has the shape and LoD of X.");
    DescribeRate(maker);
    maker.SharesBatches();
    maker.OnRanks(&DropOnRanks<false>);
  }

  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("dropout_grad", {maker.Output(0), maker.OutputGrad(0)}, {maker.InputGrad(0)},
                maker.attrs());
  }

  void Bind(KernelContext& context) { DrawFor(context.OutputName(0)); }
  void Run(KernelContext& context) const { Apply(context, 0); }
};

struct DropoutGrad : DropoutBase {
  using DropoutBase::DropoutBase;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `dropout`.");
    maker.AddInput("Out", "The forward output, whose name says what was dropped.").ShapeOnly();
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddOutput("XGrad", "The gradient of X.");
    DescribeRate(maker);
    maker.SharesBatches();
    maker.OnRanks(&DropOnRanks<true>);
  }

  static void InferShape(ShapeContext& context) {
    context.RequireShape(1, "OutGrad", context.InputShape(0));
    context.SetOutput(0, context.Input(0));
  }

  void Bind(KernelContext& context) { DrawFor(context.InputName(0)); }
  void Run(KernelContext& context) const { Apply(context, 1); }
};

HEDGEROW_REGISTER_OPERATOR("dropout", Dropout);
HEDGEROW_REGISTER_KERNEL("dropout", kCpu, float, &Dropout::Run);
HEDGEROW_REGISTER_OPERATOR("dropout_grad", DropoutGrad);
HEDGEROW_REGISTER_KERNEL("dropout_grad", kCpu, float, &DropoutGrad::Run);

}  // namespace
}  // namespace hedgerow

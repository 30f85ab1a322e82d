#include "kernels/cpu/pairwise_dots.h"
#include "operators/interaction/shapes.h"

namespace hedgerow {
namespace {

VarMeta DotsMeta(const VarMeta& x) {
  Require(x.shape.rank() == 3, "X has shape ", x.shape, ", but must be [examples, vectors, width]");
  return {{x.shape[0], x.shape[1] == kUnknown ? kUnknown : math::PairCount(x.shape[1])}, x.lod};
}

struct PairwiseDots {
  static void Describe(OpMaker& maker) {
    maker.AddComment("The dot product of each pair of an example's vectors, as in DLRM.");
    maker.AddInput("X", "[examples, vectors, width].");
    maker.AddOutput("Out",
                    "[examples, pairs], in the order (1, 0), (2, 0), (2, 1), (3, 0) and so on, "
                    "with the LoD of X.");
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, DotsMeta(context.Input(0)));
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("pairwise_dots_grad", {maker.Input(0), maker.OutputGrad(0)}, {maker.InputGrad(0)});
  }

  static void Run(KernelContext& context) {
    cpu::PairwiseDots(VectorsOf(context.Input(0)), context.OutputData(0));
  }
};

struct PairwiseDotsGrad {
  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `pairwise_dots`.");
    maker.AddInput("X", "The forward input.");
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddOutput("XGrad", "The gradient of X.");
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& context) {
    context.RequireShape(1, "OutGrad", DotsMeta(context.Input(0)).shape);
    context.SetOutput(0, context.Input(0));
  }

  static void Run(KernelContext& context) {
    cpu::PairwiseDotsGrad(VectorsOf(context.Input(0)), context.InputData(1), context.OutputData(0));
  }
};

HEDGEROW_REGISTER_OPERATOR("pairwise_dots", PairwiseDots);
HEDGEROW_REGISTER_KERNEL("pairwise_dots", kCpu, float, &PairwiseDots::Run);
HEDGEROW_REGISTER_OPERATOR("pairwise_dots_grad", PairwiseDotsGrad);
HEDGEROW_REGISTER_KERNEL("pairwise_dots_grad", kCpu, float, &PairwiseDotsGrad::Run);

}  // namespace
}  // namespace hedgerow

#include <algorithm>

#include "kernels/cpu/ffm.h"
#include "operators/interaction/shapes.h"
#include "operators/sparse/bags.h"

namespace hedgerow {
namespace {

// What ffm_interaction and its gradient share.
class FieldAware {
 protected:
  static Shape OutputShape(const VarMeta& x) {
    const bool stacked = x.shape.rank() == 3;
    Require(stacked || (x.shape.rank() == 2 && x.lod.depth() == 2), "X has shape ", x.shape,
            " and lod_level ", x.lod.depth(),
            ", but must be [rows, width] with lod_level 2, or [examples, fields, width]");
    const int64_t fields = FieldsOf(x);
    const int64_t width = x.shape.back();
    Require(fields <= 0 || width == kUnknown || width % fields == 0, "a row of X has ", width,
            " numbers, which are not a vector for each of its ", fields,
            " fields; declare its table with the shape [-1, -1, SIZE]");
    return {stacked ? x.shape[0] : x.lod[0].sequences(), 1};
  }

  // For an X with elements.
  cpu::FieldAwareRows RowsOf(const LoDTensor& x) {
    const Shape& shape = x.shape();
    const int64_t fields = FieldsOf(x.meta());
    return {x.data(), shape.back() / fields,
            shape.rank() == 3 ? finder_.Equal(shape[0] * fields, 1) : finder_.Find(x.lod(), 1),
            fields};
  }

 private:
  BagFinder finder_;
};

struct FfmInteraction : FieldAware {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "The pairwise term of a field-aware factorization machine. A row is a vector for each "
        "field. Each pair of an example's rows adds the dot product of each one's vector for the "
        "field of the other.");
    maker.AddInput("X",
                   "[rows, fields x size], with an LoD of examples and then of fields; or "
                   "[examples, fields, fields x size].");
    maker.AddOutput("Out", "[examples, 1].");
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, {OutputShape(context.Input(0))});
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("ffm_interaction_grad", {maker.Input(0), maker.OutputGrad(0)},
                {maker.InputGrad(0)});
  }

  void Run(KernelContext& context) {
    if (context.Input(0).size() == 0) {
      std::fill_n(context.OutputData(0), context.Output(0).size(), 0.0F);
    } else {
      cpu::FfmInteraction(RowsOf(context.Input(0)), context.OutputData(0));
    }
  }
};

struct FfmInteractionGrad : FieldAware {
  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `ffm_interaction`.");
    maker.AddInput("X", "The forward input.");
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddOutput("XGrad", "The gradient of X.");
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& context) {
    context.RequireShape(1, "OutGrad", OutputShape(context.Input(0)));
    context.SetOutput(0, context.Input(0));
  }

  void Run(KernelContext& context) {
    if (context.Input(0).size() == 0) return;
    cpu::FfmInteractionGrad(RowsOf(context.Input(0)), context.InputData(1), context.OutputData(0));
  }
};

HEDGEROW_REGISTER_OPERATOR("ffm_interaction", FfmInteraction);
HEDGEROW_REGISTER_KERNEL("ffm_interaction", kCpu, float, &FfmInteraction::Run);
HEDGEROW_REGISTER_OPERATOR("ffm_interaction_grad", FfmInteractionGrad);
HEDGEROW_REGISTER_KERNEL("ffm_interaction_grad", kCpu, float, &FfmInteractionGrad::Run);

}  // namespace
}  // namespace hedgerow

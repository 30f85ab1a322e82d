#include "operators/sparse/bags.h"

namespace hedgerow {
namespace {

class SequenceExpand {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Repeats row i of X for each row in the i-th outermost sequence of Like: an example's "
        "query for each item of its history, say.");
    maker.AddInput("X", "[sequences, ...].");
    maker.AddInput("Like", "Rows with an LoD.").AnyType().ShapeOnly().NoGradient();
    maker.AddOutput("Out", "A row for each of Like, with its LoD.");
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& context) {
    const Shape& x = context.InputShape(0);
    const VarMeta& like = context.Input(1);
    Require(like.lod.depth() > 0 && like.shape.rank() > 0, "Like has no LoD to group its rows by");
    Require(x.rank() > 0 && Compatible(x[0], like.lod[0].sequences()), "X has shape ", x,
            ", but must have a row for each outermost sequence of Like");
    context.SetOutput(0, {x.With(0, like.shape[0]), like.lod});
  }

  static void MakeGradient(GradientMaker& maker) {
    const std::string sums = maker.Apply("sequence_pool", {maker.OutputGrad(0)}, {{"level", 0}});
    maker.AddOp("reshape_like", {sums, maker.Input(0)}, {maker.InputGrad(0)});
  }

  // Repeating is the gradient of summing.
  void Run(KernelContext& context) {
    LoDTensor& out = context.Output(0);
    cpu::PoolGrad(cpu::PoolMode::kSum, {out.data(), out.shape().RowElements()},
                  finder_.Find(out.lod(), 0), context.InputData(0), out.data(), nullptr);
  }

 private:
  BagFinder finder_;
};

HEDGEROW_REGISTER_OPERATOR("sequence_expand", SequenceExpand);
HEDGEROW_REGISTER_KERNEL("sequence_expand", kCpu, float, &SequenceExpand::Run);

}  // namespace
}  // namespace hedgerow

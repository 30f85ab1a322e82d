#include "framework/operator.h"
#include "framework/update/updater.h"
#include "kernels/cpu/clip.h"

namespace hedgerow {
namespace {

// Takes the norm of each rank's parts, and then the norm of those norms and of the whole inputs.
void NormOfAllRanks(ShareBuilder& builder) {
  std::vector<std::string> parts;
  std::vector<std::string> whole;
  for (const std::string& name : builder.op().inputs) {
    (builder.IsDivided(name) ? parts : whole).push_back(name);
  }
  whole.push_back(builder.Apply("all_gather", {builder.Apply("global_norm", parts)},
                                {{"ranks", int64_t{builder.ranks()}}}));
  builder.AddOp("global_norm", whole, {builder.Output(0)});
}

class GlobalNorm {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment("The L2 norm of all elements of all its inputs together.");
    maker.AddInput("X", "Dense tensors and sparse gradients, of any shapes.")
        .Kinds({VarKind::kTensor, VarKind::kSelectedRows})
        .Variadic();
    maker.AddOutput("Out", "A scalar.");
    maker.Declare(OpTrait::kJoinsShares);
    maker.OnRanks(&NormOfAllRanks);
  }

  static void InferShape(ShapeContext& context) { context.SetOutput(0, {Shape()}); }

  void Run(KernelContext& context) {
    double squares = 0;
    for (size_t i = 0; i < context.InputCount(); ++i) {
      squares += cpu::SumOfSquares(GradientValues(context.InputVar(i)), partial_sums_);
    }
    *context.OutputData(0) = static_cast<float>(std::sqrt(squares));
  }

 private:
  std::vector<double> partial_sums_;
};

class ClipByNorm {
 public:
  explicit ClipByNorm(const Attributes& attrs) : max_norm_(attrs.Get<double>("max_norm")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Multiplies X by max_norm / Norm if that is below 1. With `global_norm`, it is what "
        "`clip_global_norm` stands for.");
    maker.AddInput("X", "A dense tensor or a sparse gradient.")
        .Kinds({VarKind::kTensor, VarKind::kSelectedRows});
    maker.AddInput("Norm", "A scalar.");
    maker.AddOutput("Out", "Like X.");
    maker.AddAttr<double>("max_norm", "The greatest Norm that leaves X as it is.").GreaterThan(0);
    maker.SharesBatches({.never_batches = {1}});
    maker.Declare(OpTrait::kKeepsKeysApart);
  }

  static void InferShape(ShapeContext& context) {
    context.RequireShape(1, "Norm", Shape());
    context.SetOutput(0, context.Input(0));
  }

  void Run(KernelContext& context) const {
    const Variable& x = context.InputVar(0);
    Variable& out = context.OutputVar(0);
    const bool sparse = x.kind() == VarKind::kSelectedRows;
    if (sparse) out.rows().SetKeysLike(x.rows());
    cpu::ScaleAndClamp(GradientValues(x), cpu::ScaleToNorm(*context.InputData(1), max_norm_),
                       INFINITY, sparse ? out.rows().values() : out.tensor().data());
  }

 private:
  double max_norm_;
};

HEDGEROW_REGISTER_OPERATOR("global_norm", GlobalNorm);
HEDGEROW_REGISTER_KERNEL("global_norm", kCpu, float, &GlobalNorm::Run);
HEDGEROW_REGISTER_OPERATOR("clip_by_norm", ClipByNorm);
HEDGEROW_REGISTER_KERNEL("clip_by_norm", kCpu, float, &ClipByNorm::Run);

}  // namespace
}  // namespace hedgerow

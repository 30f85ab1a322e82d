// The operators by which ranks that each have some of a batch's examples get the dense results of
// the whole batch. Their kernels are with the places that have ranks.

#include "framework/operator.h"

namespace hedgerow {
namespace {

struct LikeFirstInput {
  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }
};

struct AllReduceOp {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Adds up each input over the ranks, all in one exchange.");
    maker.Internal();
    maker.AddInput("Addends", "Of the same shapes on every rank.").Variadic();
    maker.AddOutput("Totals", "One for each input, with the same bits on every rank.").Variadic();
  }

  static void InferShape(ShapeContext& context) {
    for (size_t i = 0; i < context.InputCount(); ++i) context.SetOutput(i, context.Input(i));
  }
};

class AllGatherOp {
 public:
  explicit AllGatherOp(const Attributes& attrs) : ranks_(attrs.Get<int64_t>("ranks")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("Gives every rank a number from each.");
    maker.Internal();
    maker.AddInput("X", "A scalar.");
    maker.AddOutput("Out", "[ranks].");
    maker.AddAttr<int64_t>("ranks", "How many there are.").AtLeast(1);
  }

  void InferShape(ShapeContext& context) const { context.SetOutput(0, {Shape{ranks_}}); }

 private:
  int64_t ranks_;
};

struct WeighShare : LikeFirstInput {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Multiplies X by this rank's part of all the ranks' rows of Share, which turns the means "
        "of shares into addends of the batch's mean.");
    maker.Internal();
    maker.AddInput("X", "A mean over the rows of Share, or its gradient.");
    maker.AddInput("Share", "This rank's rows of a batch.").ShapeOnly();
    maker.AddInput("Weights", "Those of a weighted mean. Their sum then stands for the rows.")
        .Optional();
    maker.AddOutput("Out", "Like X.");
  }
};

struct DropoutShare : LikeFirstInput {
  static void Describe(OpMaker& maker) {
    maker.AddComment("`dropout`, or its gradient, by this rank's part of the whole batch's mask.");
    maker.Internal();
    maker.AddInput("X", "This rank's rows of a batch.");
    maker.AddOutput("Out", "Like X.");
    maker.AddAttr<double>("rate", "As for dropout.");
    maker.AddAttr<std::string>("mask", "The name of the dropout's output, which seeds its draws.");
  }
};

HEDGEROW_REGISTER_OPERATOR("all_reduce", AllReduceOp);
HEDGEROW_REGISTER_OPERATOR("all_gather", AllGatherOp);
HEDGEROW_REGISTER_OPERATOR("weigh_share", WeighShare);
HEDGEROW_REGISTER_OPERATOR("dropout_share", DropoutShare);

}  // namespace
}  // namespace hedgerow

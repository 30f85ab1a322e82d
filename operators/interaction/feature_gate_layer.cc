#include "framework/operator.h"

namespace hedgerow {
namespace {

struct FeatureGate {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "X * 2 sigmoid(Context w + b): the feature selection of FinalMLP (Mao et al. 2023). A "
        "layer "
        "named NAME owns `NAME.w` and `NAME.b`. Both start at 0, so that all of X passes.");
    maker.AddInput("X", "[rows, width].");
    maker.AddInput("Context", "[rows, in].");
    maker.AddOutput("Out", "Like X.");
  }

  static void Expand(LayerBuilder& builder) {
    const Shape x = builder.Meta(builder.Input(0)).shape;
    const Shape context = builder.Meta(builder.Input(1)).shape;
    Require(x.rank() == 2 && context.rank() == 2,
            "X and Context must be matrices, but have shapes ", x, " and ", context);
    std::string gate = builder.Apply(
        "matmul", {builder.Input(1), builder.AddParameter("w", {context[1], x[1]}, 0)});
    gate =
        builder.Apply("sigmoid", {builder.Apply("add", {gate, builder.AddParameter("b", {x[1]})})});
    builder.AddOp("mul", {builder.Input(0), builder.Apply("scale", {gate}, {{"scale", 2.0}})},
                  {builder.Output(0)});
  }
};

HEDGEROW_REGISTER_OPERATOR("feature_gate", FeatureGate);

}  // namespace
}  // namespace hedgerow

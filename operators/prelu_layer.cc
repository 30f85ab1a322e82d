#include "framework/operator.h"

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
    const std::string above = builder.Apply("relu", {x});
    const std::string below = builder.Apply("sub", {x, above});
    const std::string alpha = builder.AddParameter("alpha", {shape[1]});
    builder.AddOp("sum", {above, builder.Apply("mul", {below, alpha})}, {builder.Output(0)});
  }
};

HEDGEROW_REGISTER_OPERATOR("prelu", Prelu);

}  // namespace
}  // namespace hedgerow

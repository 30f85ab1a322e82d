#include "framework/operator.h"

namespace hedgerow {
namespace {

struct L2Normalize {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "X / sqrt(s + 1e-12), where s is the sum of the squares along the last axis: vectors of "
        "length 1. Zeros stay zeros.");
    maker.AddInput("X", "[..., width].");
    maker.AddOutput("Out", "Like X.");
  }

  static void Expand(LayerBuilder& builder) {
    const std::string x = builder.Input(0);
    const std::string sum = builder.Apply("reduce_sum", {builder.Apply("square", {x})},
                                          {{"axis", -1}, {"keep_dims", true}});
    const std::string positive = builder.Apply("scale", {sum}, {{"bias", 1e-12}});
    builder.AddOp("div", {x, builder.Apply("sqrt", {positive})}, {builder.Output(0)});
  }
};

HEDGEROW_REGISTER_OPERATOR("l2_normalize", L2Normalize);

}  // namespace
}  // namespace hedgerow

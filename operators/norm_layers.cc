#include "framework/operator.h"
#include "operators/standardization.h"

namespace hedgerow {
namespace {

// X, and the scale and the shift of a layer, which have the shape of X's last axis.
std::vector<std::string> WithScaleAndShift(LayerBuilder& builder) {
  const Shape shape = builder.Meta(builder.Input(0)).shape;
  Require(shape.rank() >= 2, "X has shape ", shape, ", but must have rows and columns");
  return {builder.Input(0), builder.AddParameter("w", {shape.back()}, 1),
          builder.AddParameter("b", {shape.back()})};
}

struct BatchNormLayer {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Batch normalisation (Ioffe and Szegedy 2015): (X - mean) / sqrt(variance + epsilon) w + b "
        "for each column. A training step uses its batch's moments, and moves running averages "
        "towards the mean and the unbiased variance. Scoring uses those averages and leaves them "
        "alone, and so does a batch of one row. They are corrected for their start, so that after "
        "one step they are that batch's. A layer named NAME owns `NAME.w`, which starts at 1, "
        "`NAME.b`, and for the averages `NAME.mean`, `NAME.variance` and `NAME.mass`, all "
        "[width].");
    maker.AddInput("X", "[rows, width].");
    maker.AddOutput("Out", "Has the shape and LoD of X.");
    DescribeNormEpsilon(maker);
    DescribeNormMomentum(maker);
  }

  static void Expand(LayerBuilder& builder) {
    std::vector<std::string> inputs = WithScaleAndShift(builder);
    const Shape width = builder.Meta(inputs[1]).shape;
    inputs.push_back(builder.AddParameter("mean", width));
    inputs.push_back(builder.AddParameter("variance", width, 1));
    inputs.push_back(builder.AddParameter("mass", width));
    if (width[0] == 0) return builder.AddOp("assign", {builder.Input(0)}, {builder.Output(0)});
    builder.AddOp("standardize_columns", std::move(inputs), {builder.Output(0)}, builder.attrs());
  }
};

struct LayerNormLayer {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Layer normalisation (Ba et al. 2016): (X - mean) / sqrt(variance + epsilon) w + b, with "
        "the moments along the last axis. A layer named NAME owns `NAME.w`, which starts at 1, and "
        "`NAME.b`, both [width].");
    maker.AddInput("X", "[rows, ..., width].");
    maker.AddOutput("Out", "Has the shape and LoD of X.");
    DescribeNormEpsilon(maker);
  }

  static void Expand(LayerBuilder& builder) {
    builder.AddOp("standardize_rows", WithScaleAndShift(builder), {builder.Output(0)},
                  builder.attrs());
  }
};

HEDGEROW_REGISTER_OPERATOR("batch_norm", BatchNormLayer);
HEDGEROW_REGISTER_OPERATOR("layer_norm", LayerNormLayer);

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

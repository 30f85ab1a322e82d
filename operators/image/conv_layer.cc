#include "framework/operator.h"
#include "operators/image/geometry.h"

namespace hedgerow {
namespace {

class Conv {
 public:
  explicit Conv(const Attributes& attrs)
      : filters_(attrs.Get<int64_t>("filters")),
        size_(GetAxisPair(attrs, "size")),
        groups_(attrs.Get<int64_t>("groups")),
        activation_(attrs.Get<std::string>("activation")),
        bias_(attrs.Get<bool>("bias")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "A convolutional layer: activation(conv2d(X, w, b)). A layer named NAME owns the "
        "parameters `NAME.w` [filters, channels / groups, size, size] and `NAME.b` [filters]; "
        "declare them to choose their initializer, optimizer or hooks.");
    maker.AddInput("X", "[images, channels, height, width].");
    maker.AddOutput("Out", "[images, filters, windows down, windows across], with the LoD of X.");
    maker.AddAttr<int64_t>("filters", "The channels of Out.").AtLeast(1);
    AddAxisPair(maker, "size", "The window's extent: one value, or [height, width].", 1);
    ConvGeometry::DescribeAttrs(maker);
    maker.AddAttr<std::string>("activation", "The operator to end with.")
        .SetDefault("none")
        .OneOf({"none", "relu", "sigmoid", "tanh"});
    maker.AddAttr<bool>("bias", "Whether to have b.").SetDefault(true);
  }

  void Expand(LayerBuilder& builder) const {
    const Shape x = builder.Meta(builder.Input(0)).shape;
    RequireImages(x);
    Require(x[1] != kUnknown, "X has shape ", x, ", but its channels must be known");
    Require(x[1] % groups_ == 0, "the ", x[1], " channels of X cannot be shared equally among ",
            groups_, " groups");
    std::vector<std::string> inputs = {
        builder.Input(0),
        builder.AddParameter("w", {filters_, x[1] / groups_, size_[0], size_[1]})};
    if (bias_) inputs.push_back(builder.AddParameter("b", {filters_}));
    const Attributes attrs = builder.attrs().Only({"stride", "padding", "dilation", "groups"});
    if (activation_ == "none") {
      builder.AddOp("conv2d", inputs, {builder.Output(0)}, attrs);
    } else {
      builder.AddOp(activation_, {builder.Apply("conv2d", inputs, attrs)}, {builder.Output(0)});
    }
  }

 private:
  int64_t filters_;
  AxisPair size_;
  int64_t groups_;
  std::string activation_;
  bool bias_;
};

HEDGEROW_REGISTER_OPERATOR("conv", Conv);

}  // namespace
}  // namespace hedgerow

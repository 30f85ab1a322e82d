#include "framework/operator.h"

namespace hedgerow {
namespace {

class CrossNetwork {
 public:
  explicit CrossNetwork(const Attributes& attrs)
      : depth_(attrs.Get<int64_t>("depth")),
        rank_(attrs.GetOptional<int64_t>("rank")),
        most_weights_(attrs.GetOptional<int64_t>("most_weights")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "The cross layers of DCN-V2 (Wang et al. 2021). Starting from h = X, layer N makes "
        "X * (h w + b) + h. A network named NAME owns `NAME.wN` [width, width] and `NAME.bN`, "
        "from N = 1.");
    maker.AddInput("X", "[rows, width].");
    maker.AddOutput("Out", "Like X.");
    maker.AddAttr<int64_t>("depth", "The number of layers.").SetDefault(2).AtLeast(1).AtMost(100);
    maker
        .AddAttr<int64_t>("rank",
                          "Makes each w the product of `NAME.vN` [width, rank] and `NAME.uN` "
                          "[rank, width].")
        .Optional()
        .AtLeast(1);
    maker
        .AddAttr<int64_t>("most_weights",
                          "Without `rank`, a w that would be larger than this gets the highest "
                          "rank that is not.")
        .Optional()
        .AtLeast(1);
  }

  void Expand(LayerBuilder& builder) const {
    const std::string x = builder.Input(0);
    const Shape shape = builder.Meta(x).shape;
    Require(shape.rank() == 2 && shape[1] > 0, "X has shape ", shape,
            ", but must be a matrix with rows of a known size above 0");
    std::string h = x;
    for (int64_t layer = 1; layer <= depth_; ++layer) {
      const std::string crossed = builder.Apply("mul", {x, Affine(builder, h, shape[1], layer)});
      if (layer < depth_) {
        h = builder.Apply("sum", {crossed, h});
      } else {
        builder.AddOp("sum", {crossed, h}, {builder.Output(0)});
      }
    }
  }

 private:
  std::optional<int64_t> RankFor(int64_t width) const {
    if (rank_ || !most_weights_ || width * width <= *most_weights_) return rank_;
    return std::max<int64_t>(*most_weights_ / (2 * width), 1);
  }

  std::string Affine(LayerBuilder& builder, std::string h, int64_t width, int64_t layer) const {
    const auto apply = [&](const char* type, const char* parameter, const Shape& shape) {
      h = builder.Apply(type, {h, builder.AddParameter(StrCat(parameter, layer), shape)});
    };
    if (const std::optional<int64_t> rank = RankFor(width)) {
      apply("matmul", "v", {width, *rank});
      apply("matmul", "u", {*rank, width});
    } else {
      apply("matmul", "w", {width, width});
    }
    apply("add", "b", {width});
    return h;
  }

  int64_t depth_;
  std::optional<int64_t> rank_;
  std::optional<int64_t> most_weights_;
};

HEDGEROW_REGISTER_OPERATOR("cross_network", CrossNetwork);

}  // namespace
}  // namespace hedgerow

#include "framework/operator.h"

namespace hedgerow {
namespace {

class Fc {
 public:
  explicit Fc(const Attributes& attrs)
      : size_(attrs.Get<int64_t>("size")),
        activation_(attrs.Get<std::string>("activation")),
        bias_(attrs.Get<bool>("bias")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "A fully connected layer: activation(X w + b). A layer named NAME owns the parameters "
        "`NAME.w` [in, size] and `NAME.b` [size]; declare them to choose their initializer, "
        "optimizer or hooks. To share another layer's, give them as inputs. If `in` is 0, it has "
        "no w.");
    maker.AddInput("X", "[rows, in]. Any other rank is flattened to that.");
    maker.AddInput("W", "[in, size], in place of its own w.").Optional();
    maker.AddInput("B", "[size], in place of its own b.").Optional();
    maker.AddOutput("Out", "[rows, size], with the LoD of X.");
    maker.AddAttr<int64_t>("size", "The outputs for each row.").AtLeast(1);
    maker.AddAttr<std::string>("activation", "The operator to end with.")
        .SetDefault("none")
        .OneOf({"none", "relu", "prelu", "sigmoid", "tanh"});
    maker.AddAttr<bool>("bias", "Whether to have b.").SetDefault(true);
    maker.Declare(OpTrait::kSizeIsWidth);
  }

  void Expand(LayerBuilder& builder) const {
    std::string value = builder.Input(0);
    const Shape shape = builder.Meta(value).shape;
    Require(shape.rank() >= 1 && shape.RowElements() != kUnknown, "X has shape ", shape,
            ", but must have rows of a known size");
    Require(bias_ || builder.Input(2).empty(), "B is ", Quoted{builder.Input(2)},
            ", but 'bias' is false");
    if (shape.rank() != 2) value = builder.Apply("flatten", {value});

    // Applies one operator to the value so far. The last one writes the layer's output.
    const auto chain = [&](const std::string& type, std::vector<std::string> inputs, bool last) {
      inputs.insert(inputs.begin(), value);
      if (last) {
        builder.AddOp(type, std::move(inputs), {builder.Output(0)});
      } else {
        value = builder.Apply(type, std::move(inputs));
      }
    };
    const bool linear = activation_ == "none";
    chain("matmul", {Weights(builder, 1, "w", {shape.RowElements(), size_})}, linear && !bias_);
    if (bias_) chain("add", {Weights(builder, 2, "b", {size_})}, linear);
    if (!bias_) builder.OmitParameter("b");
    if (!linear) chain(activation_, {}, true);
  }

 private:
  // The variable given as an input, or else a parameter of the layer's own.
  static std::string Weights(LayerBuilder& builder, size_t input, const char* suffix,
                             const Shape& shape) {
    std::string given = builder.Input(input);
    if (given.empty()) return builder.AddParameter(suffix, shape);
    Require(builder.Meta(given).shape == shape, "its ", suffix, " needs the shape ", shape,
            ", but ", Quoted{given}, " has the shape ", builder.Meta(given).shape);
    return given;
  }

  int64_t size_;
  std::string activation_;
  bool bias_;
};

HEDGEROW_REGISTER_OPERATOR("fc", Fc);

}  // namespace
}  // namespace hedgerow

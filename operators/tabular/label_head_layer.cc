#include "operators/tabular/label_facts.h"

namespace hedgerow {
namespace {

using Ints = std::vector<int64_t>;

class LabelHead {
 public:
  explicit LabelHead(const Attributes& attrs) : label_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "The last layer and the loss of an ensemble, for whatever the label is: `log_loss` for a "
        "binary one, `softmax_cross_entropy` for classes, and for a number `squared_loss` in units "
        "of its deviation. Each member learns the label by itself, and the prediction comes from "
        "the mean of their scores. A layer named NAME owns `NAME.w`, and `NAME.b`, which starts at "
        "the base rate.");
    maker.AddInput("X", "[rows, members, in], or [rows, in] for one member.");
    maker.AddInput("Label", "[rows, 1].");
    maker.AddInput("Weight", "Like Label: a factor for each loss, or else 1.").Optional();
    maker
        .AddInput("Offset",
                  "[rows, 1]: added to all scores, for a number in eighths of its deviation.")
        .Optional();
    maker.AddOutput("Prediction", "[rows, 1], or for classes [rows, classes].");
    maker.AddOutput("Loss", "The mean of the members' losses.");
    maker.AddAttr<std::string>("reduction", "How a member's losses of the examples combine.")
        .SetDefault("mean")
        .OneOf({"mean", "sum"});
    maker.AddAttr<std::string>("label", "What a new model takes the label for.")
        .SetDefault("guess")
        .OneOf({"guess", "binary", "classes", "value"});
    maker.AddAttr<int64_t>("size", "With `classes`: the labels are the whole numbers below this.")
        .Optional()
        .AtLeast(2)
        .AtMost(1 << 16);
    LabelFacts::Describe(maker);
    maker.Declare(OpTrait::kFollowsLabel);
    maker.Declare(OpTrait::kSizeIsWidth);
  }

  void Expand(LayerBuilder& builder) const {
    const std::string scores = Scores(builder);
    const std::string mean = builder.Apply("reduce_mean", {scores}, {{"axis", 1}});
    if (label_.std) {
      builder.AddOp("scale", {mean}, {builder.Output(0)},
                    {{"scale", *label_.std}, {"bias", label_.means[0]}});
    } else {
      builder.AddOp(label_.has_classes() ? "softmax" : "sigmoid", {mean}, {builder.Output(0)});
    }
    AddLoss(builder, scores);
  }

 private:
  // [rows, members, width].
  std::string Scores(LayerBuilder& builder) const {
    std::string x = builder.Input(0);
    if (builder.Meta(x).shape.rank() == 2)
      x = builder.Apply("reshape", {x}, {{"shape", Ints{0, 1, -1}}});
    const Shape shape = builder.Meta(x).shape;
    Require(shape.rank() == 3, "X has shape ", shape, ", but must be [rows, members, in]");
    const double bound = 1 / static_cast<double>(std::max<int64_t>(shape[2], 1));
    const std::string w =
        builder.AddParameter("w", {shape[1], shape[2], label_.width()},
                             {"uniform_random", {{"min", -bound}, {"max", bound}}});
    std::vector<double> start;
    start.reserve(label_.means.size());
    for (const double mean : label_.means)
      start.push_back(label_.std ? 0 : std::log(label_.has_classes() ? mean : mean / (1 - mean)));
    const std::string b =
        builder.AddParameter("b", {label_.width()}, {"values", {{"values", start}}});
    // The last bits of a product with one column would depend on the batch's other rows.
    const std::string product =
        label_.has_classes()
            ? builder.Apply("member_matmul", {x, w})
            : builder.Apply("reduce_sum",
                            {builder.Apply("mul", {x, builder.Apply("flatten", {w})})},
                            {{"axis", 2}, {"keep_dims", true}});
    std::string scores = builder.Apply("add", {product, b});
    if (builder.Input(3).empty()) return scores;
    std::string offset = builder.Apply("reshape", {builder.Input(3)}, {{"shape", Ints{0, 1, 1}}});
    // Squared loss does not level off as log loss does, so steps that suit that one overshoot.
    if (label_.std) offset = builder.Apply("scale", {offset}, {{"scale", 0.125}});
    return builder.Apply("add", {scores, offset});
  }

  void AddLoss(LayerBuilder& builder, const std::string& scores) const {
    std::string label = builder.Input(1);
    Require(Compatible(builder.Meta(label).shape, {kUnknown, 1}), "Label has shape ",
            builder.Meta(label).shape, ", but must be one label for each row");
    if (label_.std) {
      label = builder.Apply("scale", {label}, {{"bias", -label_.means[0]}});
      label = builder.Apply("scale", {label}, {{"scale", 1 / *label_.std}});
    }
    const int64_t members = builder.Meta(scores).shape[1];
    const Attributes reduction = builder.attrs().Only({"reduction"});
    std::vector<std::string> losses;
    int64_t shares = members;
    if (label_.has_classes()) {
      // A softmax takes one row for each label, so each member has a loss of its own.
      for (const std::string& part : builder.ApplyForParts("split", {scores}, members)) {
        losses.push_back(builder.Apply("softmax_cross_entropy",
                                       {builder.Apply("flatten", {part}), label, builder.Input(2)},
                                       reduction));
      }
    } else {
      const std::string flat = builder.Apply("flatten", {scores});
      const auto for_each_member = [&](const std::string& name) {
        return name.empty() ? name : builder.Apply("broadcast_like", {name, flat});
      };
      losses = {builder.Apply(label_.std ? "squared_loss" : "log_loss",
                              {flat, for_each_member(label), for_each_member(builder.Input(2))},
                              reduction)};
      if (reduction.Get<std::string>("reduction") == "mean") shares = 1;
    }
    builder.AddOp("scale", {builder.Apply("sum", losses)}, {builder.Output(1)},
                  {{"scale", 1 / static_cast<double>(shares)}});
  }

  LabelFacts label_;
};

HEDGEROW_REGISTER_OPERATOR("label_head", LabelHead);

}  // namespace
}  // namespace hedgerow

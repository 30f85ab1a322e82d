#pragma once

#include "framework/operator.h"
#include "operators/loss_reduction.h"

// A loss and its gradient, with weights and reductions, around a Formula that gives a loss for each
// label. That is made from the attributes, and has these members:
//
//   kType, kComment, kScores   the operator's name, its description, and its first input's name
//   DescribeInputs(maker)      the scores, the labels, and any attributes
//   InferLosses(context)       checks those two, and returns the losses' shape and LoD
//   Losses(context, out)       refuses bad labels
//   Gradient(context, loss_grad, stride)   that of loss i is loss_grad[i x stride]
namespace hedgerow {

// Whether two shapes can have the same rows, with as many elements in each.
bool PairUp(const Shape& a, const Shape& b);

// What does not depend on the formula.
class LossCombiner {
 public:
  explicit LossCombiner(const Attributes& attrs) : reduction_(attrs) {}

  static void DescribeWeight(OpMaker& maker);
  VarMeta InferLoss(const ShapeContext& context, const VarMeta& losses, size_t weight) const;

  void Forward(KernelContext& context, FunctionRef<void(float*)> losses);
  void Backward(KernelContext& context, FunctionRef<void(const float*, int64_t)> gradient) const;

 private:
  float Divided(float sum, const float* weights, int64_t count) const;

  LossReduction reduction_;
  LoDTensor losses_;
  std::vector<float> scratch_;
};

template <typename Formula>
class LossOp {
 public:
  explicit LossOp(const Attributes& attrs) : formula_(attrs), combiner_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(Formula::kComment);
    Formula::DescribeInputs(maker);
    LossCombiner::DescribeWeight(maker);
    maker.AddOutput("Loss", StrCat("A scalar; with no reduction, a loss for each label, with the "
                                   "LoD of ",
                                   Formula::kScores, "."));
  }

  void InferShape(ShapeContext& context) const {
    context.SetOutput(
        0, combiner_.InferLoss(context, Formula::InferLosses(context), kLossWeightInput));
  }

  static void MakeGradient(GradientMaker& maker) {
    std::vector<std::string> inputs = {maker.Input(0), maker.Input(1), maker.OutputGrad(0)};
    if (!maker.Input(kLossWeightInput).empty()) inputs.push_back(maker.Input(kLossWeightInput));
    maker.AddOp(StrCat(Formula::kType, "_grad"), std::move(inputs), {maker.InputGrad(0)},
                maker.attrs());
  }

  void Run(KernelContext& context) {
    combiner_.Forward(context, [&](float* losses) { formula_.Losses(context, losses); });
  }

 private:
  Formula formula_;
  LossCombiner combiner_;
};

template <typename Formula>
class LossGradOp {
 public:
  explicit LossGradOp(const Attributes& attrs) : formula_(attrs), combiner_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(StrCat("The gradient of `", Formula::kType, "`."));
    Formula::DescribeInputs(maker);
    maker.AddInput("LossGrad", "The gradient of Loss.");
    LossCombiner::DescribeWeight(maker);
    maker.AddOutput(StrCat(Formula::kScores, "Grad"),
                    StrCat("The gradient of ", Formula::kScores, "."));
  }

  void InferShape(ShapeContext& context) const {
    const VarMeta loss =
        combiner_.InferLoss(context, Formula::InferLosses(context), kLossGradWeightInput);
    context.RequireShape(kLossGradInput, "LossGrad", loss.shape);
    context.SetOutput(0, context.Input(0));
  }

  void Run(KernelContext& context) {
    combiner_.Backward(context, [&](const float* loss_grad, int64_t stride) {
      formula_.Gradient(context, loss_grad, stride);
    });
  }

 private:
  Formula formula_;
  LossCombiner combiner_;
};

}  // namespace hedgerow

// The losses that hold each score against a label of its own.

#include "kernels/cpu/binary.h"
#include "kernels/cpu/log_loss.h"
#include "kernels/cpu/unary.h"
#include "kernels/math/labels.h"
#include "operators/bad_values.h"
#include "operators/loss_op.h"

namespace hedgerow {
namespace {

VarMeta InferPairedLosses(const ShapeContext& context, const char* port, const char* score) {
  Require(PairUp(context.InputShape(0), context.InputShape(1)), port, " has shape ",
          context.InputShape(0), " and Label has shape ", context.InputShape(1), ", but each ",
          score, " needs one label");
  return context.Input(0);
}

// Turns the derivatives of the losses, in the output, into the gradient of the scores.
void ApplyLossGrad(KernelContext& context, const float* loss_grad, int64_t stride) {
  const int64_t n = context.Output(0).size();
  float* out = context.OutputData(0);
  if (stride == 0) return cpu::Affine(out, *loss_grad, 0, n, out);
  cpu::Binary(cpu::BinaryOp::kMul, out, loss_grad, n, out);
}

struct LogLossFormula {
  static constexpr const char* kType = "log_loss";
  static constexpr const char* kScores = "Logits";
  static constexpr const char* kComment =
      "The cross-entropy of sigmoid(Logits) against Label. It stays exact for large logits, and "
      "an empty batch gives 0. A label outside 0 to 1 is refused.";

  explicit LogLossFormula(const Attributes& /*attrs*/) {}

  static void DescribeInputs(OpMaker& maker) {
    maker.AddInput(kScores, "Scores before the sigmoid, such as [examples, tasks].");
    maker.AddInput("Label", "From 0 to 1, with the rows and as many elements as Logits.")
        .NoGradient();
  }

  static VarMeta InferLosses(const ShapeContext& context) {
    return InferPairedLosses(context, kScores, "logit");
  }

  static void Losses(const KernelContext& context, float* losses) {
    const int64_t n = context.Input(0).size();
    const float* labels = context.InputData(1);
    for (int64_t i = 0; i < n; ++i) {
      if (!math::IsProbability(labels[i])) RefuseProbability(labels[i], i);
    }
    cpu::LogLoss(context.InputData(0), labels, n, losses);
  }

  static void Gradient(KernelContext& context, const float* loss_grad, int64_t stride) {
    const int64_t n = context.Input(0).size();
    float* out = context.OutputData(0);
    cpu::Unary(cpu::UnaryOp::kSigmoid, context.InputData(0), n, out);
    cpu::Binary(cpu::BinaryOp::kSub, out, context.InputData(1), n, out);
    ApplyLossGrad(context, loss_grad, stride);
  }
};

struct SquaredLossFormula {
  static constexpr const char* kType = "squared_loss";
  static constexpr const char* kScores = "Prediction";
  static constexpr const char* kComment =
      "(Prediction - Label)^2, for regression. An empty batch gives 0. A label that is not finite "
      "is refused.";

  explicit SquaredLossFormula(const Attributes& /*attrs*/) {}

  static void DescribeInputs(OpMaker& maker) {
    maker.AddInput(kScores, "Any numbers, such as [examples, tasks].");
    maker.AddInput("Label", "Has the rows and as many elements as Prediction.").NoGradient();
  }

  static VarMeta InferLosses(const ShapeContext& context) {
    return InferPairedLosses(context, kScores, "prediction");
  }

  static void Losses(const KernelContext& context, float* losses) {
    const int64_t n = context.Input(0).size();
    const float* labels = context.InputData(1);
    for (int64_t i = 0; i < n; ++i) {
      if (!math::IsTarget(labels[i])) RefuseTarget(labels[i], i);
    }
    cpu::Binary(cpu::BinaryOp::kSub, context.InputData(0), labels, n, losses);
    cpu::Unary(cpu::UnaryOp::kSquare, losses, n, losses);
  }

  static void Gradient(KernelContext& context, const float* loss_grad, int64_t stride) {
    const int64_t n = context.Input(0).size();
    float* out = context.OutputData(0);
    cpu::Binary(cpu::BinaryOp::kSub, context.InputData(0), context.InputData(1), n, out);
    cpu::Affine(out, 2, 0, n, out);
    ApplyLossGrad(context, loss_grad, stride);
  }
};

HEDGEROW_REGISTER_OPERATOR("log_loss", LossOp<LogLossFormula>);
HEDGEROW_REGISTER_KERNEL("log_loss", kCpu, float, &LossOp<LogLossFormula>::Run);
HEDGEROW_REGISTER_OPERATOR("log_loss_grad", LossGradOp<LogLossFormula>);
HEDGEROW_REGISTER_KERNEL("log_loss_grad", kCpu, float, &LossGradOp<LogLossFormula>::Run);
HEDGEROW_REGISTER_OPERATOR("squared_loss", LossOp<SquaredLossFormula>);
HEDGEROW_REGISTER_KERNEL("squared_loss", kCpu, float, &LossOp<SquaredLossFormula>::Run);
HEDGEROW_REGISTER_OPERATOR("squared_loss_grad", LossGradOp<SquaredLossFormula>);
HEDGEROW_REGISTER_KERNEL("squared_loss_grad", kCpu, float, &LossGradOp<SquaredLossFormula>::Run);

}  // namespace
}  // namespace hedgerow

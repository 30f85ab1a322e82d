#include "framework/operator.h"
#include "kernels/cpu/binary.h"
#include "kernels/cpu/log_loss.h"
#include "kernels/cpu/unary.h"
#include "kernels/math/labels.h"
#include "operators/bad_values.h"
#include "operators/loss_reduction.h"

namespace hedgerow {
namespace {

// The inputs and the attribute that the loss and its gradient share.
class LogLossBase {
 public:
  explicit LogLossBase(const Attributes& attrs) : reduction_(attrs) {}

 protected:
  static void DescribeInputs(OpMaker& maker) {
    maker.AddInput("Logits", "Scores before the sigmoid.");
    maker.AddInput("Label", "From 0 to 1, with the rows and as many elements as Logits.")
        .NoGradient();
    LossReduction::Describe(maker);
  }

  VarMeta InferLoss(const ShapeContext& context) const {
    const Shape& logits = context.InputShape(0);
    const Shape& label = context.InputShape(1);
    const bool fits = logits.rank() == 0 || label.rank() == 0
                          ? Compatible(logits.elements(), label.elements())
                          : Compatible(logits[0], label[0]) &&
                                Compatible(logits.RowElements(), label.RowElements());
    Require(fits, "Logits has shape ", logits, " and Label has shape ", label,
            ", but each logit needs one label");
    return reduction_.none() ? context.Input(0) : VarMeta();
  }

  LossReduction& reduction() { return reduction_; }

 private:
  LossReduction reduction_;
};

class LogLoss : public LogLossBase {
 public:
  using LogLossBase::LogLossBase;

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "The cross-entropy of sigmoid(Logits) against Label. It stays exact for large logits, and "
        "an empty batch gives 0. A label outside 0 to 1 is refused.");
    DescribeInputs(maker);
    maker.AddOutput("Loss", "A scalar; with no reduction, has the shape and LoD of Logits.");
  }

  void InferShape(ShapeContext& context) const { context.SetOutput(0, InferLoss(context)); }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("log_loss_grad", {maker.Input(0), maker.Input(1), maker.OutputGrad(0)},
                {maker.InputGrad(0)}, maker.attrs());
  }

  void Run(KernelContext& context) {
    const int64_t n = context.Input(0).size();
    const float* labels = context.InputData(1);
    for (int64_t i = 0; i < n; ++i) {
      if (!math::IsProbability(labels[i])) RefuseProbability(labels[i], i);
    }
    reduction().Run(n, context.OutputData(0),
                    [&](float* losses) { cpu::LogLoss(context.InputData(0), labels, n, losses); });
  }
};

struct LogLossGrad : LogLossBase {
  using LogLossBase::LogLossBase;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `log_loss`.");
    DescribeInputs(maker);
    maker.AddInput("LossGrad", "The gradient of Loss.");
    maker.AddOutput("LogitsGrad", "The gradient of Logits.");
  }

  void InferShape(ShapeContext& context) const {
    context.RequireShape(2, "LossGrad", InferLoss(context).shape);
    context.SetOutput(0, context.Input(0));
  }

  void Run(KernelContext& context) {
    const int64_t n = context.Input(0).size();
    const float* loss_grad = context.InputData(2);
    float* out = context.OutputData(0);
    cpu::Unary(cpu::UnaryOp::kSigmoid, context.InputData(0), n, out);
    cpu::Binary(cpu::BinaryOp::kSub, out, context.InputData(1), n, out);
    if (reduction().none()) {
      cpu::Binary(cpu::BinaryOp::kMul, out, loss_grad, n, out);
    } else {
      cpu::Affine(out, *loss_grad / reduction().Divisor(n), 0, n, out);
    }
  }
};

HEDGEROW_REGISTER_OPERATOR("log_loss", LogLoss);
HEDGEROW_REGISTER_KERNEL("log_loss", kCpu, float, &LogLoss::Run);
HEDGEROW_REGISTER_OPERATOR("log_loss_grad", LogLossGrad);
HEDGEROW_REGISTER_KERNEL("log_loss_grad", kCpu, float, &LogLossGrad::Run);

}  // namespace
}  // namespace hedgerow

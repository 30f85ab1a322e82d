#include "framework/operator.h"
#include "kernels/cpu/binary.h"
#include "kernels/cpu/log_loss.h"
#include "kernels/cpu/softmax.h"
#include "kernels/cpu/unary.h"

namespace hedgerow {
namespace {

struct LogLoss : LossFunction {
  static constexpr LossKind kKind = LossKind::kBinary;

  static void Describe(AttrMaker& maker) {
    maker.AddComment(
        "The cross-entropy of sigmoid(Logits) against Label. It stays exact for large logits, and "
        "an empty batch gives 0. A label outside 0 to 1 is refused.");
  }

  void Losses(const LossBatch& batch, float* out) override {
    cpu::LogLoss(batch.scores, batch.labels, batch.count, out);
  }

  void Derivatives(const LossBatch& batch, float factor, float* out) override {
    cpu::Unary(cpu::UnaryOp::kSigmoid, batch.scores, batch.count, out);
    cpu::Binary(cpu::BinaryOp::kSub, out, batch.labels, batch.count, out);
    cpu::Affine(out, factor, 0, batch.count, out);
  }
};

struct SquaredLoss : LossFunction {
  static constexpr LossKind kKind = LossKind::kValue;

  static void Describe(AttrMaker& maker) {
    maker.AddComment(
        "(Prediction - Label)^2, for regression. An empty batch gives 0. A label that is not "
        "finite "
        "is refused.");
  }

  void Losses(const LossBatch& batch, float* out) override {
    cpu::Binary(cpu::BinaryOp::kSub, batch.scores, batch.labels, batch.count, out);
    cpu::Unary(cpu::UnaryOp::kSquare, out, batch.count, out);
  }

  void Derivatives(const LossBatch& batch, float factor, float* out) override {
    cpu::Binary(cpu::BinaryOp::kSub, batch.scores, batch.labels, batch.count, out);
    cpu::Affine(out, 2, 0, batch.count, out);
    cpu::Affine(out, factor, 0, batch.count, out);
  }
};

class SoftmaxCrossEntropy : public LossFunction {
 public:
  static constexpr LossKind kKind = LossKind::kClasses;

  explicit SoftmaxCrossEntropy(const Attributes& attrs)
      : smoothing_(attrs.Get<float>("label_smoothing")) {}

  static void Describe(AttrMaker& maker) {
    maker.AddComment(
        "The cross-entropy of softmax(Logits) against each example's class. It stays exact for "
        "large logits, and an empty batch gives 0. A label that is no class is refused.");
    maker.AddAttr<float>("label_smoothing", "The part of the target that all classes share.")
        .SetDefault(0)
        .AtLeast(0)
        .AtMost(1);
  }

  void Losses(const LossBatch& batch, float* out) override {
    scratch_.Resize({batch.count, batch.width});
    cpu::CrossEntropy(Smoothed(batch), scratch_.data(), out);
  }

  void Derivatives(const LossBatch& batch, float factor, float* out) override {
    cpu::CrossEntropyGrad(Smoothed(batch), &factor, 0, out);
  }

 private:
  cpu::Classification Smoothed(const LossBatch& batch) const {
    return {batch.scores, batch.classes, batch.count, batch.width, smoothing_};
  }

  float smoothing_;
  LoDTensor scratch_;
};

HEDGEROW_REGISTER_LOSS("log_loss", LogLoss);
HEDGEROW_REGISTER_LOSS("squared_loss", SquaredLoss);
HEDGEROW_REGISTER_LOSS("softmax_cross_entropy", SoftmaxCrossEntropy);

}  // namespace
}  // namespace hedgerow

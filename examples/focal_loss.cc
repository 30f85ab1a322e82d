// A user's loss, built as a plug-in. See docs/guides/writing-an-operator.md.

#include "framework/operator.h"

namespace hedgerow {
namespace {

class FocalLoss : public LossFunction {
 public:
  static constexpr LossKind kKind = LossKind::kBinary;

  explicit FocalLoss(const Attributes& attrs) : gamma_(attrs.Get<float>("gamma")) {}

  static void Describe(AttrMaker& maker) {
    maker.AddComment("Log loss that counts easy examples for less (Lin et al. 2017).");
    maker.AddAttr<float>("gamma", "How much less; 0 gives log loss.").SetDefault(2).AtLeast(0);
  }

  void Losses(const LossBatch& batch, float* out) override {
    for (int64_t i = 0; i < batch.count; ++i) {
      const float y = batch.labels[i];
      out[i] = y * Cost(batch.scores[i]) + (1 - y) * Cost(-batch.scores[i]);
    }
  }

  void Derivatives(const LossBatch& batch, float factor, float* out) override {
    for (int64_t i = 0; i < batch.count; ++i) {
      const float y = batch.labels[i];
      out[i] = factor * (y * Slope(batch.scores[i]) - (1 - y) * Slope(-batch.scores[i]));
    }
  }

 private:
  static float Sigmoid(float z) { return 1 / (1 + std::exp(-z)); }
  static float LogSigmoid(float z) {
    return std::fmin(z, 0.0F) - std::log1p(std::exp(-std::abs(z)));
  }

  // The loss of a positive example with the logit z, and its derivative.
  float Cost(float z) const { return -std::pow(Sigmoid(-z), gamma_) * LogSigmoid(z); }
  float Slope(float z) const {
    return std::pow(Sigmoid(-z), gamma_) * (gamma_ * Sigmoid(z) * LogSigmoid(z) - Sigmoid(-z));
  }

  float gamma_;
};

HEDGEROW_REGISTER_LOSS("focal_loss", FocalLoss);

}  // namespace
}  // namespace hedgerow

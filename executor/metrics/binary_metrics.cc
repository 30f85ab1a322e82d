#include "executor/metrics/binary_metrics.h"

#include <cmath>

#include "executor/metrics/probability_loss.h"
#include "framework/error.h"
#include "kernels/cpu/log_loss.h"

namespace hedgerow {
namespace {

double CrossEntropy(double label, double probability) {
  return (label > 0 ? label * LossOfProbability(probability) : 0) +
         (label < 1 ? (1 - label) * LossOfProbability(1 - probability) : 0);
}

}  // namespace

BinaryMetrics::BinaryMetrics(TaskKind kind, Detail detail) : values_(detail) {
  if (kind == TaskKind::kBinary) ranking_.emplace(detail);
}

inline void BinaryMetrics::Check(const Scored& batch, size_t example, int64_t number) const {
  if (!batch.logits.empty() && std::isnan(batch.logits[example])) {
    throw Error(StrCat("the prediction for example ", number, " is NaN"));
  }
  const float probability = batch.predictions[example];
  Require(probability >= 0 && probability <= 1, "the prediction for example ", number, " is ",
          probability, ", which is not a probability between 0 and 1; end with a `sigmoid`");
  const float label = batch.labels[example];
  // Written so that the label itself, which is hard to predict, decides no branch.
  const float spread = label * (1 - label);
  Require(ranking_ ? spread == 0 : spread >= 0, "the label of example ", number, " is ", label,
          ranking_ ? " and not 0 or 1" : " and not between 0 and 1");
}

void BinaryMetrics::Add(const Scored& batch) {
  const int64_t first = values_.seen() + 1;
  values_.Add(batch);
  losses_.resize(batch.logits.size());
  cpu::LogLoss(batch.logits.data(), batch.labels.data(), std::ssize(losses_), losses_.data());
  double loss_sum = loss_sum_;
  double correct = correct_;
  for (size_t i = 0; i < batch.labels.size(); ++i) {
    const double weight = batch.weight(i);
    if (weight == 0) continue;
    Check(batch, i, first + static_cast<int64_t>(i));
    const float label = batch.labels[i];
    const float probability = batch.predictions[i];
    const bool from_logit = !losses_.empty() && std::isfinite(losses_[i]);
    loss_sum += weight * (from_logit ? losses_[i] : CrossEntropy(label, probability));
    correct += weight * static_cast<int>((probability > 0.5F) == (label > 0.5F));
  }
  loss_sum_ = loss_sum;
  correct_ = correct;
  if (ranking_) ranking_->Add(batch);
}

TaskReport BinaryMetrics::Report() {
  TaskReport report = values_.Report();
  if (report.examples == 0) return report;
  report.loss = report.logloss = loss_sum_ / values_.weight();
  const double rate = values_.mean_label();
  report.normalised_entropy = NormalisedEntropy(*report.logloss, std::array{rate, 1 - rate});
  if (!ranking_) return report;
  report.accuracy = correct_ / values_.weight();
  ranking_->Report(report);
  return report;
}

}  // namespace hedgerow

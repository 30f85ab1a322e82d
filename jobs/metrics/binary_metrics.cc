#include "jobs/metrics/binary_metrics.h"

#include <algorithm>
#include <cmath>

#include "framework/base/error.h"
#include "jobs/metrics/probability_loss.h"
#include "kernels/cpu/log_loss.h"

namespace hedgerow {
namespace {

double CrossEntropy(double label, double probability) {
  return (label > 0 ? label * LossOfProbability(probability) : 0) +
         (label < 1 ? (1 - label) * LossOfProbability(1 - probability) : 0);
}

// 1 for a right prediction, and otherwise 0.
int Hit(float label, float probability) {
  return 1 ^ static_cast<int>(label > 0.5F) ^ static_cast<int>(probability > 0.5F);
}

}  // namespace

BinaryMetrics::BinaryMetrics(TaskKind kind, Detail detail) : values_(detail) {
  if (kind == TaskKind::kBinary) ranking_.emplace(detail);
}

void BinaryMetrics::Add(const Scored& batch) {
  const int64_t first = values_.seen() + 1;
  values_.Add(batch);
  losses_.resize(batch.logits.size());
  cpu::LogLoss(batch.logits.data(), batch.labels.data(), std::ssize(losses_), losses_.data());
  if (losses_.empty() || !AddAtOnce(batch)) {
    for (size_t i = 0; i < batch.labels.size(); ++i) {
      if (batch.weight(i) != 0) AddExample(batch, i, first + static_cast<int64_t>(i));
    }
  }
  if (ranking_) ranking_->Add(batch);
}

bool BinaryMetrics::AddAtOnce(const Scored& batch) {
  double loss_sum = loss_sum_;
  double correct = correct_;
  // Both stay 0 for probabilities, and labels of 0 or 1.
  float outside = 0;
  float between = 0;
  for (size_t i = 0; i < batch.labels.size(); ++i) {
    const double weight = batch.weight(i);
    const float label = batch.labels[i];
    const float probability = batch.predictions[i];
    loss_sum += weight * losses_[i];
    correct += weight * Hit(label, probability);
    outside = std::min(outside, std::min(label * (1 - label), probability * (1 - probability)));
    between = std::max(between, label * (1 - label));
  }
  if (!std::isfinite(loss_sum) || outside < 0 || (ranking_ && between > 0)) return false;
  loss_sum_ = loss_sum;
  correct_ = correct;
  return true;
}

void BinaryMetrics::AddExample(const Scored& batch, size_t example, int64_t number) {
  if (!batch.logits.empty() && std::isnan(batch.logits[example])) {
    throw Error(StrCat("the prediction for example ", number, " is NaN"));
  }
  const float probability = batch.predictions[example];
  Require(probability >= 0 && probability <= 1, "the prediction for example ", number, " is ",
          probability, ", which is not a probability between 0 and 1; end with a `sigmoid`");
  const float label = batch.labels[example];
  Require(ranking_ ? label == 0 || label == 1 : label >= 0 && label <= 1, "the label of example ",
          number, " is ", label, ranking_ ? " and not 0 or 1" : " and not between 0 and 1");
  const double weight = batch.weight(example);
  const bool from_logit = !losses_.empty() && std::isfinite(losses_[example]);
  loss_sum_ += weight * (from_logit ? losses_[example] : CrossEntropy(label, probability));
  correct_ += weight * Hit(label, probability);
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

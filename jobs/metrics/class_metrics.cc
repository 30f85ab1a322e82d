#include "jobs/metrics/class_metrics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "framework/base/error.h"
#include "jobs/metrics/probability_loss.h"

namespace hedgerow {
namespace {

void CheckDistribution(std::span<const float> probabilities, int64_t number) {
  constexpr double kRounding = 1e-3;
  double sum = 0;
  for (const float probability : probabilities) {
    if (std::isnan(probability)) {
      throw Error(StrCat("the prediction for example ", number, " is NaN"));
    }
    Require(probability >= 0 && probability <= 1, "the prediction for example ", number, " holds ",
            probability, ", which is not a probability between 0 and 1; end with a `softmax`");
    sum += probability;
  }
  Require(std::abs(sum - 1) <= kRounding, "the probabilities of the classes for example ", number,
          " sum to ", static_cast<float>(sum), " and not 1; end with a `softmax`");
}

double LossOfLogits(std::span<const float> logits, size_t label) {
  const double largest = std::ranges::max(logits);
  double sum = 0;
  for (const float logit : logits) sum += std::exp(logit - largest);
  return largest - logits[label] + std::log(sum);
}

}  // namespace

ClassMetrics::ClassMetrics(int64_t classes, Detail detail)
    : weights_(static_cast<size_t>(classes)), curve_(detail) {
  if (classes == 2) ranking_.emplace(detail);
}

void ClassMetrics::Add(const Scored& batch) {
  for (size_t i = 0; i < batch.labels.size(); ++i) {
    ++seen_;
    if (batch.weight(i) != 0) AddExample(batch, i);
  }
  if (ranking_) ranking_->Add(batch);
}

void ClassMetrics::AddExample(const Scored& batch, size_t example) {
  const size_t classes = weights_.size();
  const std::span<const float> row = batch.predictions.subspan(example * classes, classes);
  CheckDistribution(row, seen_);
  const double given = batch.labels[example];
  Require(given >= 0 && given < static_cast<double>(classes) && given == std::floor(given),
          "the label of example ", seen_, " is ", batch.labels[example],
          " and not a class from 0 to ", classes - 1);
  const auto label = static_cast<size_t>(given);
  const float weight = batch.weight(example);
  // A logit of minus infinity rules its class out.
  const bool exact =
      !batch.logits.empty() && std::isfinite(batch.logits[example * classes + label]);
  loss_sum_ +=
      weight * (exact ? LossOfLogits(batch.logits.subspan(example * classes, classes), label)
                      : LossOfProbability(row[label]));
  const float& likeliest = *std::ranges::max_element(row);
  const float right = &likeliest == &row[label] ? 1 : 0;
  correct_ += weight * right;
  curve_.Add(likeliest, right, weight);
  weights_[label] += weight;
  ++examples_;
}

TaskReport ClassMetrics::Report() {
  TaskReport report;
  report.examples = examples_;
  if (examples_ == 0) return report;
  const double weight = std::accumulate(weights_.begin(), weights_.end(), 0.0);
  std::vector<double> shares = weights_;
  for (double& share : shares) share /= weight;
  report.loss = report.logloss = loss_sum_ / weight;
  report.normalised_entropy = NormalisedEntropy(*report.logloss, shares);
  report.accuracy = correct_ / weight;
  report.calibration_curve = curve_.Points();
  if (ranking_) ranking_->Report(report);
  return report;
}

}  // namespace hedgerow

#include "executor/metrics/class_metrics.h"

#include <algorithm>
#include <cmath>

#include "executor/metrics/probability_loss.h"
#include "framework/error.h"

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

void ClassMetrics::Add(std::span<const float> labels, std::span<const float> probabilities,
                       std::span<const float> logits) {
  if (labels.empty()) return;
  const size_t classes = probabilities.size() / labels.size();
  classes_ = static_cast<int64_t>(classes);
  for (size_t i = 0; i < labels.size(); ++i) {
    const std::span<const float> row = probabilities.subspan(i * classes, classes);
    CheckDistribution(row, ++examples_);
    const double given = labels[i];
    Require(given >= 0 && given < static_cast<double>(classes) && given == std::floor(given),
            "the label of example ", examples_, " is ", labels[i], " and not a class from 0 to ",
            classes - 1);
    const auto label = static_cast<size_t>(given);
    // A logit of minus infinity rules its class out.
    const bool exact = !logits.empty() && std::isfinite(logits[i * classes + label]);
    loss_sum_ += exact ? LossOfLogits(logits.subspan(i * classes, classes), label)
                       : LossOfProbability(row[label]);
    correct_ += &*std::ranges::max_element(row) == &row[label] ? 1 : 0;
  }
}

EvalReport ClassMetrics::Report() const {
  const auto examples = static_cast<double>(std::max<int64_t>(examples_, 1));
  return {.examples = examples_,
          .auc = std::nullopt,
          .logloss = loss_sum_ / examples,
          .accuracy = static_cast<double>(correct_) / examples,
          .classes = classes_};
}

}  // namespace hedgerow

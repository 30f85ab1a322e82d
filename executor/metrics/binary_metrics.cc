#include "executor/metrics/binary_metrics.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "executor/metrics/probability_loss.h"
#include "framework/error.h"

namespace hedgerow {
namespace {

uint32_t OrderedBits(float score) {
  constexpr uint32_t kSign = uint32_t{1} << 31;
  const auto bits = std::bit_cast<uint32_t>(score);
  // Negating the magnitude makes -0 tie with 0.
  return (bits & kSign) != 0 ? kSign - (bits ^ kSign) : kSign + bits;
}

double LossOfLogit(bool positive, float logit) {
  const float against = positive ? -logit : logit;
  return double{std::max(against, 0.0F)} + std::log1p(std::exp(-std::abs(against)));
}

// The share of (positive, negative) pairs in the right order, a tie counting half.
double AreaUnderCurve(std::span<const uint32_t> sorted_negatives,
                      std::span<const uint32_t> sorted_positives) {
  __uint128_t half_pairs = 0;
  size_t below = 0;
  size_t not_above = 0;
  for (const uint32_t score : sorted_positives) {
    while (below < sorted_negatives.size() && sorted_negatives[below] < score) ++below;
    while (not_above < sorted_negatives.size() && sorted_negatives[not_above] <= score) ++not_above;
    half_pairs += below + not_above;
  }
  const __uint128_t pairs = __uint128_t{sorted_negatives.size()} * sorted_positives.size();
  return static_cast<double>(half_pairs) / static_cast<double>(2 * pairs);
}

}  // namespace

void BinaryMetrics::Add(std::span<const float> labels, std::span<const float> probabilities,
                        std::span<const float> logits) {
  Require(probabilities.size() == labels.size(), "there are ", probabilities.size(),
          " predictions for ", labels.size(), " labels");
  Require(logits.empty() || logits.size() == labels.size(), "there are ", logits.size(),
          " logits for ", labels.size(), " labels");
  for (size_t i = 0; i < labels.size(); ++i) {
    const size_t number = negatives_.size() + positives_.size() + 1;
    const float probability = probabilities[i];
    const float score = logits.empty() ? probability : logits[i];
    if (std::isnan(probability) || std::isnan(score)) {
      throw Error(StrCat("the prediction for example ", number, " is NaN"));
    }
    Require(probability >= 0 && probability <= 1, "the prediction for example ", number, " is ",
            probability, ", which is not a probability between 0 and 1");
    const bool positive = labels[i] == 1;
    Require(positive || labels[i] == 0, "the label of example ", number, " is ", labels[i],
            " and not 0 or 1");
    (positive ? positives_ : negatives_).push_back(OrderedBits(probability));
    loss_sum_ += logits.empty() ? LossOfProbability(positive ? score : 1 - double{score})
                                : LossOfLogit(positive, score);
    correct_ += (probability > 0.5F) == positive ? 1 : 0;
  }
}

EvalReport BinaryMetrics::Report() {
  EvalReport report;
  report.examples = std::ssize(negatives_) + std::ssize(positives_);
  if (report.examples == 0) return report;
  report.logloss = loss_sum_ / static_cast<double>(report.examples);
  report.accuracy = static_cast<double>(correct_) / static_cast<double>(report.examples);
  if (!negatives_.empty() && !positives_.empty()) {
    const hwy::Sorter sort;
    sort(negatives_.data(), negatives_.size(), hwy::SortAscending());
    sort(positives_.data(), positives_.size(), hwy::SortAscending());
    report.auc = AreaUnderCurve(negatives_, positives_);
  }
  return report;
}

}  // namespace hedgerow

#pragma once

#include <optional>

namespace hedgerow {

// The areas under the ROC and precision-recall curves of examples that come by falling score.
class CurveAreas {
 public:
  // The weights of all the examples with the next score. They are not both 0.
  void Add(double positive, double negative) {
    ordered_pairs_ += negative * (positives_ + positive / 2);
    positives_ += positive;
    negatives_ += negative;
    precisions_ += positive * positives_ / (positives_ + negatives_);
  }

  double positives() const { return positives_; }
  double negatives() const { return negatives_; }

  // The share of (positive, negative) pairs in that order, a tie counting half.
  std::optional<double> Auc() const {
    if (positives_ == 0 || negatives_ == 0) return std::nullopt;
    return ordered_pairs_ / (positives_ * negatives_);
  }
  std::optional<double> AveragePrecision() const {
    if (positives_ == 0) return std::nullopt;
    return precisions_ / positives_;
  }

 private:
  double positives_ = 0;
  double negatives_ = 0;
  double ordered_pairs_ = 0;
  double precisions_ = 0;
};

}  // namespace hedgerow

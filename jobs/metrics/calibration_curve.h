#pragma once

#include <vector>

#include "jobs/metrics/task_metrics.h"

namespace hedgerow {

// The mean label against the mean prediction, in about equally heavy ranges of the prediction.
// Predictions within 1% of each other may count as equal, so that its memory is fixed.
class CalibrationCurve {
 public:
  // It stays empty under Detail::kBounded.
  explicit CalibrationCurve(Detail detail);

  void Add(float prediction, float label, float weight) {
    if (!bins_.empty()) AddToBin(prediction, label, weight);
  }
  std::vector<CurvePoint> Points() const;

 private:
  struct Bin {
    double weight = 0;
    double predicted = 0;
    double observed = 0;
  };

  void AddToBin(float prediction, float label, float weight);

  std::vector<Bin> bins_;
  double weight_ = 0;
};

}  // namespace hedgerow

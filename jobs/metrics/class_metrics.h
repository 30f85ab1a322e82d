#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "jobs/metrics/calibration_curve.h"
#include "jobs/metrics/ranking.h"

namespace hedgerow {

// For a label that is the number of a class, from 0, and a probability for each class. The
// likeliest class is the one predicted, and of several the first. Of two, class 1 is the positive.
class ClassMetrics final : public TaskMetrics {
 public:
  explicit ClassMetrics(int64_t classes, Detail detail = Detail::kExact);

  void Add(const Scored& batch) override;
  TaskReport Report() override;

 private:
  void AddExample(const Scored& batch, size_t example);

  // With those of weight 0.
  int64_t seen_ = 0;
  int64_t examples_ = 0;
  // By class.
  std::vector<double> weights_;
  double loss_sum_ = 0;
  double correct_ = 0;
  // Of the class that is predicted.
  CalibrationCurve curve_;
  std::optional<Ranking> ranking_;
};

}  // namespace hedgerow

#pragma once

#include "jobs/metrics/calibration_curve.h"
#include "jobs/metrics/task_metrics.h"

namespace hedgerow {

// For a label that is any number, with one prediction for each example.
class ValueMetrics final : public TaskMetrics {
 public:
  explicit ValueMetrics(Detail detail = Detail::kExact) : curve_(detail) {}

  void Add(const Scored& batch) override;
  TaskReport Report() override;

  // All that were added, with those of weight 0.
  int64_t seen() const { return seen_; }
  double weight() const { return sums_.weight; }
  double mean_label() const { return sums_.observed / sums_.weight; }

 private:
  struct Sums {
    int64_t examples = 0;
    double weight = 0;
    double predicted = 0;
    double observed = 0;
    double squared_error = 0;
  };

  int64_t seen_ = 0;
  Sums sums_;
  CalibrationCurve curve_;
};

}  // namespace hedgerow

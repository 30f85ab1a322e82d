#include "jobs/metrics/value_metrics.h"

#include <cmath>

#include "framework/base/error.h"

namespace hedgerow {

void ValueMetrics::Add(const Scored& batch) {
  Require(batch.predictions.size() == batch.labels.size(), "there are ", batch.predictions.size(),
          " predictions for ", batch.labels.size(), " labels");
  Sums sums = sums_;
  for (size_t i = 0; i < batch.labels.size(); ++i) {
    const double weight = batch.weight(i);
    if (weight == 0) continue;
    const float prediction = batch.predictions[i];
    if (!std::isfinite(prediction)) {
      throw Error(StrCat("the prediction for example ", seen_ + i + 1, " is NaN or infinite"));
    }
    const double error = double{prediction} - batch.labels[i];
    ++sums.examples;
    sums.weight += weight;
    sums.predicted += weight * prediction;
    sums.observed += weight * batch.labels[i];
    sums.squared_error += weight * error * error;
    curve_.Add(prediction, batch.labels[i], batch.weight(i));
  }
  sums_ = sums;
  seen_ += std::ssize(batch.labels);
}

TaskReport ValueMetrics::Report() {
  TaskReport report;
  report.examples = sums_.examples;
  if (report.examples == 0) return report;
  report.loss = sums_.squared_error / sums_.weight;
  report.rmse = std::sqrt(*report.loss);
  report.mean_label = sums_.observed / sums_.weight;
  report.mean_prediction = sums_.predicted / sums_.weight;
  if (sums_.observed != 0) report.calibration = sums_.predicted / sums_.observed;
  report.calibration_curve = curve_.Points();
  return report;
}

}  // namespace hedgerow

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "jobs/metrics/eval_report.h"

namespace hedgerow {

// By its key, in any case and with or without underscores. Refuses any other name.
const MetricField& MetricNamed(std::string_view name);

// Decides which epoch is the best, and when to stop waiting for a better one.
class Patience {
 public:
  // Without a metric it goes by the AUC, if all tasks have one, and otherwise by the loss.
  explicit Patience(int64_t epochs, const MetricField* metric = nullptr)
      : epochs_(epochs), metric_(metric) {}

  // Epochs come in order, and a resumed model is number 0. Returns whether this is the best so far;
  // a tie is not. Refuses a report that lacks the metric.
  bool Judge(int64_t epoch, const EvalReport& report);
  bool HasRunOut(int64_t epoch) const { return best_epoch_ && epoch - *best_epoch_ >= epochs_; }

  std::optional<int64_t> best_epoch() const { return best_epoch_; }
  // It is settled by the first report.
  const MetricField& metric() const {
    return metric_ != nullptr ? *metric_ : kMetricFields.front();
  }

 private:
  int64_t epochs_;
  const MetricField* metric_;
  std::optional<int64_t> best_epoch_;
  double best_merit_ = 0;
};

}  // namespace hedgerow

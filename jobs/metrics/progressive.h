#pragma once

#include <optional>

#include "jobs/metrics/task_set.h"

namespace hedgerow {

// Measures the predictions that training makes of each batch before it learns from it, in fixed
// memory. It never stops a run: once an output does not suit its labels, it reports nothing.
class ProgressiveValidation {
 public:
  // `prediction` must outlive this object. With no tasks, there is nothing to report.
  ProgressiveValidation(const Prediction& prediction, bool keeps_recent);

  void Add(const Batch& batch, std::span<const LoDTensor* const> fetched);

  // Of all batches since the last Restart.
  std::optional<EvalReport> SoFar();
  void Restart();
  // Of those since the last call, if they are kept.
  std::optional<EvalReport> TakeRecent();

 private:
  const Prediction* prediction_;
  std::optional<TaskSet> so_far_;
  std::optional<TaskSet> recent_;
};

}  // namespace hedgerow

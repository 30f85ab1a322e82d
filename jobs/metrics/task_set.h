#pragma once

#include <array>
#include <memory>
#include <vector>

#include "data/batch.h"
#include "jobs/metrics/prediction.h"
#include "jobs/metrics/task_metrics.h"

namespace hedgerow {

// The metrics of all of a prediction's tasks, over one pass.
class TaskSet {
 public:
  // `prediction` has tasks, and must outlive this object.
  TaskSet(const Prediction& prediction, Detail detail);

  // `fetched` holds the prediction's Fetches. A column that the batch carries names the examples'
  // groups.
  void Add(const Batch& batch, std::span<const LoDTensor* const> fetched);
  EvalReport Report();

 private:
  // One task's part of a batch of several.
  Scored PartOf(const Scored& all, size_t task);

  const Prediction* prediction_;
  std::vector<std::unique_ptr<TaskMetrics>> metrics_;
  int64_t examples_ = 0;
  std::array<std::vector<float>, 4> part_;
  std::vector<uint64_t> groups_;
};

}  // namespace hedgerow

#pragma once

#include <optional>
#include <vector>

#include "jobs/metrics/ranking.h"
#include "jobs/metrics/value_metrics.h"

namespace hedgerow {

// For one probability an example. One above a half predicts 1.
class BinaryMetrics final : public TaskMetrics {
 public:
  // Under TaskKind::kProbability a label may lie between 0 and 1, and nothing is ranked or counted
  // as right.
  explicit BinaryMetrics(TaskKind kind = TaskKind::kBinary, Detail detail = Detail::kExact);

  void Add(const Scored& batch) override;
  TaskReport Report() override;

 private:
  // For training's sake, with no branch that depends on an example. Adds nothing, and returns
  // false, unless all are valid and have a finite loss from their logits.
  bool AddAtOnce(const Scored& batch);
  void AddExample(const Scored& batch, size_t example, int64_t number);

  ValueMetrics values_;
  std::optional<Ranking> ranking_;
  double loss_sum_ = 0;
  double correct_ = 0;
  // Of one batch, from its logits.
  std::vector<float> losses_;
};

}  // namespace hedgerow

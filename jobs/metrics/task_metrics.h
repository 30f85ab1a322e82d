#pragma once

#include <cstdint>
#include <span>

#include "jobs/metrics/eval_report.h"

namespace hedgerow {

enum class Detail : uint8_t {
  kExact,
  // Memory does not grow with the examples: scores are ranked by bins, and there are no curves.
  kBounded,
};

// One task's part of a batch.
struct Scored {
  std::span<const float> labels;
  // A row for each label.
  std::span<const float> predictions;
  // Like the predictions, or empty. The log loss prefers them, as they do not saturate.
  std::span<const float> logits = {};
  // Empty for all 1. An example of weight 0 does not count, whatever its label.
  std::span<const float> weights = {};
  // Empty in every batch or in none. 0 is no group.
  std::span<const uint64_t> groups = {};

  float weight(size_t example) const { return weights.empty() ? 1 : weights[example]; }
};

// The metrics of one task, over one pass.
class TaskMetrics {
 public:
  virtual ~TaskMetrics() = default;

  // Refuses labels and predictions that do not suit the task. A NaN is an Error.
  virtual void Add(const Scored& batch) = 0;
  // Covers all that was added so far.
  virtual TaskReport Report() = 0;
};

}  // namespace hedgerow

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "executor/metrics/eval_report.h"

namespace hedgerow {

// Exact metrics of one pass over examples labelled 0 or 1. Keeps 4 bytes for each example. A
// probability above one half predicts 1.
class BinaryMetrics {
 public:
  // `logits` is empty in every call or in none. Where given, the log loss uses them, as they do not
  // saturate.
  void Add(std::span<const float> labels, std::span<const float> probabilities,
           std::span<const float> logits);

  // Covers all that was added so far.
  EvalReport Report();

 private:
  // The scores of each class, as integers in the same order.
  std::vector<uint32_t> negatives_;
  std::vector<uint32_t> positives_;
  double loss_sum_ = 0;
  int64_t correct_ = 0;
};

}  // namespace hedgerow

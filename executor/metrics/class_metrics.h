#pragma once

#include <cstdint>
#include <span>

#include "executor/metrics/eval_report.h"

namespace hedgerow {

// Metrics of one pass over examples labelled with the number of a class, from 0. The likeliest
// class is the one predicted, and of several the first.
class ClassMetrics {
 public:
  // `probabilities` has a row for each label. So has `logits`, or it is empty; where given, the log
  // loss uses them, as they do not saturate.
  void Add(std::span<const float> labels, std::span<const float> probabilities,
           std::span<const float> logits);

  // Covers all that was added so far.
  EvalReport Report() const;

 private:
  int64_t classes_ = 0;
  int64_t examples_ = 0;
  double loss_sum_ = 0;
  int64_t correct_ = 0;
};

}  // namespace hedgerow

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "jobs/metrics/task_metrics.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// The metrics that depend on the order of the probabilities alone. To be exact it keeps 4 bytes for
// an example of weight 1 and 8 for another, and 16 more for one in a group.
class Ranking {
 public:
  explicit Ranking(Detail detail);

  // The batch's labels are 0 or 1. The last number of each row of predictions is the probability of
  // 1, and lies between 0 and 1.
  void Add(const Scored& batch);
  // Fills in both AUCs, the PR-AUC and the ROC curve.
  void Report(TaskReport& report);

 private:
  // The examples with one label. A probability's bits are in the same order as its value.
  struct Side {
    std::vector<uint32_t> of_weight_one;
    // The probability's bits above the weight's.
    std::vector<uint64_t> weighted;
    double weight = 0;
  };
  struct Member {
    uint64_t group;
    float probability;
    // Below 0 for a negative example.
    float signed_weight;
  };
  class Descent;

  void Keep(bool positive, float probability, float weight);
  // Gives the weights of the examples that tie, by falling probability.
  void Walk(FunctionRef<void(double positive, double negative)> visit);
  void ReportGroups(TaskReport& report);

  // By label.
  std::array<Side, 2> sides_;
  std::vector<std::array<double, 2>> bins_;
  std::vector<Member> members_;
};

}  // namespace hedgerow

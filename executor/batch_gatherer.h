#pragma once

#include <span>
#include <string>
#include <vector>

#include "executor/batch_runner.h"

namespace hedgerow {

// Brings a step's labels, weights, carried cells and fetches to the leading rank, in the
// order of the data. A single process copies nothing.
class BatchGatherer {
 public:
  // The runner must outlive this object.
  BatchGatherer(BatchRunner& runner, const std::vector<std::string>& fetches);

  // All ranks call this after a step. Only the one that gets true may read the results.
  bool Gather();

  // With several ranks, the batch lacks its features.
  const Batch& batch() const { return cluster_->alone() ? runner_->batch() : whole_; }
  // In the order of the fetches.
  std::span<const LoDTensor* const> values() const { return values_; }

 private:
  void PackShare();
  void JoinShares(std::span<const std::string> shares);

  BatchRunner* runner_;
  Cluster* cluster_;
  std::vector<const Variable*> fetches_;
  std::vector<const LoDTensor*> values_;
  std::string share_;
  Batch whole_;
  std::vector<LoDTensor> whole_values_;
};

}  // namespace hedgerow

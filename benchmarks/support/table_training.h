#pragma once

#include <array>
#include <span>

#include "executor/executor.h"
#include "executor/step_inputs.h"

namespace hedgerow::benchmark {

struct BagShape {
  int64_t width;
  int64_t bags;
  int64_t ids_per_bag;

  int64_t ids() const { return bags * ids_per_bag; }
};

// The sparse part of a training step, as an ordinary program: lookup, sum pooling, their gradients
// and Adagrad. A fed gradient of the pooled rows stands for the network.
class TableTraining {
 public:
  static constexpr float kLearningRate = 0.01F;

  explicit TableTraining(BagShape shape);

  // Gives rows to the keys below `keys` that have none.
  void GrowTo(int64_t keys);

  // Copies a step's ids and deduplicates them. It may run beside the step before.
  void Prepare(int64_t step, std::span<const uint64_t> ids);
  void Run(int64_t step) { executor_.Step(inputs_[step % 2]); }
  // Prepares and runs a step on uniformly drawn keys of the table, and returns the seconds.
  double TimeUniformStep();

  const BagShape& shape() const { return shape_; }
  const Plan& plan() const { return plan_; }
  const Table& table() const { return *table_; }
  // Both have a row for each bag. The gradient is positive, and the same in every step.
  const float* gradient() const { return gradient_.data(); }
  const float* pooled() { return executor_.Fetch("pooled").tensor().data(); }

 private:
  BagShape shape_;
  Plan plan_;
  Model model_;
  Table* table_;
  Executor executor_;
  std::array<StepInputs, 2> inputs_;
  LoDTensor gradient_;
};

}  // namespace hedgerow::benchmark

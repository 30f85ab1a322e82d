#pragma once

#include <span>

#include "jobs/scoring/scoring_context.h"

namespace hedgerow {

// Runs the part of a program that some variables need, each of which has a row for each example. It
// never changes the model, and any number of threads may use it at once.
class Scorer {
 public:
  // `options` gives the place, the passes and, as its fetches, the variables. With no fetches, it
  // scores the output of the `predict` block.
  Scorer(const Program& program, const proto::DataSchema& schema, CompileOptions options);

  const Plan& plan() const { return scoring_.plan; }
  // For callers that keep a ScoringContext of their own.
  const ScoringPlan& scoring_plan() const { return scoring_; }

  // Marks as ignored the columns of groups that the variables do not need, such as those of a
  // two-tower model's other tower, so that the data may lack them.
  void IgnoreUnusedColumns(proto::DataSchema& schema) const;

  // Calls `take` for each batch in order, with the value of each variable. All numbers are finite.
  // With several ranks only the leader calls it, with whole batches that lack their features.
  Unseen Score(Model& model, const Dataset& source,
               FunctionRef<void(const Batch&, std::span<const LoDTensor* const>)> take) const;
  // The same for the first variable alone, which is FP32, with `width` numbers for each example.
  void Predict(Model& model, const Dataset& source,
               FunctionRef<void(std::span<const float> values, int64_t width)> take) const;

 private:
  ScoringPlan scoring_;
};

}  // namespace hedgerow

#pragma once

#include <span>
#include <string>
#include <vector>

#include "executor/batch_runner.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// Runs the part of a program that some variables need, each of which has a row for each example. It
// never changes the model.
class Scorer {
 public:
  // `options` gives the place, the passes and, as its fetches, the variables: with none, the output
  // of the `predict` block.
  Scorer(const Program& program, const proto::DataSchema& schema, CompileOptions options);

  const Plan& plan() const { return plan_; }

  // Lets data lack the columns of the groups that the variables do not need, such as the other
  // tower's.
  void IgnoreUnusedColumns(proto::DataSchema& schema) const;

  // Calls `take` for each batch in order, with the value of each variable. All numbers are finite.
  // Of several ranks, only the leader calls it, with whole batches that lack their inputs.
  void Score(Model& model, const Dataset& source,
             FunctionRef<void(const Batch&, std::span<const LoDTensor* const>)> take) const;
  // The same for the first variable alone, which is FP32, with `width` numbers for each example.
  void Predict(Model& model, const Dataset& source,
               FunctionRef<void(std::span<const float> values, int64_t width)> take) const;

 private:
  struct Output {
    std::string name;
    // The start of messages about it.
    std::string context;
  };

  Plan plan_;
  DataDesc binding_;
  std::vector<Output> outputs_;
};

}  // namespace hedgerow

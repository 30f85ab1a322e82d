#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "executor/batch_runner.h"
#include "jobs/scoring/unseen_counter.h"
#include "kernels/cpu/function_ref.h"

namespace hedgerow {

// The part of a program that some variables need, compiled for scoring. It never changes, so any
// number of contexts may share it.
struct ScoringPlan {
  struct Output {
    std::string name;
    // Starts the message that refuses the variable if it has not one row of finite numbers for each
    // example. If it is empty, checking is left to the caller.
    std::string context = {};
  };

  ScoringPlan() = default;
  // `options` must be for scoring, and give the schema's shapes. The outputs replace its fetches.
  ScoringPlan(const Program& program, const proto::DataSchema& schema, CompileOptions options,
              std::vector<Output> wanted);

  std::vector<Output> outputs;
  Plan plan;
  DataDesc binding;
  ColumnLookups lookups;
};

// One thread's scratch for scoring: the bound operators, their temporaries and the feeds. It only
// reads the model, so several threads may each score through a context of their own at once, as
// long as nothing changes the model meanwhile. The scratch is kept from call to call.
class ScoringContext {
 public:
  // The value of each of the plan's outputs, in order. They last until the next batch is scored.
  using Values = std::span<const LoDTensor* const>;

  // Both must outlive this object. Load the model's weights first.
  ScoringContext(const ScoringPlan& scoring, Model& model);

  // Scores one batch. `meta` describes it, and must be the same in every call.
  Values Score(const Batch& batch, const BatchMeta& meta);

  // Scores a dataset while other threads read ahead, and calls `take` for each batch in order. With
  // several ranks only the leader calls it, with whole batches that lack their features.
  void Score(const Dataset& source, Purpose purpose, FunctionRef<void(const Batch&, Values)> take);

  // The unknown values in the batch or the dataset that was scored last, on all ranks.
  const Unseen& unseen() const { return unseen_->counts(); }

 private:
  void Bind();
  void CheckOutputs(int64_t examples);

  const ScoringPlan* scoring_;
  Model* model_;
  std::shared_ptr<Executor> executor_;
  std::vector<const LoDTensor*> values_;
  std::optional<UnseenCounter> unseen_;
  // These inputs are made for the first single batch. A dataset's runner has its own.
  std::optional<BatchInputs> inputs_;
  std::vector<int64_t> offsets_;
};

}  // namespace hedgerow

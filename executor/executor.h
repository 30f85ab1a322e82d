#pragma once

#include <string>
#include <utility>
#include <vector>

#include "executor/bound_op.h"
#include "executor/model.h"

namespace hedgerow {

// The feeds of one step, and the operators that depend on nothing else. Several of these can be
// filled and prepared on other threads while a step runs.
class StepInputs {
 public:
  // Both must outlive this object.
  StepInputs(const Plan& plan, const Model& model);
  StepInputs(const StepInputs&) = delete;
  StepInputs& operator=(const StepInputs&) = delete;
  ~StepInputs() = default;

  // Null for a name that is not a feed, or that the plan does not use.
  Variable* Feed(const std::string& name);
  // Call once the feeds are filled.
  void Prepare();

 private:
  friend class Executor;

  Scope scope_;
  std::vector<BoundOp> ops_;
  // The scope's variables, in order of name.
  std::vector<Variable*> variables_;
};

// Runs the steps of a plan on a model.
class Executor {
 public:
  // Both must outlive this object. Load any saved state into the model first.
  Executor(const Plan& plan, Model& model);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor() = default;

  // `inputs` are prepared, for the same plan, and stay as they are while fetches are read.
  void Step(const StepInputs& inputs);

  // One of the plan's fetches. The variable never moves, and holds the result of the last step.
  const Variable& Fetch(const std::string& name) { return scope_.Get(name); }

 private:
  const Plan* plan_;
  Model* model_;
  Scope scope_;
  // What stands here for each variable of a StepInputs.
  std::vector<Variable*> inputs_;
  std::vector<std::vector<BoundOp>> waves_;
  std::vector<Table*> tables_;
};

}  // namespace hedgerow

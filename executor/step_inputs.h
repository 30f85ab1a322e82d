#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "data/batch.h"
#include "executor/bound_op.h"
#include "executor/state/model.h"

namespace hedgerow {

// The feeds of one step, and the operators that depend on nothing else. Several of these can be
// filled and prepared on other threads while a step runs.
class StepInputs {
 public:
  // Both must outlive this object.
  StepInputs(const Plan& plan, const Model& model);
  StepInputs(const StepInputs&) = delete;
  StepInputs& operator=(const StepInputs&) = delete;
  ~StepInputs();

  // Null for a name that is not a feed, or that the plan does not use.
  Variable* Feed(const std::string& name);
  // Runs those operators. Call it once the feeds are filled.
  void Prepare();

 private:
  friend class Replica;

  // What one rank prepares from the feeds.
  struct Part {
    explicit Part(Scope* feeds) : scope(feeds) {}
    void Prepare();

    // With a GPU, uploads have a queue of their own, so that they overlap with earlier steps.
    std::unique_ptr<gpu::Queue> queue;
    std::unique_ptr<gpu::Event> prepared;
    std::unique_ptr<gpu::Event> consumed;
    Scope scope;
    std::vector<BoundOp> ops;
    // In the order of Names.
    std::vector<const Variable*> variables;
  };

  // The names of the feeds, and of the variables that are computed from them alone.
  static std::vector<std::string> Names(const Plan& plan);

  Scope feeds_;
  std::deque<Part> parts_;
};

// Inputs that come from a batch, whose tensors go to the feeds that a program's `data` block names.
class BatchInputs : public StepInputs {
 public:
  BatchInputs(const Plan& plan, const Model& model, const DataDesc& binding, const BatchMeta& meta);

  // Fills the feeds, which then share the batch's memory, and prepares them.
  void Load(const Batch& batch);

 private:
  struct Group {
    // The index in Batch::groups, or -1 for the columns in no group.
    int64_t index;
    Inputs<Variable*> variables;
    bool valued;
  };

  // A variable is null if the plan does not use it.
  Variable* label_;
  Variable* weight_;
  std::vector<Group> groups_;
  // Those of the program's groups that have no columns.
  std::vector<Inputs<Variable*>> empty_groups_;
};

}  // namespace hedgerow

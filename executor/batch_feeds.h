#pragma once

#include <vector>

#include "data/batch.h"
#include "executor/step_inputs.h"

namespace hedgerow {

// Hands the parts of a batch to the variables that a program's `data` block names for them.
class BatchFeeds {
 public:
  // The inputs must outlive this object.
  BatchFeeds(const DataDesc& binding, const BatchMeta& meta, StepInputs& inputs);

  // The variables share the batch's memory.
  void Fill(const Batch& batch);

 private:
  // Null where the plan does not use that part.
  struct Part {
    // In Batch::groups, or -1 for the columns in no group.
    int64_t group;
    Inputs<Variable*> variables;
    bool valued;
  };

  Variable* label_;
  Variable* weight_;
  std::vector<Part> parts_;
};

}  // namespace hedgerow

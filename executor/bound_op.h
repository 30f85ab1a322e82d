#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "executor/passes/compile.h"
#include "framework/variable/variable.h"

namespace hedgerow {

// An operator of a plan with its kernel chosen and its variables found, so that running it looks
// nothing up.
class BoundOp {
 public:
  // Adds the operator's outputs to `scope`. All arguments must outlive this object.
  BoundOp(const Plan& plan, const OpDesc& op, Scope& scope, const RunState& run, int rank);

  // Infers this step's shapes, makes room for the outputs, and runs the kernel.
  void Run();
  // Throws for any fault that the GPU has met in this operator's work so far.
  void Check();

 private:
  void PrepareOutputs();
  KernelContext Context() const { return {*op_, inputs_, outputs_, *run_, read_only_, exchange_}; }

  const OpDesc* op_;
  const RunState* run_;
  Exchange* exchange_;
  bool read_only_;
  bool is_view_;
  std::optional<int> profile_row_;
  std::unique_ptr<Operator> operator_;
  std::unique_ptr<Kernel> kernel_;
  // Null stands for a skipped port.
  std::vector<Variable*> inputs_;
  std::vector<Variable*> outputs_;
  std::vector<const VarMeta*> input_metas_;
  std::vector<VarMeta*> output_metas_;
};

// A feed or a temporary of the plan, in its place, with no memory yet.
Variable NewVariable(const Plan& plan, const std::string& name, int rank);

// Refuses an operator that has no kernel for its place and for the type of its data.
KernelFactory ChooseKernel(const Plan& plan, const OpDesc& op);

}  // namespace hedgerow

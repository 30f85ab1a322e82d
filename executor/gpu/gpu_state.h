#pragma once

#include <memory>
#include <string>
#include <vector>

#include "executor/passes/compile.h"
#include "executor/state/model.h"
#include "framework/gpu/table_mirror.h"

namespace hedgerow {

// One GPU's queue, and its copies of the parameters and tables that a plan puts there.
class GpuState {
 public:
  struct Mirror {
    std::string name;
    TableMirror* table;
  };

  // Copies the parameters. The tables start empty. Both arguments must outlive this object.
  GpuState(const Plan& plan, Model& model, int rank);
  GpuState(const GpuState&) = delete;
  GpuState& operator=(const GpuState&) = delete;
  ~GpuState() = default;

  gpu::Queue& queue() const { return *queue_; }
  // A child of the model's scope, in which the copies hide the originals.
  Scope& scope() { return scope_; }
  const std::vector<Mirror>& mirrors() const { return mirrors_; }
  const TableBudget& budget() const { return budget_; }

  void WriteBackParameters();

 private:
  void CopyParameter(const std::string& name, Parameter& original);

  std::unique_ptr<gpu::Queue> queue_;
  TableBudget budget_;
  Scope scope_;
  std::vector<Mirror> mirrors_;
  // Each tensor of a parameter on the host, with its copy.
  std::vector<std::pair<LoDTensor*, const LoDTensor*>> tensors_;
};

}  // namespace hedgerow

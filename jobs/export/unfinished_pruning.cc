#include "jobs/export/unfinished_pruning.h"

#include "framework/pruning/mask.h"
#include "framework/pruning/pruner.h"
#include "kernels/cpu/prune.h"

namespace hedgerow {

std::vector<UnfinishedPruning> FindUnfinishedPruning(const Graph& graph, Scope& scope,
                                                     uint64_t steps) {
  std::vector<UnfinishedPruning> found;
  for (const OpDesc& op : graph.ops()) {
    if (op.type != kPruneOp) continue;
    std::vector<Parameter*> parameters;
    parameters.reserve(op.inputs.size());
    for (const std::string& name : op.inputs) parameters.push_back(&scope.Get(name).parameter());
    const Pruner pruner(op.attrs);
    const uint64_t steps_left = pruner.StepsLeft(*parameters[0], steps);
    const double target = pruner.schedule().final_ratio;
    const MaskCount count = CountKept(parameters);
    if (steps_left > 0 && count.kept > cpu::KeptCount(count.size, target)) {
      found.push_back({op.inputs, count.PrunedShare(), target, steps_left});
    }
  }
  return found;
}

}  // namespace hedgerow

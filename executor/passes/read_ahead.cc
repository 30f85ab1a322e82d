#include "executor/passes/passes.h"

namespace hedgerow {

size_t HoistReadAhead(Graph& graph) {
  std::vector<OpDesc> later;
  for (OpDesc& op : graph.TakeOps()) {
    // The graph holds only feeds, state and the outputs of what has been hoisted.
    const auto is_early = [&](const std::string& name) {
      if (name.empty()) return true;
      return graph.Has(name) && graph.Var(name).role != Role::kState &&
             graph.Var(name).meta.kind == VarKind::kTensor;
    };
    if (MakerOf(op).run_ahead() && std::ranges::all_of(op.inputs, is_early)) {
      graph.Add(std::move(op));
    } else {
      later.push_back(std::move(op));
    }
  }
  const size_t hoisted = graph.ops().size();
  for (OpDesc& op : later) graph.Add(std::move(op));
  return hoisted;
}

}  // namespace hedgerow

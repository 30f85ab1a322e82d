#include <ranges>

#include "executor/passes/passes.h"

namespace hedgerow {

void RemoveDeadCode(const std::vector<std::string>& fetches, bool scoring, Graph& graph) {
  std::set<std::string> needed(fetches.begin(), fetches.end());
  std::vector<OpDesc> ops = graph.TakeOps();
  std::vector<OpDesc> kept;
  for (OpDesc& op : ops | std::views::reverse) {
    const OpMaker& maker = MakerOf(op);
    bool live = !scoring && (maker.side_effects() || ChangesState(op));
    for (size_t i = 0; i < op.outputs.size(); ++i) {
      if (!op.outputs[i].empty() && needed.contains(op.outputs[i])) {
        live = true;
      } else if (maker.output(i).optional) {
        op.outputs[i].clear();
      }
    }
    if (!live) continue;
    needed.insert(op.inputs.begin(), op.inputs.end());
    kept.push_back(std::move(op));
  }
  for (OpDesc& op : kept | std::views::reverse) graph.Add(std::move(op));
  for (const auto& [name, var] : graph.vars()) {
    if (needed.contains(name)) needed.insert(var.Owner());
  }

  // Training keeps all state, which is saved whether or not a step uses it.
  std::vector<std::string> unused;
  for (const auto& [name, var] : graph.vars()) {
    if (scoring && var.role == Role::kState && !needed.contains(var.Owner()))
      unused.push_back(name);
  }
  for (const std::string& name : unused) graph.Remove(name);
}

}  // namespace hedgerow

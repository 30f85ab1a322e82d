#include "jobs/setup/pruning_notes.h"

#include "framework/base/text.h"
#include "framework/checkpoint/parameter_file.h"
#include "jobs/export/compaction.h"

namespace hedgerow::jobs {

void WarnOfExpanded(Job& job, const proto::Manifest& saved, const Graph& graph) {
  for (const proto::SavedParameter& parameter : saved.parameter()) {
    const std::string& name = parameter.name();
    if (!parameter.has_pattern() || !graph.Has(name) || IsSparse(graph.Var(name))) continue;
    job.Warn(StrCat("Expanded ", Quoted{name}, ", with its pattern as a pruning mask; --set=",
                    Printable(name), ".param.sparse.format=CSR keeps it compact."));
  }
}

void WarnOfUnusedDensities(Job& job, const proto::Manifest& saved, const Graph& graph) {
  for (const proto::SavedParameter& parameter : saved.parameter()) {
    if (parameter.has_pattern() || !graph.Has(parameter.name())) continue;
    const GraphVar& var = graph.Var(parameter.name());
    if (!var.param || !var.param->sparse || !var.param->sparse->density) continue;
    // A warm start does not load it then.
    if (checkpoint::ShapeOf(parameter) != var.meta.shape) continue;
    job.Warn(StrCat("The `density` of ", Quoted{var.name}, " is not used: its pattern is the ",
                    Grouped(static_cast<int64_t>(parameter.nonzeros())),
                    " nonzeros of the loaded model, which `prune --ratio` can narrow."));
  }
}

void WarnOfUnfinishedPruning(Job& job, const Graph& graph, Model& model) {
  for (const UnfinishedPruning& pruning :
       FindUnfinishedPruning(graph, model.scope(), model.run().step)) {
    job.Warn(StrCat("The pruning of ", Quoted{pruning.names[0]},
                    pruning.names.size() > 1 ? " and its group" : "", " has reached ",
                    Fixed(100 * pruning.reached, 1), "% of the weights, and needs ",
                    pruning.steps_left, " more steps to reach ", Fixed(100 * pruning.target, 1),
                    "%."));
  }
}

void WarnOfCompaction(Job& job, const Compaction& compaction, bool can_train) {
  for (const auto& [name, zeros] : compaction.compacted) {
    if (!can_train || zeros == 0) continue;
    job.Warn(StrCat(Quoted{name}, " had ", Grouped(zeros),
                    " zeros that were never pruned; now they are, and will not train."));
  }
  for (const auto& [name, reason] : compaction.left_dense) {
    job.Warn(StrCat(Quoted{name}, " stays dense, as ", reason, "."));
  }
  if (compaction.compacted.empty() && compaction.left_dense.empty()) {
    job.Warn("Nothing was compacted, as no dense matrix is at least half zeros.");
  }
}

}  // namespace hedgerow::jobs

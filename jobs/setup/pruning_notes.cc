#include "tools/cli/pruning_notes.h"

#include "framework/base/text.h"
#include "framework/checkpoint/parameter_file.h"
#include "jobs/export/unfinished_pruning.h"
#include "tools/cli/output.h"

namespace hedgerow::cli {

void NoteExpanded(const proto::Manifest& saved, const Graph& graph) {
  for (const proto::SavedParameter& parameter : saved.parameter()) {
    const std::string& name = parameter.name();
    if (!parameter.has_pattern() || !graph.Has(name) || IsSparse(graph.Var(name))) continue;
    Note(StrCat("Expanded ", Quoted{name}, ", with its pattern as a pruning mask; --set=",
                Printable(name), ".param.sparse.format=CSR keeps it compact."));
  }
}

void NoteUnusedDensities(const proto::Manifest& saved, const Graph& graph) {
  for (const proto::SavedParameter& parameter : saved.parameter()) {
    if (parameter.has_pattern() || !graph.Has(parameter.name())) continue;
    const GraphVar& var = graph.Var(parameter.name());
    if (!var.param || !var.param->sparse || !var.param->sparse->density) continue;
    // A warm start does not load it then.
    if (checkpoint::ShapeOf(parameter) != var.meta.shape) continue;
    Note(StrCat("The `density` of ", Quoted{var.name}, " is not used: its pattern is the ",
                Grouped(static_cast<int64_t>(parameter.nonzeros())),
                " nonzeros of the loaded model, which `prune --ratio` can narrow."));
  }
}

void NoteUnfinishedPruning(const Graph& graph, Model& model) {
  for (const UnfinishedPruning& pruning :
       FindUnfinishedPruning(graph, model.scope(), model.run().step)) {
    Note(StrCat("The pruning of ", Quoted{pruning.names[0]},
                pruning.names.size() > 1 ? " and its group" : "", " has reached ",
                Fixed(100 * pruning.reached, 1), "% of the weights, and needs ", pruning.steps_left,
                " more steps to reach ", Fixed(100 * pruning.target, 1), "%."));
  }
}

void NoteCompaction(const Compaction& compaction, bool can_train) {
  for (const auto& [name, zeros] : compaction.compacted) {
    if (!can_train || zeros == 0) continue;
    Note(StrCat(Quoted{name}, " had ", Grouped(zeros),
                " zeros that were never pruned; now they are, and will not train."));
  }
  for (const auto& [name, reason] : compaction.left_dense) {
    Note(StrCat(Quoted{name}, " stays dense, as ", reason, "."));
  }
  if (compaction.compacted.empty() && compaction.left_dense.empty()) {
    Note("Nothing was compacted, as no dense matrix is at least half zeros.");
  }
}

}  // namespace hedgerow::cli

#include "executor/passes/passes.h"
#include "executor/passes/rewrite.h"
#include "executor/passes/sparse_parameters.h"
#include "framework/pruning/mask.h"
#include "framework/update/optimizer.h"

namespace hedgerow {
namespace {

std::unique_ptr<Optimizer> OptimizerOf(const OpDesc& update) {
  return Optimizers().Create({update.type, update.attrs});
}

bool HasSparseGradient(const OpDesc& update, const Graph& graph) {
  return graph.Var(update.inputs[0]).meta.kind == VarKind::kTensor &&
         graph.Var(update.inputs[1]).meta.kind == VarKind::kSelectedRows;
}

void FoldOwnSettings(const ParamDesc& param, OpDesc& update) {
  const AttrMaker& maker = Optimizers().MakerOf(update.type);
  for (const auto& [name, value] : param.own_settings.list()) {
    Require(std::ranges::contains(maker.attrs(), name, &AttrSpec::name), "its ", Quoted{name},
            " is ", ToString(value), ", but its optimizer ", Quoted{update.type},
            " has no such setting");
    update.attrs.Set(name, value);
  }
  if (param.rate_multiplier) MultiplyRates(*param.rate_multiplier, update);
}

// Whether the operator copes with an input whose rows have yet to catch up with their decay.
bool CopesWithLazyDecay(const OpDesc& op, size_t input, const Graph& graph) {
  const PortSpec& port = MakerOf(op).input(input);
  return port.shape_only || port.accepts_lazy_decay ||
         (input == 0 && Optimizers().Has(op.type) && HasSparseGradient(op, graph));
}

}  // namespace

void MultiplyRates(double factor, OpDesc& update) {
  update.attrs = Optimizers().MakerOf(update.type).Resolve(update.attrs);
  for (const char* name : {"learning_rate", "final_learning_rate"}) {
    if (const std::optional<double> rate = update.attrs.GetOptional<double>(name))
      update.attrs.Set(name, *rate * factor);
  }
}

void AdaptUpdate(OpDesc& update, Graph& graph) {
  const GraphVar& var = graph.Var(update.inputs[0]);
  WithContext(var.Context(), [&] {
    if (var.param) FoldOwnSettings(*var.param, update);
    if (!HasSparseGradient(update, graph) || !OptimizerOf(update)->StepsEveryRow()) return;
    GraphBuilder<OpBuilder> builder(graph, update);
    const std::string zeros = builder.Apply("fill_like", {var.name}, {{"value", 0.0}});
    update.inputs[1] = builder.Apply("sum", {zeros, update.inputs[1]});
  });
}

void ChooseLazyDecay(Graph& graph) {
  std::set<std::string> decaying;
  std::set<std::string> read_whole;
  for (const OpDesc& op : graph.ops()) {
    if (Optimizers().Has(op.type) && HasSparseGradient(op, graph) &&
        OptimizerOf(op)->Decay().active()) {
      decaying.insert(op.inputs[0]);
    }
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      if (!CopesWithLazyDecay(op, i, graph)) read_whole.insert(op.inputs[i]);
    }
  }
  for (const std::string& name : decaying) {
    graph.Var(name).decays_lazily = !read_whole.contains(name) && !IsSparse(graph.Var(name));
  }
}

}  // namespace hedgerow

#include "executor/passes/graph_builder.h"
#include "executor/passes/passes.h"
#include "framework/hook.h"
#include "framework/optimizer.h"

namespace hedgerow {
namespace {

// Calls step(hook, builder) for each of a variable's hooks.
template <typename Step>
void ForEachHook(const GraphVar& var, Graph& graph, const Step& step) {
  if (!var.param) return;
  for (const ComponentDesc& desc : var.param->hooks) {
    GraphBuilder<OpBuilder> builder(
        graph, {.type = "", .inputs = {}, .outputs = {}, .location = desc.location});
    WithContext(
        StrCat(desc.location, ": variable ", Quoted{var.name}, ": hook ", Quoted{desc.type}),
        [&] { step(*Hooks().Create(desc), builder); });
  }
}

std::vector<std::string> ParameterNames(const Graph& graph) {
  std::vector<std::string> names;
  for (const auto& [name, var] : graph.vars()) {
    if (var.param) names.push_back(name);
  }
  return names;
}

}  // namespace

void AddOptimizers(const TrainDesc& train, Graph& graph) {
  std::set<std::string> updated;
  for (const OpDesc& op : graph.ops()) {
    if (Optimizers().Has(op.type)) updated.insert(op.inputs[0]);
  }
  for (const std::string& name : ParameterNames(graph)) {
    if (updated.contains(name) || !graph.Has(GradientName(name))) continue;
    const GraphVar& var = graph.Var(name);
    const auto& optimizer =
        var.param && var.param->optimizer ? var.param->optimizer : train.optimizer;
    if (!optimizer) Refuse(var.Context(), ": it has no optimizer, and neither has `train`");
    const std::string context = StrCat(optimizer->location, ": variable ", Quoted{name},
                                       ": optimizer ", Quoted{optimizer->type});
    WithContext(context, [&] {
      graph.Add({optimizer->type,
                 {name, GradientName(name)},
                 {},
                 optimizer->attrs,
                 "",
                 optimizer->location});
    });
  }
}

void AddHooks(Graph& graph) {
  std::vector<OpDesc> ops = graph.TakeOps();
  for (const std::string& name : ParameterNames(graph)) {
    ForEachHook(graph.Var(name), graph,
                [&](const Hook& hook, OpBuilder& builder) { hook.BeforeStep(builder, name); });
  }
  for (OpDesc& op : ops) {
    if (!Optimizers().Has(op.type)) {
      graph.Add(std::move(op));
      continue;
    }
    const GraphVar& var = graph.Var(op.inputs[0]);
    ForEachHook(var, graph, [&](const Hook& hook, OpBuilder& builder) {
      op.inputs[1] = hook.OnGradient(builder, var.name, op.inputs[1]);
    });
    WithContext(op.Context(), [&] { graph.Add(op); });
    ForEachHook(var, graph,
                [&](const Hook& hook, OpBuilder& builder) { hook.AfterUpdate(builder, var.name); });
  }
}

}  // namespace hedgerow

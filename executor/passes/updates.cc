#include "executor/passes/passes.h"
#include "executor/passes/rewrite.h"
#include "framework/op/op_builders.h"
#include "framework/update/optimizer.h"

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

// Gives each optimizer operator its gradient scaled by the factor that brings them all to `limit`.
void ClipTogether(std::span<OpDesc> updates, double limit, const std::string& location,
                  Graph& graph) {
  std::vector<std::string> gradients;
  for (const OpDesc& op : updates) gradients.push_back(op.inputs[1]);
  GraphBuilder<OpBuilder> builder(graph,
                                  {.type = "", .inputs = {}, .outputs = {}, .location = location});
  WithContext(StrCat(location, ": 'clip_global_norm'"), [&] {
    const std::string norm = builder.Apply("global_norm", gradients);
    for (OpDesc& op : updates) {
      op.inputs[1] = builder.Apply("clip_by_norm", {op.inputs[1], norm}, {{"max_norm", limit}});
    }
  });
}

void AddGradientHooks(OpDesc& update, Graph& graph) {
  const GraphVar& var = graph.Var(update.inputs[0]);
  ForEachHook(var, graph, [&](const Hook& hook, OpBuilder& builder) {
    update.inputs[1] = hook.OnGradient(builder, var.name, update.inputs[1]);
  });
}

// Adds an optimizer operator and the hooks that follow it.
void AddUpdate(OpDesc update, const std::string& context, Graph& graph) {
  AdaptUpdate(update, graph);
  WithContext(context, [&] { graph.Add(update); });
  const GraphVar& var = graph.Var(update.inputs[0]);
  const bool sparse = graph.Var(update.inputs[1]).meta.kind == VarKind::kSelectedRows;
  ForEachHook(var, graph, [&](const Hook& hook, OpBuilder& builder) {
    hook.AfterUpdate(builder, var.name, sparse ? update.inputs[1] : "");
  });
}

void Anneal(int64_t steps, OpDesc& update) {
  constexpr double kLastShare = 0.02;
  const auto rate =
      Optimizers().MakerOf(update.type).Resolve(update.attrs).Get<double>("learning_rate");
  update.attrs.Set("schedule", std::string("cosine"));
  update.attrs.Set("schedule_steps", steps);
  update.attrs.Set("final_learning_rate", kLastShare * rate);
}

// An optimizer operator for each parameter that has a gradient and no such operator yet.
std::vector<OpDesc> MissingUpdates(const TrainDesc& train, const Graph& graph) {
  std::set<std::string> updated;
  for (const OpDesc& op : graph.ops()) {
    if (Optimizers().Has(op.type)) updated.insert(op.inputs[0]);
  }
  std::vector<OpDesc> updates;
  for (const std::string& name : ParameterNames(graph)) {
    if (updated.contains(name) || !graph.Has(GradientName(name))) continue;
    const GraphVar& var = graph.Var(name);
    if (var.is_static()) continue;
    const auto& optimizer =
        var.param && var.param->optimizer ? var.param->optimizer : train.optimizer;
    if (!optimizer) Refuse(var.Context(), ": it has no optimizer, and neither has `train`");
    updates.push_back({optimizer->type,
                       {name, GradientName(name)},
                       {},
                       optimizer->attrs,
                       "",
                       optimizer->location});
  }
  return updates;
}

}  // namespace

void AddHooks(Graph& graph) {
  std::vector<OpDesc> ops = graph.TakeOps();
  for (const std::string& name : ParameterNames(graph)) {
    ForEachHook(graph.Var(name), graph,
                [&](const Hook& hook, OpBuilder& builder) { hook.BeforeStep(builder, name); });
  }
  for (OpDesc& op : ops) {
    if (Optimizers().Has(op.type)) {
      AddGradientHooks(op, graph);
      AddUpdate(op, op.Context(), graph);
    } else {
      graph.Add(std::move(op));
    }
  }
}

void AddOptimizers(const TrainDesc& train, Graph& graph) {
  std::vector<OpDesc> updates = MissingUpdates(train, graph);
  // Before clipping, so that the gradients of pruned weights add nothing to the norm.
  for (OpDesc& op : updates) AddGradientHooks(op, graph);
  if (train.clip_global_norm) {
    Require(!updates.empty(), train.location,
            ": 'clip_global_norm' has nothing to clip, as `train` adds no optimizer");
    ClipTogether(updates, *train.clip_global_norm, train.location, graph);
  }
  for (OpDesc& op : updates) {
    const std::string name = op.inputs[0];
    if (train.anneal_steps > 0 && op.attrs.Find("schedule") == nullptr)
      Anneal(train.anneal_steps, op);
    if (train.rate_multiplier) MultiplyRates(*train.rate_multiplier, op);
    AddUpdate(op, StrCat(op.location, ": variable ", Quoted{name}, ": optimizer ", Quoted{op.type}),
              graph);
    // A parameter that is stepped by rows would cost all of its rows.
    if (train.average && graph.Var(GradientName(name)).meta.kind == VarKind::kTensor &&
        !graph.Var(name).param->sparse) {
      graph.Add({"follow_average", {name}, {}, {{"share", *train.average}}, "", train.location});
    }
  }
}

}  // namespace hedgerow

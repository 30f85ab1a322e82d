#include "executor/passes/passes.h"
#include "framework/table/ctr_rows.h"
#include "framework/update/optimizer.h"

namespace hedgerow {
namespace {

void SetIfAbsent(const Attributes& defaults, Attributes& attrs) {
  for (const auto& [name, value] : defaults.list()) {
    if (attrs.Find(name) == nullptr) attrs.Set(name, value);
  }
}

ComponentDesc OptimizerWithDefaults(ComponentDesc optimizer, const VarDesc& head) {
  if (optimizer.type.empty()) optimizer.type = "row_adagrad";
  if (optimizer.location.empty()) optimizer.location = head.location;
  SetIfAbsent({{"learning_rate", 0.05}, {"min_weight", -10.0}, {"max_weight", 10.0}},
              optimizer.attrs);
  return optimizer;
}

VarDesc PartOf(const VarDesc& head, const TableOptions& table, int64_t width) {
  ComponentDesc initializer = table.ctr->embedx_initializer;
  initializer.location = head.location;
  if (initializer.type.empty()) {
    initializer.type = "uniform_random";
    SetIfAbsent({{"min", -0.01}, {"max", 0.01}}, initializer.attrs);
  }
  // What the head's `param` says beside its components holds for the vectors too.
  ParamDesc param = head.param.value_or(ParamDesc());
  param.initializer = initializer;
  param.optimizer = OptimizerWithDefaults(table.ctr->embedx_optimizer, head);
  param.hooks.clear();
  return {.name = CtrPartName(head.name, width),
          .meta = SelectedRowsMeta(width),
          .param = std::move(param),
          .table = TableOptions{.shards = table.shards},
          .location = head.location,
          .part_of = head.name};
}

void CompleteHead(VarDesc& head) {
  if (!head.has_shape) head.meta.shape = {kUnknown, 1};
  head.has_shape = true;
  Require(head.meta.shape == Shape{kUnknown, 1}, head.Context(), ": its shape is ", head.meta.shape,
          ", but with `ctr` that is the scalar's, [-1, 1]; embedx_dim sets the vector's width");
  if (!head.param) return;
  head.param->optimizer =
      OptimizerWithDefaults(head.param->optimizer.value_or(ComponentDesc()), head);
}

// `vars` holds the tables with `ctr` and their parts.
void CompleteOp(const std::map<std::string, VarDesc>& vars, OpDesc& op) {
  const auto found = op.inputs.empty() ? vars.end() : vars.find(op.inputs[0]);
  const CtrOptions* ctr = found == vars.end() ? nullptr : CtrOf(found->second);
  if (HasTrait(op, OpTrait::kTakesCtrTable)) {
    Require(ctr != nullptr, "its first input must be a table with `ctr`");
    const AttrValue widths = ctr->PartWidths();
    const AttrValue* given = op.attrs.Find("widths");
    Require(given == nullptr || *given == widths, "the table's widths are ", ToString(widths),
            "; leave out the attribute 'widths'");
    op.attrs.Set("widths", widths);
  } else if (ctr != nullptr) {
    Require(!HasTrait(op, OpTrait::kLooksUpIds) && !HasTrait(op, OpTrait::kLookupGradient),
            Quoted{found->first}, " has `ctr`, so read it with ctr_lookup");
  } else if (found != vars.end()) {
    Require(Optimizers().Has(op.type), Quoted{found->first}, " is a part of ",
            Quoted{found->second.part_of}, ", and only an optimizer may name it");
  }
}

}  // namespace

const CtrOptions* CtrOf(const VarDesc& var) { return var.table ? var.table->ctr.get() : nullptr; }

void DeclareCtrParts(Program& program) {
  std::map<std::string, VarDesc> vars;
  for (VarDesc& var : program.vars) {
    if (!var.table || CtrOf(var) == nullptr || var.meta.kind == VarKind::kTensor) continue;
    const TableOptions table = *var.table;
    CompleteHead(var);
    vars.emplace(var.name, var);
    for (const int64_t width : table.ctr->PartWidths()) {
      vars.emplace(CtrPartName(var.name, width), PartOf(var, table, width));
    }
  }
  for (const VarDesc& var : program.vars) {
    const auto found = vars.find(var.name);
    if (found == vars.end() || found->second.part_of.empty()) continue;
    Refuse(var.Context(), ": the vectors of ", Quoted{found->second.part_of},
           " have that name; its `ctr` block sets them up");
  }
  for (const auto& entry : vars) {
    if (!entry.second.part_of.empty()) program.vars.push_back(entry.second);
  }
  for (OpDesc& op : program.ops) WithContext(op.Context(), [&] { CompleteOp(vars, op); });
}

void AddCtrPush(const VarDesc& head, const std::string& pushed, Graph& graph) {
  const std::vector<int64_t> widths = CtrOf(head)->PartWidths();
  std::vector<std::string> gradients = {GradientName(head.name)};
  for (const int64_t width : widths)
    gradients.push_back(GradientName(CtrPartName(head.name, width)));
  graph.Add({"ctr_push", {head.name, pushed}, gradients, {{"widths", widths}}, "", head.location});
}

void DropCtrLabels(Graph& graph) {
  if (!std::ranges::contains(graph.ops(), "ctr_lookup", &OpDesc::type)) return;
  for (OpDesc& op : graph.TakeOps()) {
    if (op.type == "ctr_lookup") op.inputs.resize(2);
    graph.Add(std::move(op));
  }
}

}  // namespace hedgerow

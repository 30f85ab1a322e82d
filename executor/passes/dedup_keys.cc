#include "executor/passes/passes.h"
#include "executor/passes/rewrite.h"

namespace hedgerow {
namespace {

// The outputs of one unique_keys, and the rows that each table has given for its keys.
struct Groups {
  std::string keys;
  std::string index;
  std::string offsets;
  std::string order;
  std::map<std::string, std::string> pulled_from;
};

using Ids = std::pair<std::string, std::optional<int64_t>>;

Ids IdsOf(const OpDesc& op) { return {op.inputs[1], op.attrs.GetOptional<int64_t>("padding_idx")}; }

void SplitLookup(const OpDesc& op, Groups& groups, Graph& graph) {
  const std::string& table = op.inputs[0];
  const std::string& ids = op.inputs[1];
  if (groups.keys.empty()) {
    groups.keys = graph.NewName(ids + "@keys");
    groups.index = graph.NewName(ids + "@index");
    groups.offsets = graph.NewName(ids + "@offsets");
    groups.order = graph.NewName(ids + "@order");
    graph.Add(StandIn(op, "unique_keys", {ids},
                      {groups.keys, groups.index, groups.offsets, groups.order},
                      op.attrs.Only({"padding_idx"})));
  }
  const std::string pulled = graph.NewName(table + "@pulled");
  groups.pulled_from[table] = pulled;
  graph.Add(StandIn(op, op.type == "ctr_lookup" ? "ctr_pull_rows" : "pull_rows",
                    {table, groups.keys, groups.offsets}, {pulled},
                    op.attrs.Only({"min", "max", "seed", "auto_grown_table", "widths"})));
  graph.Add(StandIn(op, "gather_rows", {pulled, groups.index}, op.outputs));
}

void SplitGradient(const OpDesc& op, const Groups& groups, Graph& graph) {
  const std::string& table = op.inputs[0];
  const bool counts = op.type == "ctr_lookup_grad";
  const std::string summed = counts ? graph.NewName(table + "@summed") : op.outputs[0];
  graph.Add(StandIn(
      op, "gather_rows_grad",
      {groups.pulled_from.at(table), groups.index, groups.offsets, groups.order, op.inputs.back()},
      {summed}));
  if (!counts) return;
  graph.Add(StandIn(op, "ctr_tally_rows",
                    {table, groups.index, op.inputs[2], summed, groups.offsets, groups.order},
                    op.outputs, op.attrs.Only({"slot", "widths"})));
}

}  // namespace

void DeduplicateKeys(Graph& graph) {
  std::map<Ids, Groups> known;
  for (OpDesc& op : graph.TakeOps()) {
    if (op.type == "lookup_sparse_table" || op.type == "ctr_lookup") {
      SplitLookup(op, known[IdsOf(op)], graph);
    } else if ((op.type == "lookup_sparse_table_grad" || op.type == "ctr_lookup_grad") &&
               known[IdsOf(op)].pulled_from.contains(op.inputs[0])) {
      SplitGradient(op, known[IdsOf(op)], graph);
    } else {
      graph.Add(std::move(op));
    }
  }
}

}  // namespace hedgerow

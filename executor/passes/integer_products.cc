#include "executor/passes/integer_products.h"

#include "executor/passes/layer_product.h"

namespace hedgerow {
namespace {

// A matrix of one column is too small to gain anything.
bool FitsIntegers(const GraphVar& var) {
  return var.role == Role::kState && var.meta.shape[0] > 0 && var.meta.shape[1] > 1;
}

}  // namespace

std::set<std::string> LayerWeights(const Graph& graph) {
  std::set<std::string> names;
  for (const OpDesc& op : graph.ops()) {
    if (IsLayerProduct(op) && FitsIntegers(graph.Var(op.inputs[1]))) names.insert(op.inputs[1]);
  }
  return names;
}

void UseIntegerProducts(const std::set<std::string>& parameters, Graph& graph) {
  if (parameters.empty()) return;
  for (OpDesc& op : graph.TakeOps()) {
    const bool keyed = op.type == "keyed_fc";
    if ((keyed || IsLayerProduct(op)) && parameters.contains(op.inputs[1]) &&
        FitsIntegers(graph.Var(op.inputs[1]))) {
      op = keyed ? StandIn(op, "integer_fc", op.inputs, op.outputs, op.attrs)
                 : WithGroups(op, "integer_fc", "");
    }
    graph.Add(std::move(op));
  }
}

}  // namespace hedgerow

#include "executor/passes/gpu_forms.h"

#include "executor/passes/rewrite.h"

namespace hedgerow {
namespace {

void ExpandLeakyRelu(const OpDesc& op, Graph& graph) {
  const auto add = [&](const char* type, std::vector<std::string> inputs, std::string out = {}) {
    if (out.empty()) out = graph.NewName(type);
    graph.Add(StandIn(op, type, std::move(inputs), {out}));
    return out;
  };
  const std::string& x = op.inputs[0];
  const std::string& slopes = op.inputs[1];
  const std::string above = add("relu", {x});
  if (op.type == "leaky_relu") {
    add("sum", {above, add("mul", {add("sub", {x, above}), slopes})}, op.outputs[0]);
    return;
  }
  const std::string& gradient = op.inputs[2];
  if (!op.outputs[0].empty()) {
    const std::string passed = add("relu_grad", {above, gradient});
    add("sum", {passed, add("mul", {add("sub", {gradient, passed}), slopes})}, op.outputs[0]);
  }
  if (op.outputs.size() > 1 && !op.outputs[1].empty()) {
    add("reduce_like", {add("mul", {gradient, add("sub", {x, above})}), slopes}, op.outputs[1]);
  }
}

}  // namespace

void ExpandForGpu(Graph& graph) {
  for (OpDesc& op : graph.TakeOps()) {
    if (op.type == "leaky_relu" || op.type == "leaky_relu_grad") {
      ExpandLeakyRelu(op, graph);
    } else {
      graph.Add(std::move(op));
    }
  }
}

}  // namespace hedgerow

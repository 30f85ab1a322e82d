#include "executor/passes/graph_builder.h"

namespace hedgerow {
namespace {

class LayerExpansion : public GraphBuilder<LayerBuilder> {
 public:
  using GraphBuilder::GraphBuilder;

  const OpDesc& op() const override { return source(); }

  std::string AddParameter(std::string_view suffix, const Shape& shape) override {
    const std::string name = StrCat(op().name.empty() ? Output(0) : op().name, ".", suffix);
    Require(shape.elements() != kUnknown, "its parameter ", Quoted{name}, " would have the shape ",
            shape, "; every extent must be known");
    if (!graph().Has(name)) {
      graph().Declare(
          {.name = name, .meta = {shape}, .param = ParamDesc(), .location = op().location},
          Role::kState);
    }
    GraphVar& var = graph().Var(name);
    Require(var.param && var.meta.kind == VarKind::kTensor, "its parameter is named ", Quoted{name},
            ", so the variable of that name must be dense and have `param`");
    if (!var.has_shape) var.meta.shape = shape;
    var.has_shape = true;
    Require(var.meta.shape == shape, "its parameter ", Quoted{name}, " needs the shape ", shape,
            ", but has the shape ", var.meta.shape, " at ", var.location);
    if (shape.elements() == 0) {
      // So optimizers, hooks and files never meet an empty parameter.
      graph().Remove(name);
      AddOp("fill", {}, {name}, {{"shape", std::vector(shape.dims().begin(), shape.dims().end())}});
    }
    return name;
  }

  std::string AddParameter(std::string_view suffix, const Shape& shape, double initial) override {
    std::string name = AddParameter(suffix, shape);
    std::optional<ParamDesc>& param = graph().Var(name).param;
    if (param && !param->initializer) {
      param->initializer = ComponentDesc{"fill_constant", {{"value", initial}}, op().location};
    }
    return name;
  }
};

}  // namespace

void AddOrExpand(Graph& graph, OpDesc op, int depth) {
  const OpInfo& info = Operators().Get(op.type);
  if (!info.is_layer) return graph.Add(std::move(op));
  Require(depth < limits::kNesting, "layers nest past the limit of ", limits::kNesting);
  op.attrs = info.maker.Resolve(op.attrs);
  CheckPorts(op, graph);
  LayerExpansion expansion(graph, op, depth + 1);
  info.create(op.attrs)->Expand(expansion);
  for (const std::string& output : op.outputs) {
    Require(output.empty() || graph.Has(output), "the layer does not write ", Quoted{output});
  }
}

}  // namespace hedgerow

#include "executor/passes/passes.h"
#include "executor/passes/rewrite.h"

namespace hedgerow {
namespace {

// A program with no `train` is fed the gradients that it reads and does not compute.
void DeclareFedGradient(const std::string& name, const OpDesc& reader, Graph& graph) {
  const std::optional<std::string> base = GradientBase(name);
  if (!base || graph.Has(name) || !graph.Has(*base)) return;
  VarMeta meta = graph.Var(*base).meta;
  if (meta.kind == VarKind::kTable) meta.kind = VarKind::kSelectedRows;
  graph.Declare({.name = name, .meta = meta, .location = reader.location}, Role::kFeed);
}

void CheckAgainstDeclaration(const VarDesc& declared, const VarMeta& inferred) {
  const VarMeta& meta = declared.meta;
  const auto require = [&](bool same, const auto& is, const auto& should) {
    Require(same, "its output ", Quoted{declared.name}, " is ", is, ", but ", declared.location,
            " declares it as ", should);
  };
  require(meta.kind == inferred.kind, inferred.kind, meta.kind);
  require(meta.dtype == inferred.dtype, inferred.dtype, meta.dtype);
  require(!declared.has_shape || Compatible(meta.shape, inferred.shape), inferred.shape,
          meta.shape);
  require(meta.lod.depth() == 0 || meta.lod.depth() == inferred.lod.depth(),
          StrCat("of lod_level ", inferred.lod.depth()), meta.lod.depth());
}

class LayerExpansion : public GraphBuilder<LayerBuilder> {
 public:
  using GraphBuilder::GraphBuilder;

  const OpDesc& op() const override { return source(); }

  std::string AddParameter(std::string_view suffix, const Shape& shape) override {
    const std::string name = NameOf(suffix);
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
      // A constant replaces it, so that optimizers, hooks and files never meet an empty parameter.
      graph().Remove(name);
      AddOp("fill", {}, {name}, {{"shape", std::vector(shape.dims().begin(), shape.dims().end())}});
    }
    return name;
  }

  std::string AddParameter(std::string_view suffix, const Shape& shape, double initial) override {
    return AddParameter(suffix, shape, ComponentDesc{"fill_constant", {{"value", initial}}});
  }

  std::string AddParameter(std::string_view suffix, const Shape& shape,
                           ComponentDesc initializer) override {
    std::string name = AddParameter(suffix, shape);
    std::optional<ParamDesc>& param = graph().Var(name).param;
    initializer.location = op().location;
    if (param && !param->initializer) param->initializer = std::move(initializer);
    return name;
  }

  void OmitParameter(std::string_view suffix) override {
    const std::string name = NameOf(suffix);
    if (graph().Has(name) && !graph().Var(name).has_shape) graph().Remove(name);
  }

 private:
  std::string NameOf(std::string_view suffix) const {
    return StrCat(op().name.empty() ? Output(0) : op().name, ".", suffix);
  }
};

}  // namespace

void CheckDeclaredGradients(const Program& program, const Graph& graph) {
  for (const VarDesc& var : program.vars) {
    const OpDesc* writer = GradientBase(var.name) ? graph.Producer(var.name) : nullptr;
    if (writer == nullptr) continue;
    WithContext(writer->Context(), [&] { CheckAgainstDeclaration(var, graph.Var(var.name).meta); });
  }
}

void CheckLayerParameters(const Program& program, const Graph& graph) {
  std::set<std::string> layers;
  for (const OpDesc& op : program.ops) {
    if (Operators().Get(op.type).is_layer)
      layers.insert(op.name.empty() ? op.outputs.at(0) : op.name);
  }
  for (const auto& [name, var] : graph.vars()) {
    const std::string layer = name.substr(0, name.rfind('.'));
    Require(!var.param || var.has_shape || !layers.contains(layer), var.Context(), ": the layer ",
            Quoted{layer}, " has no such parameter");
  }
}

void AddOperators(const Program& program, std::span<const OpDesc> ops, Graph& graph) {
  std::map<std::string, const VarDesc*> declared;
  for (const VarDesc& var : program.vars) declared[var.name] = &var;
  for (const OpDesc& op : ops) {
    WithContext(op.Context(), [&] {
      if (!program.train) {
        for (const std::string& name : op.inputs) DeclareFedGradient(name, op, graph);
      }
      AddOrExpand(graph, op);
      for (const std::string& name : op.outputs) {
        const auto found = declared.find(name);
        if (found != declared.end()) CheckAgainstDeclaration(*found->second, graph.Var(name).meta);
      }
    });
  }
}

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

#include "executor/passes/graph_builder.h"
#include "executor/passes/passes.h"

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

}  // namespace hedgerow

#include <algorithm>

#include "executor/passes/passes.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

// The fields of the first ids that the table is looked up with.
int64_t FieldsOfLookup(const std::string& table, const Program& program, const Graph& graph) {
  const auto lookup = std::ranges::find_if(program.ops, [&](const OpDesc& op) {
    return op.type == "lookup_sparse_table" && op.inputs.size() > 1 && op.inputs[0] == table;
  });
  if (lookup == program.ops.end() || !graph.Has(lookup->inputs[1])) return kUnknown;
  const Lod& lod = graph.Var(lookup->inputs[1]).meta.lod;
  return lod.depth() == 2 ? lod[0].fixed_length : kUnknown;
}

}  // namespace

bool HasVectorForEachField(const VarMeta& meta) {
  return meta.kind != VarKind::kTensor && meta.shape.rank() == 3 && meta.shape[1] == kUnknown;
}

void SizeTablesByFields(const Program& program, Graph& graph) {
  for (const VarDesc& var : program.vars) {
    if (!HasVectorForEachField(var.meta) || !graph.Has(var.name)) continue;
    const int64_t fields = FieldsOfLookup(var.name, program, graph);
    Require(fields != kUnknown, var.Context(), ": the shape ", var.meta.shape,
            " is a vector for each field, so lookup_sparse_table must read it with ids that `data` "
            "fills; otherwise write [-1, width]");
    const int64_t width = std::max<int64_t>(fields, 1) * var.meta.shape[2];
    Require(width <= limits::kTableWidth, var.Context(), ": a vector of ", var.meta.shape[2],
            " for each of ", fields, " fields makes the width ", width, ", past the limit of ",
            limits::kTableWidth);
    graph.Var(var.name).meta.shape = {kUnknown, width};
  }
}

}  // namespace hedgerow

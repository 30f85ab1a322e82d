#include <algorithm>

#include "executor/passes/data_inputs.h"
#include "executor/passes/passes.h"
#include "framework/base/error.h"
#include "framework/operator.h"
#include "framework/tensor/sparse_pattern.h"

namespace hedgerow {
namespace {

void CheckRows(const VarDesc& var) {
  Shape shape = var.meta.shape;
  if (HasVectorForEachField(var.meta)) shape = {shape[0], shape[2]};
  Require(shape.rank() == 2 && shape[1] >= 1, "its shape is ", shape,
          ", but SELECTED_ROWS needs the shape [-1, width]");
  Require(shape[0] == kUnknown, "its shape is ", shape, ", but a table grows, so write [-1, ",
          shape[1], "]");
  Require(shape[1] <= limits::kTableWidth, "the width ", shape[1], " is past the limit of ",
          limits::kTableWidth);
  Require(var.meta.dtype == DataType::kFp32, "the rows of SELECTED_ROWS must be FP32");
  Require(var.meta.lod.depth() == 0, "SELECTED_ROWS cannot have lod_level");
}

void CheckTensor(const VarDesc& var) {
  Require(!var.table, "it has `table`, so it needs `type: SELECTED_ROWS`");
  Require(var.meta.lod.depth() == 0 || var.meta.shape.rank() > 0,
          "it has lod_level, so it needs a shape such as [-1]");
  if (!var.param) return;
  Require(var.meta.dtype == DataType::kFp32, "a parameter must be FP32");
  Require(var.meta.lod.depth() == 0, "a parameter cannot have lod_level");
  Require(var.meta.shape.elements() > 0, "its shape is ", var.meta.shape,
          ", but every extent of a dense parameter must be above 0");
}

void CheckSparse(const VarDesc& var) {
  Require(var.meta.kind == VarKind::kTensor, "a table cannot have `sparse`");
  RequireSparseShape(var.meta.shape);
}

// SELECTED_ROWS variables that some operator reads as a sparse gradient, and so not as a table.
std::set<std::string> ReadAsGradients(const Program& program) {
  std::set<std::string> names;
  for (const OpDesc& op : program.ops) {
    const OpMaker& maker = MakerOf(op);
    for (size_t i = 0; i < op.inputs.size() && !maker.inputs().empty(); ++i) {
      if (!std::ranges::contains(maker.input(i).kinds, VarKind::kTable)) names.insert(op.inputs[i]);
    }
  }
  return names;
}

template <typename Base>
std::unique_ptr<Base> Create(const ComponentRegistry<Base>& registry, const ComponentDesc& desc,
                             const std::string& owner) {
  return WithContext(StrCat(desc.location, ": ", owner), [&] { return registry.Create(desc); });
}

// The fields of the first ids that the table is looked up with.
int64_t FieldsOfLookup(const std::string& table, const Program& program, const Graph& graph) {
  const auto lookup = std::ranges::find_if(program.ops, [&](const OpDesc& op) {
    return HasTrait(op, OpTrait::kLooksUpIds) && op.inputs.size() > 1 && op.inputs[0] == table;
  });
  if (lookup == program.ops.end() || !graph.Has(lookup->inputs[1])) return kUnknown;
  const Lod& lod = graph.Var(lookup->inputs[1]).meta.lod;
  return lod.depth() == 2 ? lod[0].fixed_length : kUnknown;
}

}  // namespace

Graph DeclareVariables(const Program& program, const std::optional<BatchMeta>& data) {
  Graph graph;
  std::set<std::string> written;
  for (const OpDesc& op : program.ops) written.insert(op.outputs.begin(), op.outputs.end());
  for (const std::string& name : written) graph.Reserve(name);
  const std::set<std::string> gradients = ReadAsGradients(program);
  for (VarDesc var : program.vars) {
    const bool rows = var.meta.kind == VarKind::kSelectedRows;
    WithContext(var.Context(), [&] { rows ? CheckRows(var) : CheckTensor(var); });
    const bool computed = program.train && !var.param && GradientBase(var.name);
    if (written.contains(var.name) || computed) continue;
    const bool state = var.param || var.table || (rows && !gradients.contains(var.name));
    if (rows && state) var.meta.kind = VarKind::kTable;
    graph.Declare(std::move(var), state ? Role::kState : Role::kFeed);
  }
  if (program.data) DeclareColumns(*program.data, data, graph);
  return graph;
}

void CheckComponents(const Program& program, const Graph& graph) {
  if (program.train && program.train->optimizer) {
    Create(Optimizers(), *program.train->optimizer, "`train`");
  }
  for (const auto& [name, var] : graph.vars()) {
    if (!var.param) continue;
    const std::string owner = StrCat("variable ", Quoted{name});
    const VarMeta& meta = var.meta;
    if (var.param->sparse) WithContext(var.Context(), [&] { CheckSparse(var); });
    if (const std::optional<ComponentDesc>& desc = var.param->initializer) {
      const std::unique_ptr<Initializer> initializer = Create(Initializers(), *desc, owner);
      WithContext(StrCat(desc->location, ": ", owner, ": initializer ", Quoted{desc->type}),
                  [&] { initializer->Check(meta); });
    }
    if (var.param->optimizer) Create(Optimizers(), *var.param->optimizer, owner);
    for (const ComponentDesc& hook : var.param->hooks) Create(Hooks(), hook, owner);
  }
}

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

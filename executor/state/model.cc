#include "executor/state/model.h"

#include "framework/base/limits.h"
#include "framework/pruning/sparse_parameter.h"
#include "framework/registry/initializer.h"
#include "framework/table/ctr_rows.h"
#include "framework/update/lazy_rows.h"

namespace hedgerow {
namespace {

std::unique_ptr<Initializer> DeclaredInitializer(const VarDesc& var) {
  if (!var.param || !var.param->initializer) return nullptr;
  return Initializers().Create(*var.param->initializer);
}

// `parameter` is dense, and has its initial values.
void MakeSparse(const SparseDesc& sparse, math::RandomStream random, Parameter& parameter) {
  if (!sparse.density) return SetFormat(parameter, sparse.format);
  // Initializers fork the stream by small labels, so this one cannot clash with them.
  constexpr uint64_t kPatternLabel = ~uint64_t{0};
  const Shape& shape = parameter.shape();
  const int64_t entries = std::llround(static_cast<double>(shape.elements()) * *sparse.density);
  SetPattern(parameter, std::make_shared<SparsePattern>(SparsePattern::Random(
                            sparse.format, shape, entries, random.Fork(kPatternLabel))));
}

// A rank owns whole shards, and needs several to keep its threads busy.
void ShareTable(const Cluster& cluster, TableOptions& options) {
  constexpr int64_t kFewestShards = 8;
  const int64_t ranks = cluster.ranks();
  Require(ranks <= limits::kTableShards, "at most ", limits::kTableShards,
          " ranks can share a table, and there are ", ranks);
  const int64_t wanted = std::max((options.shards + ranks - 1) / ranks, kFewestShards);
  options.shards = ranks * std::min(wanted, limits::kTableShards / ranks);
  options.share = {cluster.rank(), cluster.ranks()};
}

Variable CreateVariable(const GraphVar& var, uint64_t seed, const Cluster& cluster) {
  const Shape& shape = var.meta.shape;
  std::unique_ptr<Initializer> initializer = DeclaredInitializer(var);
  if (var.meta.kind == VarKind::kTable) {
    TableOptions options = var.table.value_or(TableOptions());
    options.is_static = var.is_static();
    if (!cluster.alone()) ShareTable(cluster, options);
    return Variable(std::make_unique<Table>(shape[1], options, std::move(initializer)));
  }
  if (!initializer) {
    initializer = Initializers().Create({shape.rank() <= 1 ? "fill_constant" : "xavier_uniform"});
  }
  auto parameter = std::make_unique<Parameter>(shape);
  initializer->Fill(VariableStream(seed, var.name), shape, parameter->value().data());
  if (var.param && var.param->sparse) {
    MakeSparse(*var.param->sparse, VariableStream(seed, var.name), *parameter);
  }
  if (var.is_static()) parameter->MakeStatic();
  if (var.decays_lazily) {
    for (const StateSpec& spec : LazyRowsSlices()) parameter->AddState(spec);
  }
  return Variable(std::move(parameter));
}

void AssembleCtrTable(const std::string& name, Table& head, Scope& scope) {
  AddCtrState(head);
  for (const int64_t width : head.options().ctr->PartWidths()) {
    head.AddPart(scope.Get(CtrPartName(name, width)).table());
  }
}

void AddStateTo(Variable& variable, const OpDesc& op) {
  for (const StateSpec& spec : Operators().Get(op.type).create(op.attrs)->State(variable.kind())) {
    if (variable.kind() == VarKind::kTable) {
      variable.table().AddState(spec);
    } else {
      variable.parameter().AddState(spec);
    }
  }
}

// An operator's state is kept with the variables of its first port, which may be variadic.
void AddState(const OpDesc& op, Scope& scope) {
  const OpMaker& maker = MakerOf(op);
  for (size_t i = 0; i < op.inputs.size() && &maker.input(i) == &maker.input(0); ++i) {
    if (Variable* variable = scope.Find(op.inputs[i])) AddStateTo(*variable, op);
  }
}

}  // namespace

Model::Model(const Graph& graph, uint64_t seed, Cluster& cluster) : cluster_(&cluster), run_{seed} {
  for (const auto& entry : graph.vars()) {
    const GraphVar& var = entry.second;
    if (var.role != Role::kState) continue;
    WithContext(var.Context(), [&] { scope_.Add(var.name, CreateVariable(var, seed, cluster)); });
  }
  for (auto& [name, variable] : scope_.variables()) {
    if (variable.kind() == VarKind::kTable && IsCtrHead(variable.table())) {
      AssembleCtrTable(name, variable.table(), scope_);
    }
  }
  for (const OpDesc& op : graph.ops()) WithContext(op.Context(), [&] { AddState(op, scope_); });
}

std::vector<Table*> Model::tables() {
  std::vector<Table*> tables;
  for (auto& [name, variable] : scope_.variables()) {
    if (variable.kind() == VarKind::kTable && !variable.table().is_part())
      tables.push_back(&variable.table());
  }
  return tables;
}

int64_t Model::keys() const {
  int64_t keys = 0;
  for (const Table* table : const_cast<Model*>(this)->tables()) keys += table->rows();
  return cluster_->Sum(keys);
}

}  // namespace hedgerow

#include "jobs/export/compaction.h"

#include <algorithm>
#include <utility>

#include "data/batch.h"
#include "executor/passes/compile.h"
#include "executor/program/program_io.h"
#include "framework/base/error.h"
#include "framework/checkpoint/parameter_file.h"
#include "framework/pruning/mask.h"
#include "framework/pruning/pruner.h"
#include "framework/pruning/sparse_parameter.h"
#include "framework/tensor/sparse_format_proto.h"
#include "kernels/cpu/prune.h"

namespace hedgerow {
namespace {

int64_t NonzerosOf(const Parameter& parameter) {
  const LoDTensor& value = parameter.value();
  return value.size() - std::count(value.data(), value.data() + value.size(), 0.0F);
}

// An entry takes 5 bytes or more where an element takes 4, and its product over twice as long.
bool IsWorthCompacting(const Parameter& parameter) {
  return 2 * NonzerosOf(parameter) <= parameter.value().size();
}

// Such a parameter would be expanded in full for the sake of a few rows.
bool IsLookedUp(const std::string& name, const Graph& graph) {
  return std::ranges::any_of(graph.ops(), [&](const OpDesc& op) {
    return !op.inputs.empty() && op.inputs[0] == name && MakerOf(op).input(0).by_rows;
  });
}

proto::ProgramDesc WithSparse(proto::ProgramDesc program, const std::string& name,
                              SparseFormat format) {
  const auto declared = std::ranges::find(*program.mutable_var(), name, &proto::VarDesc::name);
  proto::VarDesc& var = declared == program.mutable_var()->end() ? *program.add_var() : *declared;
  var.set_name(name);
  var.mutable_param()->mutable_sparse()->set_format(ToProto(format));
  auto& hooks = *var.mutable_param()->mutable_hook();
  const auto prunes = [](const proto::HookDesc& hook) { return hook.type() == kPruningHook; };
  hooks.erase(std::remove_if(hooks.begin(), hooks.end(), prunes), hooks.end());
  return program;
}

Plan CompileSaved(const proto::ProgramDesc& program, const proto::Manifest& manifest) {
  CompileOptions options;
  if (manifest.has_schema()) options.data = MetaOf(manifest.schema());
  // Nothing is fetched, so a program that does not train would lose all its operators.
  options.disabled_passes = {"dead_code", "sparse_kernels"};
  return Compile(ProgramOf(program, "the model"), options);
}

// Empty if nothing keeps the parameter dense. `dense` is the graph before any compacting.
std::string ReasonToStayDense(const std::string& name, Scope& scope, const Graph& dense,
                              const proto::Manifest& manifest, SparseFormat format) {
  if (!IsWorthCompacting(scope.Get(name).parameter())) return "less than half of it is zeros";
  if (IsLookedUp(name, dense)) return "`lookup_table` reads it by rows";
  for (const UnfinishedPruning& pruning : FindUnfinishedPruning(dense, scope, manifest.step())) {
    if (!std::ranges::contains(pruning.names, name)) continue;
    return StrCat("its pruning schedule has ", pruning.steps_left,
                  " steps to go; train on, or compact an export");
  }
  try {
    CompileSaved(WithSparse(manifest.program(), name, format), manifest);
    return "";
  } catch (const InputError& error) {
    return StrCat("the program would be refused: ", error.what());
  }
}

}  // namespace

std::vector<UnfinishedPruning> FindUnfinishedPruning(const Graph& graph, Scope& scope,
                                                     uint64_t steps) {
  std::vector<UnfinishedPruning> found;
  for (const OpDesc& op : graph.ops()) {
    if (!HasTrait(op, OpTrait::kPrunes)) continue;
    std::vector<Parameter*> parameters;
    parameters.reserve(op.inputs.size());
    for (const std::string& name : op.inputs) parameters.push_back(&scope.Get(name).parameter());
    const Pruner pruner(op.attrs);
    const uint64_t steps_left = pruner.StepsLeft(*parameters[0], steps);
    const double target = pruner.schedule().final_ratio;
    const MaskCount count = CountKept(parameters);
    if (steps_left > 0 && count.kept > cpu::KeptCount(count.size, target)) {
      found.push_back({op.inputs, count.PrunedShare(), target, steps_left});
    }
  }
  return found;
}

Compaction CompactParameters(proto::Manifest& manifest, Scope& scope, SparseFormat format) {
  const Plan dense = CompileSaved(manifest.program(), manifest);
  Compaction result;
  for (auto& [name, variable] : scope.variables()) {
    if (!variable.is_parameter()) continue;
    Parameter& parameter = variable.parameter();
    if (parameter.pattern() || parameter.shape().rank() < 2) continue;
    if (!IsWorthCompacting(parameter) && FindMask(parameter) == nullptr) continue;
    std::string reason = ReasonToStayDense(name, scope, dense.graph, manifest, format);
    if (!reason.empty()) {
      result.left_dense.push_back({name, std::move(reason)});
      continue;
    }
    result.compacted.push_back({name, CountKept(parameter).kept - NonzerosOf(parameter)});
    *manifest.mutable_program() = WithSparse(manifest.program(), name, format);
    std::erase_if(parameter.states(), [](const Parameter::State& state) {
      return state.spec.name.starts_with(kPruningStatePrefix);
    });
    SetFormat(parameter, format);
  }
  return result;
}

Densities DensitiesOf(const proto::Manifest& manifest) {
  Densities densities;
  for (const proto::SavedParameter& saved : manifest.parameter()) {
    const uint64_t entries = saved.has_pattern() ? saved.pattern().entries() : saved.nonzeros();
    const int64_t size = std::max<int64_t>(checkpoint::ShapeOf(saved).elements(), 1);
    densities[saved.name()] = static_cast<double>(entries) / static_cast<double>(size);
  }
  return densities;
}

}  // namespace hedgerow

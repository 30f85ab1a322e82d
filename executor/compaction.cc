#include "executor/compaction.h"

#include <algorithm>
#include <utility>

#include "executor/data/batch.h"
#include "executor/passes/compile.h"
#include "executor/program/program_io.h"
#include "framework/checkpoint/parameter_file.h"
#include "framework/error.h"
#include "framework/sparse_format_proto.h"
#include "framework/sparse_parameter.h"

namespace hedgerow {
namespace {

// An entry takes 5 bytes or more where an element takes 4, and its product over twice as long.
bool IsWorthCompacting(const Parameter& parameter) {
  const LoDTensor& value = parameter.value();
  return !parameter.pattern() && value.shape().rank() >= 2 &&
         2 * std::count(value.data(), value.data() + value.size(), 0.0F) >= value.size();
}

// Such a parameter would be expanded in full for the sake of a few rows.
bool IsLookedUp(const std::string& name, const Graph& graph) {
  return std::ranges::any_of(graph.ops(), [&](const OpDesc& op) {
    return op.type == "lookup_table" && op.inputs[0] == name;
  });
}

proto::ProgramDesc WithSparse(proto::ProgramDesc program, const std::string& name,
                              SparseFormat format) {
  const auto declared = std::ranges::find(*program.mutable_var(), name, &proto::VarDesc::name);
  proto::VarDesc& var = declared == program.mutable_var()->end() ? *program.add_var() : *declared;
  var.set_name(name);
  var.mutable_param()->mutable_sparse()->set_format(ToProto(format));
  auto& hooks = *var.mutable_param()->mutable_hook();
  const auto prunes = [](const proto::HookDesc& hook) { return hook.type() == "pruning"; };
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

bool Compiles(const proto::ProgramDesc& program, const proto::Manifest& manifest) {
  try {
    CompileSaved(program, manifest);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::vector<std::string> CompactParameters(proto::Manifest& manifest, Scope& scope,
                                           SparseFormat format) {
  const Plan dense = CompileSaved(manifest.program(), manifest);
  std::vector<std::string> compacted;
  for (auto& [name, variable] : scope.variables()) {
    if (!variable.is_parameter()) continue;
    Parameter& parameter = variable.parameter();
    if (!IsWorthCompacting(parameter) || IsLookedUp(name, dense.graph)) continue;
    proto::ProgramDesc program = WithSparse(manifest.program(), name, format);
    if (!Compiles(program, manifest)) continue;
    *manifest.mutable_program() = std::move(program);
    std::erase_if(parameter.states(), [](const Parameter::State& state) {
      return state.spec.name.starts_with("pruning.");
    });
    SetFormat(parameter, format);
    compacted.push_back(name);
  }
  return compacted;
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

#include "executor/state/memory_need.h"

#include "framework/base/memory.h"
#include "framework/tensor/parameter.h"
#include "framework/update/optimizer.h"

namespace hedgerow {
namespace {

bool IsDenseParameter(const Graph& graph, const std::string& name) {
  if (name.empty()) return false;
  const GraphVar& var = graph.Var(name);
  return var.role == Role::kState && var.meta.kind == VarKind::kTensor;
}

// What the operator keeps for its first input. For an optimizer, that includes a dense gradient.
int64_t FloatsKeptBy(const OpDesc& op, const Graph& graph) {
  const GraphVar& var = graph.Var(op.inputs[0]);
  // A sparse parameter is whole only while it starts.
  if (var.param && var.param->sparse) return 0;
  const int64_t size = var.meta.shape.elements();
  const int64_t height = std::max<int64_t>(Parameter::HeightOf(var.meta.shape), 1);
  int64_t floats = 0;
  for (const StateSpec& spec : Operators().Get(op.type).create(op.attrs)->State(VarKind::kTensor)) {
    floats += spec.Floats(height, size / height);
  }
  const bool has_gradient = Optimizers().Has(op.type) && op.place != Device::kGpu &&
                            graph.Var(op.inputs[1]).meta.kind == VarKind::kTensor;
  return floats + (has_gradient ? size : 0);
}

// A layer's parameters are named after it.
std::string AdviceFor(const Program& program, const std::string& parameter) {
  const std::string layer = parameter.substr(0, parameter.rfind('.'));
  const auto op = std::ranges::find(program.ops, layer, &OpDesc::name);
  if (op == program.ops.end()) return StrCat("Change --set=", parameter, ".shape");
  std::vector<std::string> settings;
  for (const AttrSpec& attr : MakerOf(*op).attrs()) {
    if (attr.type == TypeOf(AttrValue(int64_t{0}))) {
      settings.push_back(StrCat("--set=", layer, ".", attr.name, "=N"));
    }
  }
  return StrCat("It belongs to ", op->Context(), ". Give that fewer inputs",
                settings.empty() ? "" : ", or shrink it with ", Join(settings, " or "));
}

}  // namespace

void RequireRoomForWeights(const Program& program, const Graph& graph, int64_t limit) {
  std::map<std::string, int64_t> floats;
  for (const auto& [name, var] : graph.vars()) {
    if (IsDenseParameter(graph, name)) floats[name] = var.meta.shape.elements();
  }
  for (const OpDesc& op : graph.ops()) {
    if (!op.inputs.empty() && IsDenseParameter(graph, op.inputs[0])) {
      floats[op.inputs[0]] += FloatsKeptBy(op, graph);
    }
  }
  constexpr int64_t kFloatBytes = sizeof(float);
  int64_t bytes = 0;
  for (const auto& entry : floats) bytes += entry.second * kFloatBytes;
  if (bytes <= limit) return;
  const auto& [name, most] =
      *std::ranges::max_element(floats, {}, [](const auto& entry) { return entry.second; });
  Refuse("the model's weights need ", Gigabytes(bytes),
         " with their gradients and state, but this process may have ", Gigabytes(limit),
         " of memory. The largest is ", Quoted{name}, ", of shape ", graph.Var(name).meta.shape,
         ", with ", Gigabytes(most * kFloatBytes), ". ", AdviceFor(program, name));
}

}  // namespace hedgerow

#include "executor/passes/label_use.h"

#include <algorithm>
#include <set>

namespace hedgerow {
namespace {

LabelUse UseBySoftmax(const Program& program, const std::string& logits) {
  LabelUse use{.loss = LabelUse::Loss::kClasses};
  for (const OpDesc& op : program.ops) {
    if (op.type != "fc" || std::ranges::count(op.outputs, logits) == 0) continue;
    if (const auto* size = std::get_if<int64_t>(op.attrs.Find("size"))) use.classes = *size;
    use.layer = op.name;
  }
  return use;
}

std::optional<LabelUse> UseByLoss(const Program& program, const OpDesc& op) {
  if (op.type == "log_loss") return LabelUse{.loss = LabelUse::Loss::kBinary};
  if (op.type == "squared_loss") return LabelUse{.loss = LabelUse::Loss::kValue};
  if (op.type == "softmax_cross_entropy") return UseBySoftmax(program, op.inputs[0]);
  return std::nullopt;
}

}  // namespace

std::optional<size_t> DeclaredLabels(const Program& program) {
  if (!program.data) return std::nullopt;
  const auto var = std::ranges::find(program.vars, program.data->label, &VarDesc::name);
  if (var == program.vars.end() || var->meta.shape.rank() != 2 || var->meta.shape[1] == kUnknown)
    return std::nullopt;
  return var->meta.shape[1];
}

LabelUse UseOfLabel(const Program& program, size_t number, size_t labels) {
  if (!program.data || program.data->label.empty()) return {};
  // The variables that hold the label unchanged.
  std::set<std::string> holders = {program.data->label};
  for (const OpDesc& op : program.ops) {
    if (op.inputs.empty() || op.outputs.empty()) continue;
    if (op.inputs.size() > 1 && holders.contains(op.inputs[1])) {
      if (std::optional<LabelUse> use = UseByLoss(program, op)) return *use;
    }
    if (!holders.contains(op.inputs[0])) continue;
    if (op.type == "split" && op.outputs.size() == labels) holders.insert(op.outputs[number]);
    if (op.type == "reshape" || op.type == "flatten") holders.insert(op.outputs[0]);
  }
  return {};
}

}  // namespace hedgerow

#include "executor/passes/label_use.h"
#include <algorithm>
#include <set>

#include "framework/op/op_registry.h"

namespace hedgerow {
namespace {

LabelUse UseAsClasses(const Program& program, const std::string& logits) {
  LabelUse use{.loss = LabelUse::Loss::kClasses};
  for (const OpDesc& op : program.ops) {
    if (!HasTrait(op, OpTrait::kSizeIsWidth) || std::ranges::count(op.outputs, logits) == 0)
      continue;
    if (const auto* size = std::get_if<int64_t>(op.attrs.Find("size"))) use.classes = *size;
    use.layer = op.name;
  }
  return use;
}

LabelUse UseByLoss(const Program& program, const OpDesc& op, LossKind kind) {
  if (kind == LossKind::kClasses) return UseAsClasses(program, op.inputs[0]);
  return {.loss = kind == LossKind::kBinary ? LabelUse::Loss::kBinary : LabelUse::Loss::kValue};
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
    // The program has not been checked yet.
    const OpInfo* info = Operators().Find(op.type);
    if (info == nullptr || op.inputs.empty() || op.outputs.empty()) continue;
    const OpMaker& maker = info->maker;
    if (maker.loss() && op.inputs.size() > 1 && holders.contains(op.inputs[1])) {
      return UseByLoss(program, op, *maker.loss());
    }
    if (!holders.contains(op.inputs[0]) || maker.outputs().empty()) continue;
    if (maker.Has(OpTrait::kSplitsInput) && op.outputs.size() == labels) {
      holders.insert(op.outputs[number]);
    }
    if (maker.output(0).view) holders.insert(op.outputs[0]);
  }
  return {};
}

}  // namespace hedgerow

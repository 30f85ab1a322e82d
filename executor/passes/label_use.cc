#include "executor/passes/label_use.h"

#include <algorithm>
#include <set>

#include "framework/op/op_registry.h"
#include "framework/registry/initializer.h"

namespace hedgerow {
namespace {

LabelUse UseAsClasses(const Program& program, const std::string& logits) {
  LabelUse use{.loss = LabelUse::Loss::kClasses};
  for (const OpDesc& op : program.ops) {
    if (!HasTrait(op, OpTrait::kSizeIsWidth) || !std::ranges::contains(op.outputs, logits))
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

LabelUse UseByHead(const OpDesc& op) {
  LabelUse use{.layer = op.name, .follows_label = true};
  const auto* kind = std::get_if<std::string>(op.attrs.Find("label"));
  if (kind == nullptr) return use;
  if (*kind == "binary") use.loss = LabelUse::Loss::kBinary;
  if (*kind == "value") use.loss = LabelUse::Loss::kValue;
  if (*kind == "classes") use.loss = LabelUse::Loss::kClasses;
  const auto* size = std::get_if<int64_t>(op.attrs.Find("size"));
  if (size != nullptr && *kind == "classes") use.classes = *size;
  return use;
}

bool TakesLabelMean(const VarDesc& var) {
  if (!var.param || !var.param->initializer || !Initializers().Has(var.param->initializer->type))
    return false;
  const AttrMaker& maker = Initializers().MakerOf(var.param->initializer->type);
  return std::ranges::contains(maker.attrs(), "label_mean", &AttrSpec::name);
}

void TellInitializer(const std::vector<LabelMeta>& labels, ComponentDesc& initializer) {
  const auto* number = std::get_if<int64_t>(initializer.attrs.Find("label"));
  const auto index = static_cast<size_t>(number != nullptr ? *number : 0);
  if (index >= labels.size() || !labels[index].mean) return;
  initializer.attrs.Set("label_mean", *labels[index].mean);
  initializer.attrs.Set("label_is_value", labels[index].is_value);
}

}  // namespace

bool ReadsLabelMeans(const Program& program) {
  return std::ranges::any_of(program.vars, TakesLabelMean) ||
         std::ranges::any_of(program.ops,
                             [](const OpDesc& op) { return HasTrait(op, OpTrait::kFollowsLabel); });
}

void TellLabels(const std::optional<BatchMeta>& data, Program& program) {
  const std::vector<LabelMeta> labels = data ? data->labels : std::vector<LabelMeta>();
  const LabelMeta first = labels.empty() ? LabelMeta() : labels.front();
  for (VarDesc& var : program.vars) {
    if (TakesLabelMean(var)) TellInitializer(labels, *var.param->initializer);
    if (!var.table || !var.table->counts_labels || var.has_shape) continue;
    var.meta.shape = {kUnknown, 1 + std::max<int64_t>(std::ssize(first.class_shares), 1)};
    var.has_shape = true;
  }
  for (OpDesc& op : program.ops) {
    if (!HasTrait(op, OpTrait::kFollowsLabel)) continue;
    if (!first.class_shares.empty()) op.attrs.Set("label_means", first.class_shares);
    if (!first.mean) continue;
    op.attrs.Set("label_means", std::vector{*first.mean});
    if (first.is_value) op.attrs.Set("label_std", first.std);
  }
}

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
    if (IsLabelHead(maker) && op.inputs.size() > 1 && holders.contains(op.inputs[1]))
      return UseByHead(op);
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

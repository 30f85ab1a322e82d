#include "framework/update/optimizer.h"

#include "framework/update/updater.h"

namespace hedgerow {
namespace {

// An optimizer that clipped by itself would see the norm of only this rank's keys.
void ClipByNormOfAllRanks(ShareBuilder& builder) {
  const std::optional<double> limit = builder.attrs().GetOptional<double>("clip_norm");
  if (!limit) return builder.Keep();
  const std::string norm = builder.Apply("global_norm", {builder.Input(1)});
  const std::string clipped =
      builder.Apply("clip_by_norm", {builder.Input(1), norm}, {{"max_norm", *limit}});
  Attributes attrs;
  for (const auto& [name, value] : builder.attrs().list()) {
    if (name != "clip_norm") attrs.Set(name, value);
  }
  builder.AddOp(builder.op().type, {builder.Input(0), clipped}, {}, attrs);
}

}  // namespace

ComponentRegistry<Optimizer>& Optimizers() {
  static ComponentRegistry<Optimizer> registry("optimizer");
  return registry;
}

namespace detail {

OptimizerOp::OptimizerOp(std::unique_ptr<Optimizer> optimizer, const Attributes& attrs)
    : updater_(std::make_unique<Updater>(std::move(optimizer), attrs)) {}

OptimizerOp::~OptimizerOp() = default;

void OptimizerOp::DescribeSettings(AttrMaker& maker) { UpdateSettings::Describe(maker); }

void OptimizerOp::CheckSettings(const Attributes& attrs, WeightDecay decay) {
  UpdateSettings::Read(attrs, decay);
}

void OptimizerOp::DescribePorts(OpMaker& maker) {
  maker.AddInput("Param", "A parameter or a table.")
      .Kinds({VarKind::kTensor, VarKind::kTable})
      .Changed();
  maker.AddInput("Grad", "Its gradient: dense, or sparse with a table's keys or row numbers.")
      .Kinds({VarKind::kTensor, VarKind::kSelectedRows});
  maker.Declare(OpTrait::kKeepsKeysApart);
  maker.OnRanks(&ClipByNormOfAllRanks);
}

void OptimizerOp::InferShape(ShapeContext& context) const {
  const VarMeta& variable = context.Input(0);
  if (context.Input(1).kind == VarKind::kSelectedRows) {
    Require(variable.shape.rank() == 2, "a sparse gradient needs a Param of two dimensions, not ",
            variable.shape);
    context.RequireShape(1, "Grad", {kUnknown, variable.shape[1]});
  } else {
    Require(variable.kind != VarKind::kTable,
            "Param is a table, so Grad must be a sparse gradient and not a dense tensor");
    context.RequireShape(1, "Grad", variable.shape);
  }
  updater_->Check(variable, context.Input(1));
}

std::vector<StateSpec> OptimizerOp::State(VarKind kind) const { return updater_->State(kind); }

void OptimizerOp::Bind(KernelContext& context) {
  Require(&context.ChangedVar(0) != &context.InputVar(1), "Param and Grad are the same variable");
  updater_->Bind(context.ChangedVar(0));
}

void OptimizerOp::Run(KernelContext& context) {
  updater_->Step(context.ChangedVar(0), context.InputVar(1), context.run().step);
}

}  // namespace detail
}  // namespace hedgerow

#include "framework/operator.h"
#include "framework/pruning/mask.h"
#include "framework/pruning/pruner.h"
#include "kernels/cpu/prune.h"

namespace hedgerow {
namespace {

void DescribeSettings(AttrMaker& maker) {
  PruningSchedule::Describe(maker);
  maker
      .AddAttr<std::string>("group",
                            "Parameters with the same group, and the same other settings, share "
                            "one threshold: R is a share of all of their weights together.")
      .SetDefault("");
}

class Prune {
 public:
  explicit Prune(const Attributes& attrs) : pruner_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Narrows the masks of parameters to the round(size (1 - R)) largest magnitudes among them "
        "all, and zeroes the other weights and their optimizer state. It does nothing once they "
        "have been pruned that far.");
    // Decay leaves zeros alone, and the kernel catches up before it compares magnitudes.
    maker.AddInput("Params", "Dense parameters.").Changed().AcceptsLazyDecay().Variadic();
    DescribeSettings(maker);
    maker.Declare(OpTrait::kPrunes);
  }

  static void InferShape(ShapeContext& /*context*/) {}
  std::vector<StateSpec> State() const { return pruner_.State(); }

  void Bind(KernelContext& context) {
    for (size_t i = 0; i < context.InputCount(); ++i) {
      parameters_.push_back(&context.ChangedVar(i).parameter());
    }
  }

  void Run(KernelContext& context) {
    if (pruner_.IsDue(context.run().step)) pruner_.Prune(parameters_, context.run().step);
  }

 private:
  Pruner pruner_;
  std::vector<Parameter*> parameters_;
};

// An operator on the mask of its first input, whose second input is a gradient of that.
class MaskUser {
 public:
  static std::vector<StateSpec> State() { return {MaskSpec()}; }

  void Bind(KernelContext& context) {
    mask_ = &context.InputVar(0).parameter().state(kPruningMask).values;
  }

 protected:
  static void CheckGradient(const ShapeContext& context) {
    const Shape& shape = context.InputShape(0);
    const bool sparse = context.Input(1).kind == VarKind::kSelectedRows;
    const Shape rows = {kUnknown, shape.elements() / Parameter::HeightOf(shape)};
    context.RequireShape(1, "Grad", sparse ? rows : shape);
  }

  // The rows of a sparse gradient.
  static std::span<const uint64_t> CheckedRows(const KernelContext& context) {
    const int64_t height = context.InputVar(0).parameter().height();
    const std::span<const uint64_t> rows = context.InputVar(1).rows().keys();
    for (const uint64_t row : rows) {
      Require(row < static_cast<uint64_t>(height), "Grad has row ", static_cast<int64_t>(row),
              ", but Param has only ", height, " rows");
    }
    return rows;
  }

  const float* mask() const { return mask_->data(); }

 private:
  const LoDTensor* mask_ = nullptr;
};

struct MaskGradient : MaskUser {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Zeroes a gradient wherever its parameter is pruned.");
    maker.AddInput("Param", "A dense parameter.").AcceptsLazyDecay();
    maker.AddInput("Grad", "Its gradient.").Kinds({VarKind::kTensor, VarKind::kSelectedRows});
    maker.AddOutput("Out", "The masked gradient.");
  }

  static void InferShape(ShapeContext& context) {
    CheckGradient(context);
    const bool sparse = context.Input(1).kind == VarKind::kSelectedRows;
    context.SetOutput(0, sparse ? context.Input(1) : VarMeta{context.InputShape(0)});
  }

  void Run(KernelContext& context) const {
    if (context.InputVar(1).kind() == VarKind::kTensor) {
      cpu::ApplyMask(context.InputData(1), mask(), context.Input(1).size(), context.OutputData(0));
      return;
    }
    const SelectedRows& gradient = context.InputVar(1).rows();
    SelectedRows& out = context.OutputVar(0).rows();
    out.SetKeysLike(gradient);
    cpu::MaskSelectedRows(gradient.values(), mask(), CheckedRows(context), gradient.width(),
                          out.values());
  }
};

struct MaskParameter : MaskUser {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Zeroes the pruned weights of a parameter, whatever an update did to them.");
    maker.AddInput("Param", "A dense parameter.").AcceptsLazyDecay().Changed();
    maker.AddInput("Grad", "The update's sparse gradient, to mask only its rows.")
        .Kinds({VarKind::kSelectedRows})
        .Optional();
    maker.Declare(OpTrait::kHoldsMask);
  }

  static void InferShape(ShapeContext& context) {
    if (context.HasInput(1)) CheckGradient(context);
  }

  void Run(KernelContext& context) const {
    Parameter& parameter = context.ChangedVar(0).parameter();
    float* weights = parameter.value().data();
    if (context.HasInput(1)) {
      cpu::MaskRowsInPlace(mask(), CheckedRows(context), parameter.width(), weights);
    } else {
      cpu::ApplyMask(weights, mask(), parameter.value().size(), weights);
    }
  }
};

class PruningHook : public Hook {
 public:
  explicit PruningHook(Attributes attrs) : attrs_(std::move(attrs)) {
    PruningSchedule::Read(attrs_);
  }

  static void Describe(AttrMaker& maker) {
    maker.AddComment(
        "Keeps the round(size (1 - R)) largest magnitudes of a dense parameter, the lower index "
        "winning ties, and holds the rest at exactly 0. The mask is chosen before the first step, "
        "or narrowed gradually, and is saved with the model; a higher R on a loaded model prunes "
        "further. Steps count from the first one that the model takes towards this R.");
    DescribeSettings(maker);
  }

  void BeforeStep(OpBuilder& builder, const std::string& variable) const override {
    Require(builder.Meta(variable).kind == VarKind::kTensor,
            "only a dense parameter can be pruned, and ", Quoted{variable}, " is a table");
    // A ratio of 0 only holds the mask that the parameter has.
    if (attrs_.Get<double>("sparsity_ratio") == 0 && attrs_.Get<std::string>("group").empty()) {
      return;
    }
    builder.AddOp("prune", {variable}, {}, attrs_);
  }

  std::string OnGradient(OpBuilder& builder, const std::string& variable,
                         const std::string& gradient) const override {
    return builder.Apply("mask_gradient", {variable, gradient});
  }

  void AfterUpdate(OpBuilder& builder, const std::string& variable,
                   const std::string& rows) const override {
    std::vector<std::string> inputs = {variable};
    if (!rows.empty()) inputs.push_back(rows);
    builder.AddOp("mask_parameter", std::move(inputs), {});
  }

 private:
  Attributes attrs_;
};

HEDGEROW_REGISTER_OPERATOR("prune", Prune);
HEDGEROW_REGISTER_KERNEL("prune", kCpu, float, &Prune::Run);
HEDGEROW_REGISTER_OPERATOR("mask_gradient", MaskGradient);
HEDGEROW_REGISTER_KERNEL("mask_gradient", kCpu, float, &MaskGradient::Run);
HEDGEROW_REGISTER_OPERATOR("mask_parameter", MaskParameter);
HEDGEROW_REGISTER_KERNEL("mask_parameter", kCpu, float, &MaskParameter::Run);
HEDGEROW_REGISTER_HOOK("pruning", PruningHook);

}  // namespace
}  // namespace hedgerow

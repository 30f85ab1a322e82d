#include "framework/operator.h"
#include "kernels/cpu/prune.h"

namespace hedgerow {
namespace {

constexpr const char* kMask = "pruning.mask";
// The highest ratio to which the parameter has been pruned.
constexpr const char* kRatio = "pruning.ratio";

void DescribeRatio(Schema& schema) {
  schema.AddAttr<double>("sparsity_ratio", "The share R of the weights to prune.")
      .AtLeast(0)
      .AtMost(1);
}

// An operator on the mask of the parameter that is its first input.
class MaskUser {
 public:
  static std::vector<StateSpec> State() {
    return {{kMask, StateSpec::Extent::kPerElement, 1}, {kRatio, StateSpec::Extent::kSingle, 0}};
  }

  void Bind(KernelContext& context) {
    mask_ = &context.InputVar(0).parameter().state(kMask).values;
  }

 protected:
  void ApplyMask(const LoDTensor& from, LoDTensor& to) const {
    cpu::ApplyMask(from.data(), mask_->data(), from.size(), to.data());
  }

 private:
  const LoDTensor* mask_ = nullptr;
};

class Prune : public MaskUser {
 public:
  explicit Prune(const Attributes& attrs) : ratio_(attrs.Get<double>("sparsity_ratio")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Narrows a parameter's mask to its round(size (1 - R)) largest magnitudes, and zeroes the "
        "other weights and their optimizer state. It does nothing once the parameter has been "
        "pruned that far.");
    maker.AddInput("Param", "A dense parameter.").Changed();
    DescribeRatio(maker);
  }

  static void InferShape(ShapeContext& /*context*/) {}

  void Bind(KernelContext& context) {
    MaskUser::Bind(context);
    reached_ = &context.ChangedVar(0).parameter().state(kRatio).values;
  }

  void Run(KernelContext& context) const {
    float& reached = *reached_->data();
    if (static_cast<float>(ratio_) <= reached) return;
    Parameter& parameter = context.ChangedVar(0).parameter();
    LoDTensor& weights = parameter.value();
    cpu::NarrowMask(weights.data(), weights.size(), cpu::KeptCount(weights.size(), ratio_),
                    parameter.state(kMask).values.data());
    ApplyMask(weights, weights);
    for (auto& [spec, values] : parameter.states()) {
      if (spec.extent == StateSpec::Extent::kPerElement) ApplyMask(values, values);
    }
    reached = static_cast<float>(ratio_);
  }

 private:
  double ratio_;
  LoDTensor* reached_ = nullptr;
};

struct MaskGradient : MaskUser {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Zeroes a gradient wherever its parameter is pruned.");
    maker.AddInput("Param", "A dense parameter.");
    maker.AddInput("Grad", "Its gradient.");
    maker.AddOutput("Out", "The masked gradient.");
  }

  static void InferShape(ShapeContext& context) {
    context.RequireShape(1, "Grad", context.InputShape(0));
    context.SetOutput(0, context.Input(0));
  }

  void Run(KernelContext& context) const { ApplyMask(context.Input(1), context.Output(0)); }
};

struct MaskParameter : MaskUser {
  static void Describe(OpMaker& maker) {
    maker.AddComment("Zeroes the pruned weights of a parameter, whatever an update did to them.");
    maker.AddInput("Param", "A dense parameter.").Changed();
  }

  static void InferShape(ShapeContext& /*context*/) {}

  void Run(KernelContext& context) const {
    LoDTensor& weights = context.ChangedVar(0).tensor();
    ApplyMask(weights, weights);
  }
};

class PruningHook : public Hook {
 public:
  explicit PruningHook(Attributes attrs) : attrs_(std::move(attrs)) {}

  static void Describe(Schema& schema) {
    schema.AddComment(
        "Keeps the round(size (1 - R)) largest magnitudes of a dense parameter, the lower index "
        "winning ties, and holds the rest at exactly 0. The mask is chosen before the first step "
        "and saved with the model; a higher R on a loaded model prunes further.");
    DescribeRatio(schema);
  }

  void BeforeStep(OpBuilder& builder, const std::string& variable) const override {
    Require(builder.Meta(variable).kind == VarKind::kTensor,
            "only a dense parameter can be pruned, and ", Quoted{variable}, " is a table");
    builder.AddOp("prune", {variable}, {}, attrs_);
  }

  std::string OnGradient(OpBuilder& builder, const std::string& variable,
                         const std::string& gradient) const override {
    return builder.Apply("mask_gradient", {variable, gradient});
  }

  void AfterUpdate(OpBuilder& builder, const std::string& variable,
                   const std::string& /*gradient*/) const override {
    builder.AddOp("mask_parameter", {variable}, {});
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

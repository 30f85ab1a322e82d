#include "kernels/cpu/fm.h"
#include "kernels/math/pairs.h"
#include "operators/sparse/bags.h"
#include "operators/sparse/pulled_rows.h"

namespace hedgerow {
namespace {

Shape InteractionShape(const VarMeta& x) {
  if (x.shape.rank() == 3) return {x.shape[0], 1};
  Require(x.shape.rank() == 2, "X has shape ", x.shape,
          ", but must be [rows, width] with an LoD, or [examples, fields, width]");
  RequireLod(x);
  return {x.lod[0].sequences(), 1};
}

// What fm_interaction, its gradient and their fused forms share.
class Interaction {
 public:
  explicit Interaction(const Attributes& attrs)
      : scale_{static_cast<float>(attrs.Get<int64_t>("partners")), attrs.Get<float>("falloff")} {}

 protected:
  static void DescribeAttrs(OpMaker& maker) {
    maker
        .AddAttr<int64_t>("partners",
                          "If not 0, the sum of an example with n rows is multiplied by "
                          "`partners` / (n - 1)^`falloff`, so that one learning rate suits any n.")
        .SetDefault(int64_t{0})
        .AtLeast(0);
    maker.AddAttr<float>("falloff", "See `partners`.").SetDefault(1).AtLeast(0).AtMost(2);
  }

  static cpu::Items ItemsOf(const LoDTensor& x) { return {x.data(), x.shape().back()}; }

  BagFinder& finder() { return finder_; }

  cpu::Bags BagsOf(const LoDTensor& x) {
    const Shape& shape = x.shape();
    return shape.rank() == 3 ? finder_.Equal(shape[0], shape[1]) : finder_.Find(x.lod(), 0);
  }

  float* RoomForSums(cpu::Bags bags, int64_t width) {
    sums_.Resize({bags.count, width});
    return sums_.data();
  }

  void Forward(const cpu::Items& items, cpu::Bags bags, float* out, float* sums) const {
    cpu::FmInteraction(items, bags, out, sums);
    if (scale_.partners != 0) Scale(bags, out, out);
  }

  // The gradient of the sums before they were scaled.
  const float* Scaled(cpu::Bags bags, const float* out_grad) {
    if (scale_.partners == 0) return out_grad;
    scaled_.Resize({bags.count});
    Scale(bags, out_grad, scaled_.data());
    return scaled_.data();
  }

 private:
  void Scale(cpu::Bags bags, const float* x, float* out) const {
    int64_t last_items = 0;
    float factor = 1;
    for (int64_t b = 0; b < bags.count; ++b) {
      const int64_t items = bags.offsets[b + 1] - bags.offsets[b];
      if (items != last_items) factor = scale_.Of(items);
      last_items = items;
      out[b] = x[b] * factor;
    }
  }

  math::PairScale scale_;
  BagFinder finder_;
  LoDTensor sums_;
  LoDTensor scaled_;
};

struct FmInteraction : Interaction {
  using Interaction::Interaction;

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "The pairwise term of a factorization machine: for each example, the sum of the dot "
        "products of all pairs of its rows.");
    maker.AddInput("X",
                   "[rows, width], with an LoD whose outermost level gives the examples; or "
                   "[examples, fields, width].");
    maker.AddOutput("Out", "[examples, 1].");
    DescribeAttrs(maker);
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, {InteractionShape(context.Input(0))});
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("fm_interaction_grad", {maker.Input(0), maker.OutputGrad(0)}, {maker.InputGrad(0)},
                maker.attrs());
  }

  void Run(KernelContext& context) {
    const cpu::Items items = ItemsOf(context.Input(0));
    const cpu::Bags bags = BagsOf(context.Input(0));
    Forward(items, bags, context.OutputData(0), RoomForSums(bags, items.width));
  }
};

struct FmInteractionGrad : Interaction {
  using Interaction::Interaction;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of fm_interaction.");
    maker.AddInput("X", "The forward operator's input.");
    maker.AddInput("Out@GRAD", "[examples, 1].");
    maker.AddOutput("X@GRAD", "Like X.");
    DescribeAttrs(maker);
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& context) {
    context.RequireShape(1, "Out@GRAD", InteractionShape(context.Input(0)));
    context.SetOutput(0, context.Input(0));
  }

  void Run(KernelContext& context) {
    const cpu::Items items = ItemsOf(context.Input(0));
    const cpu::Bags bags = BagsOf(context.Input(0));
    float* sums = RoomForSums(bags, items.width);
    cpu::Pool(cpu::PoolMode::kSum, items, bags, sums);
    cpu::FmInteractionGrad(items, bags, sums, Scaled(bags, context.InputData(1)),
                           context.OutputData(0));
  }
};

struct FmRows : Interaction {
  using Interaction::Interaction;

  static void Describe(OpMaker& maker) {
    maker.AddComment("gather_rows and fm_interaction, fused.");
    pulled::DescribeInputs(maker);
    maker.AddInput("Weights", "A factor for each id. Only on the CPU.").Optional();
    maker.AddOutput("Out", "As from fm_interaction.");
    maker.AddOutput("Sums", "The sum of each example's rows.");
    DescribeAttrs(maker);
  }

  static void InferShape(ShapeContext& context) {
    const VarMeta rows = pulled::GatheredMeta(context);
    const Shape out = InteractionShape(rows);
    context.SetOutput(0, {out});
    context.SetOutput(1, {out.With(1, rows.shape[1])});
  }

  void Run(KernelContext& context) {
    cpu::Items items = pulled::ItemsOf(context);
    items.weights = context.InputData(2);
    Forward(items, finder().Find(context.Input(1).lod(), 0), context.OutputData(0),
            context.OutputData(1));
  }
};

class FmRowsGrad : public Interaction {
 public:
  explicit FmRowsGrad(const Attributes& attrs) : Interaction(attrs), writer_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("fm_interaction_grad and gather_rows_grad, fused.");
    pulled::DescribeGradientPorts(maker);
    maker.AddInput("Sums", "From fm_rows.");
    maker.AddInput("Weights", "As for fm_rows.").Optional();
    DescribeAttrs(maker);
  }

  static void InferShape(ShapeContext& context) {
    pulled::InferGradient(context, InteractionShape(pulled::GatheredMeta(context)));
  }

  void Run(KernelContext& context) {
    const cpu::Bags bags = finder().Find(context.Input(1).lod(), 0);
    const cpu::Items items = pulled::ItemsOf(context);
    const auto* offsets = context.Input(2).data<int32_t>();
    const auto* order = context.Input(3).data<int32_t>();
    const int32_t* bag_of = finder().BagOfItems(cpu::PoolMode::kSum, bags, nullptr, nullptr);
    const float* sums = context.InputData(5);
    const float* weights = context.InputData(6);
    const float* out_grad = Scaled(bags, context.InputData(4));
    const auto make = [=](int64_t first, int64_t last, float* out) {
      cpu::FmRowsGrad(items.rows + first * items.width, items.width,
                      {offsets + first, order, bag_of, last - first, weights}, sums, out_grad, out);
    };
    writer_.Write(context, {make, offsets});
  }

 private:
  pulled::GradientWriter writer_;
};

HEDGEROW_REGISTER_OPERATOR("fm_interaction", FmInteraction);
HEDGEROW_REGISTER_KERNEL("fm_interaction", kCpu, float, &FmInteraction::Run);
HEDGEROW_REGISTER_OPERATOR("fm_interaction_grad", FmInteractionGrad);
HEDGEROW_REGISTER_KERNEL("fm_interaction_grad", kCpu, float, &FmInteractionGrad::Run);
HEDGEROW_REGISTER_OPERATOR("fm_rows", FmRows);
HEDGEROW_REGISTER_KERNEL("fm_rows", kCpu, float, &FmRows::Run);
HEDGEROW_REGISTER_OPERATOR("fm_rows_grad", FmRowsGrad);
HEDGEROW_REGISTER_KERNEL("fm_rows_grad", kCpu, float, &FmRowsGrad::Run);

}  // namespace
}  // namespace hedgerow

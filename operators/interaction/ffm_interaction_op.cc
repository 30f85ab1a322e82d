#include <algorithm>

#include "kernels/cpu/ffm.h"
#include "operators/interaction/shapes.h"
#include "operators/sparse/bags.h"
#include "operators/sparse/pulled_rows.h"

namespace hedgerow {
namespace {

// What ffm_interaction and its gradient share.
class FieldAware {
 protected:
  static Shape OutputShape(const VarMeta& x) {
    const bool stacked = x.shape.rank() == 3;
    Require(stacked || (x.shape.rank() == 2 && x.lod.depth() == 2), "X has shape ", x.shape,
            " and lod_level ", x.lod.depth(),
            ", but must be [rows, width] with lod_level 2, or [examples, fields, width]");
    const int64_t fields = FieldsOf(x);
    const int64_t width = x.shape.back();
    Require(fields <= 0 || width == kUnknown || width % fields == 0, "a row of X has ", width,
            " numbers, which are not a vector for each of its ", fields,
            " fields; declare its table with the shape [-1, -1, SIZE]");
    return {stacked ? x.shape[0] : x.lod[0].sequences(), 1};
  }

  // The same for Pulled and Index. A row for each id is never made, and may be too large a tensor.
  static Shape FusedOutputShape(const ShapeContext& context) {
    return OutputShape({{kUnknown, context.InputShape(0)[1]}, context.Input(1).lod});
  }

  // For an X with elements.
  cpu::FieldAwareRows RowsOf(const LoDTensor& x) {
    const Shape& shape = x.shape();
    const int64_t fields = FieldsOf(x.meta());
    return {{x.data(), shape.back()},
            shape.rank() == 3 ? finder_.Equal(shape[0] * fields, 1) : finder_.Find(x.lod(), 1),
            fields};
  }

  // The same from Pulled, Index, and the input of weights. There must be some ids.
  cpu::FieldAwareRows PulledRows(const KernelContext& context, size_t weights) {
    cpu::Items items = pulled::ItemsOf(context);
    items.weights = context.InputData(weights);
    const VarMeta rows{{kUnknown, items.width}, context.Input(1).lod()};
    const cpu::Bags bags = finder_.Find(rows.lod, 1);
    return {items, bags, FieldsOf(rows), sole_rows_.Of(items, bags)};
  }

  BagFinder& finder() { return finder_; }

 private:
  BagFinder finder_;
  cpu::SoleRows sole_rows_;
};

struct FfmInteraction : FieldAware {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "The pairwise term of a field-aware factorization machine. A row is a vector for each "
        "field. Each pair of an example's rows adds the dot product of each one's vector for the "
        "field of the other.");
    maker.AddInput("X",
                   "[rows, fields x size], with an LoD of examples and then of fields; or "
                   "[examples, fields, fields x size].");
    maker.AddOutput("Out", "[examples, 1].");
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, {OutputShape(context.Input(0))});
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("ffm_interaction_grad", {maker.Input(0), maker.OutputGrad(0)},
                {maker.InputGrad(0)});
  }

  void Run(KernelContext& context) {
    if (context.Input(0).size() == 0) {
      std::fill_n(context.OutputData(0), context.Output(0).size(), 0.0F);
    } else {
      cpu::FfmInteraction(RowsOf(context.Input(0)), context.OutputData(0));
    }
  }
};

struct FfmInteractionGrad : FieldAware {
  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `ffm_interaction`.");
    maker.AddInput("X", "The forward input.");
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddOutput("XGrad", "The gradient of X.");
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& context) {
    context.RequireShape(1, "OutGrad", OutputShape(context.Input(0)));
    context.SetOutput(0, context.Input(0));
  }

  void Run(KernelContext& context) {
    if (context.Input(0).size() == 0) return;
    cpu::FfmInteractionGrad(RowsOf(context.Input(0)), context.InputData(1), context.OutputData(0));
  }
};

struct FfmRows : FieldAware {
  static void Describe(OpMaker& maker) {
    maker.AddComment("gather_rows and ffm_interaction, fused.");
    pulled::DescribeInputs(maker);
    maker.AddInput("Weights", "A factor for each id.").Optional();
    maker.AddOutput("Out", "As from ffm_interaction.");
  }

  static void InferShape(ShapeContext& context) {
    context.SetOutput(0, {FusedOutputShape(context)});
  }

  void Run(KernelContext& context) {
    if (context.Input(1).size() == 0) {
      std::fill_n(context.OutputData(0), context.Output(0).size(), 0.0F);
    } else {
      cpu::FfmInteraction(PulledRows(context, 2), context.OutputData(0));
    }
  }
};

class FfmRowsGrad : public FieldAware {
 public:
  explicit FfmRowsGrad(const Attributes& attrs) : writer_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("ffm_interaction_grad and gather_rows_grad, fused.");
    pulled::DescribeGradientPorts(maker);
    maker.AddInput("Weights", "As for ffm_rows.").Optional();
  }

  static void InferShape(ShapeContext& context) {
    pulled::InferGradient(context, FusedOutputShape(context));
  }

  void Run(KernelContext& context) {
    const auto* offsets = context.Input(2).data<int32_t>();
    if (context.Input(1).size() == 0)
      return writer_.Write(context, {[](int64_t, int64_t, float*) {}, offsets});
    x_ = PulledRows(context, 5);
    const auto* order = context.Input(3).data<int32_t>();
    const int32_t* bag_of = finder().BagOfItems(cpu::PoolMode::kSum, x_->bags, nullptr, nullptr);
    const float* out_grad = context.InputData(4);
    const auto make = [=, &x = *x_](int64_t first, int64_t last, float* out) {
      for (int64_t key = first; key < last; ++key, out += x.items.width)
        cpu::FfmRowGrad(x, {order + offsets[key], order + offsets[key + 1]}, bag_of, out_grad, out);
    };
    writer_.Write(context, {make, offsets});
  }

 private:
  pulled::GradientWriter writer_;
  std::optional<cpu::FieldAwareRows> x_;
};

HEDGEROW_REGISTER_OPERATOR("ffm_rows", FfmRows);
HEDGEROW_REGISTER_KERNEL("ffm_rows", kCpu, float, &FfmRows::Run);
HEDGEROW_REGISTER_OPERATOR("ffm_rows_grad", FfmRowsGrad);
HEDGEROW_REGISTER_KERNEL("ffm_rows_grad", kCpu, float, &FfmRowsGrad::Run);
HEDGEROW_REGISTER_OPERATOR("ffm_interaction", FfmInteraction);
HEDGEROW_REGISTER_KERNEL("ffm_interaction", kCpu, float, &FfmInteraction::Run);
HEDGEROW_REGISTER_OPERATOR("ffm_interaction_grad", FfmInteractionGrad);
HEDGEROW_REGISTER_KERNEL("ffm_interaction_grad", kCpu, float, &FfmInteractionGrad::Run);

}  // namespace
}  // namespace hedgerow

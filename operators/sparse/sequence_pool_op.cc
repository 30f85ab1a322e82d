#include "operators/sparse/bags.h"
#include "operators/sparse/pool_settings.h"
#include "operators/sparse/pulled_rows.h"

namespace hedgerow {
namespace {

// What sequence_pool, its gradient and their fused forms share.
class Pooling : public PoolSettings {
 public:
  using PoolSettings::PoolSettings;

 protected:
  static void DescribeWeightsAndAttrs(OpMaker& maker) {
    maker.AddInput("Weights", "A factor for each row of X.").Optional();
    maker
        .AddAttr<std::string>("pool",
                              "`mean` divides the sum by the number of rows, and `sqrt` by the "
                              "square root of that number.")
        .OneOf({"sum", "mean", "sqrt", "max"})
        .SetDefault(std::string("sum"));
    maker
        .AddAttr<int64_t>("level",
                          "The level of the LoD whose sequences are pooled: 0 is the outermost, "
                          "and -1 the innermost.")
        .SetDefault(int64_t{-1});
  }

  // Checks X, and the weights at input `weights`.
  VarMeta PooledMeta(const VarMeta& x, const ShapeContext& context, size_t weights) const {
    RequireLod(x);
    const int level = LevelIn(x.lod);
    if (context.HasInput(weights)) {
      const Shape& shape = context.InputShape(weights);
      Require(shape.rank() > 0 && Compatible(shape[0], x.shape[0]) && shape.RowElements() == 1,
              "Weights has shape ", shape, ", but must have one number for each row of X");
    }
    return {x.shape.With(0, x.lod[level].sequences()), x.lod.Outer(level)};
  }

  BagFinder& finder() { return finder_; }
  cpu::Bags BagsOf(const LoDTensor& rows) { return finder_.Find(rows.lod(), LevelIn(rows.lod())); }

 private:
  BagFinder finder_;
};

struct SequencePool : Pooling {
  using Pooling::Pooling;

  static void Describe(OpMaker& maker) {
    maker.AddComment("Pools the rows of each sequence into one. An empty sequence gives zeros.");
    maker.AddInput("X", "Rows with an LoD.");
    DescribeWeightsAndAttrs(maker);
    maker.AddOutput("Out", "A row for each sequence, with the levels of LoD outside `level`.");
    maker.SharesBatches();
  }

  void InferShape(ShapeContext& context) const {
    context.SetOutput(0, PooledMeta(context.Input(0), context, 1));
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("sequence_pool_grad", {maker.Input(0), maker.OutputGrad(0), maker.Input(1)},
                {maker.InputGrad(0), maker.InputGrad(1)}, maker.attrs());
  }

  void Run(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    cpu::Pool(mode(), ItemsOf(x, context.InputData(1)), BagsOf(x), context.OutputData(0));
  }
};

struct SequencePoolGrad : Pooling {
  using Pooling::Pooling;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of sequence_pool. Under `max` the first largest row takes it.");
    maker.AddInput("X", "The rows that were pooled.");
    maker.AddInput("Out@GRAD", "A row for each sequence.");
    DescribeWeightsAndAttrs(maker);
    maker.AddOutput("X@GRAD", "Like X.").Optional();
    maker.AddOutput("Weights@GRAD", "Like Weights.").Optional();
    maker.SharesBatches();
  }

  void InferShape(ShapeContext& context) const {
    const VarMeta& x = context.Input(0);
    context.RequireShape(1, "Out@GRAD", PooledMeta(x, context, 2).shape);
    context.SetOutput(0, x);
    context.SetOutput(1, context.HasInput(2) ? context.Input(2) : VarMeta{{x.shape[0]}});
  }

  void Run(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    cpu::PoolGrad(mode(), ItemsOf(x, context.InputData(2)), BagsOf(x), context.InputData(1),
                  context.OutputData(0), context.OutputData(1));
  }
};

class PoolRows : public Pooling {
 public:
  using Pooling::Pooling;

  static void Describe(OpMaker& maker) {
    maker.AddComment("gather_rows and sequence_pool, fused.");
    pulled::DescribeInputs(maker);
    DescribeWeightsAndAttrs(maker);
    maker.AddInput("W", "The table, if the rows of Pulled may be left there. Not for `max`.")
        .Kinds({VarKind::kTable})
        .Optional();
    maker.AddOutput("Out", "As from sequence_pool.");
  }

  void InferShape(ShapeContext& context) const {
    context.SetOutput(0, PooledMeta(pulled::GatheredMeta(context), context, 2));
  }

  void Run(KernelContext& context) {
    cpu::Items items = pulled::ItemsOf(context);
    items.weights = context.InputData(2);
    const cpu::Bags bags = BagsOf(context.Input(1));
    const SelectedRows& rows = context.InputVar(0).rows();
    if (rows.has_values()) return cpu::Pool(mode(), items, bags, context.OutputData(0));
    zeros_.resize(rows.width());
    cpu::Pool(mode(), items, {rows.locations().rows.data(), zeros_.data()}, bags,
              context.OutputData(0));
  }

 private:
  std::vector<float> zeros_;
};

class PoolRowsGrad : public Pooling {
 public:
  explicit PoolRowsGrad(const Attributes& attrs) : Pooling(attrs), writer_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("sequence_pool_grad and gather_rows_grad, fused. Not for `max`.");
    pulled::DescribeGradientPorts(maker);
    DescribeWeightsAndAttrs(maker);
  }

  void InferShape(ShapeContext& context) const {
    pulled::InferGradient(context, PooledMeta(pulled::GatheredMeta(context), context, 5).shape);
  }

  void Run(KernelContext& context) {
    const LoDTensor& index = context.Input(1);
    const float* weights = context.InputData(5);
    float* factors = nullptr;
    if (weights != nullptr || mode() != cpu::PoolMode::kSum) {
      factors_.resize(static_cast<size_t>(index.size()));
      factors = factors_.data();
    }
    writer_.Sum(context, finder().BagOfItems(mode(), BagsOf(index), weights, factors), factors);
  }

 private:
  pulled::GradientWriter writer_;
  std::vector<float> factors_;
};

HEDGEROW_REGISTER_OPERATOR("sequence_pool", SequencePool);
HEDGEROW_REGISTER_KERNEL("sequence_pool", kCpu, float, &SequencePool::Run);
HEDGEROW_REGISTER_OPERATOR("sequence_pool_grad", SequencePoolGrad);
HEDGEROW_REGISTER_KERNEL("sequence_pool_grad", kCpu, float, &SequencePoolGrad::Run);
HEDGEROW_REGISTER_OPERATOR("pool_rows", PoolRows);
HEDGEROW_REGISTER_KERNEL("pool_rows", kCpu, float, &PoolRows::Run);
HEDGEROW_REGISTER_OPERATOR("pool_rows_grad", PoolRowsGrad);
HEDGEROW_REGISTER_KERNEL("pool_rows_grad", kCpu, float, &PoolRowsGrad::Run);

}  // namespace
}  // namespace hedgerow

#include <algorithm>

#include "framework/operator.h"
#include "kernels/math/ctr.h"

namespace hedgerow {
namespace {

constexpr int64_t kCounts = 2;

void DescribeUseCvm(OpMaker& maker) {
  maker.AddAttr<bool>("use_cvm", "If false, the two counts are dropped.").SetDefault(true);
}

// What cvm and its gradient share.
class CountColumns {
 public:
  explicit CountColumns(const Attributes& attrs)
      : dropped_(attrs.Get<bool>("use_cvm") ? 0 : kCounts) {}

 protected:
  int64_t dropped() const { return dropped_; }

  VarMeta OutMeta(const VarMeta& x) const {
    Require(x.shape.rank() >= 2 && (x.shape.back() == kUnknown || x.shape.back() >= kCounts),
            "X has shape ", x.shape, ", but must have rows that start with a show and a click");
    const int64_t width = x.shape.back() == kUnknown ? kUnknown : x.shape.back() - dropped_;
    return {x.shape.With(x.shape.rank() - 1, width), x.lod};
  }

  // Calls visit(i, width) for each row of X, from several threads.
  template <typename Visit>
  static void ForEachRow(const Shape& x, const Visit& visit) {
    const int64_t width = x.back();
    cpu::ParallelBlocks(x.elements() / width, cpu::RowsPerTask(width),
                        [&](int64_t begin, int64_t end) {
                          for (int64_t i = begin; i < end; ++i) visit(i, width);
                        });
  }

 private:
  int64_t dropped_;
};

struct Cvm : CountColumns {
  using CountColumns::CountColumns;

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Maps each row [S, C, rest] to [ln(1 + S), ln(1 + C) - ln(1 + S), rest]. The counts get no "
        "gradient.");
    maker.AddInput("X", "Rows along the last axis, as from ctr_lookup.");
    maker.AddOutput("Out", "Like X, or two columns narrower.");
    DescribeUseCvm(maker);
    maker.SharesBatches({.allows = &LastAxisIsNotExamples});
  }

  void InferShape(ShapeContext& context) const { context.SetOutput(0, OutMeta(context.Input(0))); }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("cvm_grad", {maker.Input(0), maker.OutputGrad(0)}, {maker.InputGrad(0)},
                maker.attrs());
  }

  void Run(KernelContext& context) const {
    const float* x = context.InputData(0);
    float* out = context.OutputData(0);
    ForEachRow(context.Input(0).shape(), [&](int64_t i, int64_t width) {
      const float* from = x + i * width;
      float* to = out + i * (width - dropped());
      std::copy(from + dropped(), from + width, to);
      if (dropped() != 0) return;
      to[ctr::kShow] = ctr::CvmColumn(from, ctr::kShow);
      to[ctr::kClick] = ctr::CvmColumn(from, ctr::kClick);
    });
  }
};

struct CvmGrad : CountColumns {
  using CountColumns::CountColumns;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of cvm.");
    maker.AddInput("X", "The rows.").ShapeOnly();
    maker.AddInput("Out@GRAD", "Like the output of cvm.");
    maker.AddOutput("X@GRAD", "Like X, with zeros for the counts.");
    DescribeUseCvm(maker);
    maker.SharesBatches({.allows = &LastAxisIsNotExamples});
  }

  void InferShape(ShapeContext& context) const {
    context.RequireShape(1, "Out@GRAD", OutMeta(context.Input(0)).shape);
    context.SetOutput(0, context.Input(0));
  }

  void Run(KernelContext& context) const {
    const float* out_grad = context.InputData(1);
    float* x_grad = context.OutputData(0);
    ForEachRow(context.Input(0).shape(), [&](int64_t i, int64_t width) {
      float* rest = std::fill_n(x_grad + i * width, kCounts, 0.0F);
      std::copy_n(out_grad + i * (width - dropped()) + (kCounts - dropped()), width - kCounts,
                  rest);
    });
  }
};

// The fusion pass pools straight from the distinct keys' rows, as for any sequence_pool.
struct FusedSeqpoolCvm {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Sums the rows of each slot, counts included, and applies cvm to the sums. After a "
        "ctr_lookup it makes no row for each id.");
    maker.AddInput("X", "Rows with an LoD, whose innermost sequences are the slots.");
    maker.AddInput("Weights", "A factor for each row of X, but for its counts.").Optional();
    maker.AddOutput("Out", "A row for each slot, with the outer levels of LoD.");
    DescribeUseCvm(maker);
  }

  static void Expand(LayerBuilder& builder) {
    const std::string sums = builder.Input(1).empty()
                                 ? builder.Apply("sequence_pool", {builder.Input(0)})
                                 : WeightedSums(builder);
    builder.AddOp("cvm", {sums}, {builder.Output(0)}, builder.attrs());
  }

  // A weight may be negative, and cvm takes the logarithms of the counts.
  static std::string WeightedSums(LayerBuilder& builder) {
    const std::string counts = builder.Output(0) + ".counts";
    const std::string rest = builder.Output(0) + ".weights";
    const int64_t width = builder.Meta(builder.Input(0)).shape.RowElements();
    builder.AddOp("split", {builder.Input(0)}, {counts, rest},
                  {{"sections", std::vector<int64_t>{kCounts, width - kCounts}}});
    return builder.Apply("concat", {builder.Apply("sequence_pool", {counts}),
                                    builder.Apply("sequence_pool", {rest, builder.Input(1)})});
  }
};

HEDGEROW_REGISTER_OPERATOR("cvm", Cvm);
HEDGEROW_REGISTER_KERNEL("cvm", kCpu, float, &Cvm::Run);
HEDGEROW_REGISTER_OPERATOR("cvm_grad", CvmGrad);
HEDGEROW_REGISTER_KERNEL("cvm_grad", kCpu, float, &CvmGrad::Run);
HEDGEROW_REGISTER_OPERATOR("fused_seqpool_cvm", FusedSeqpoolCvm);

}  // namespace
}  // namespace hedgerow

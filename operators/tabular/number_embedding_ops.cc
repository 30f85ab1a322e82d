#include "framework/operator.h"
#include "kernels/cpu/piecewise_linear.h"

namespace hedgerow {
namespace {

constexpr const char* kRanks =
    "[rows, columns]: ranks from 0 to 1, and -1 for a gap, as `rank_bins` gives them.";

class NumberEmbedding {
 public:
  explicit NumberEmbedding(const Attributes& attrs)
      : size_(attrs.Get<int64_t>("size")), bins_(attrs.Get<int64_t>("bins")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "A vector for each number, by `piecewise_linear` (Gorishniy et al. 2022). A layer named "
        "NAME owns `NAME.steps`, which start at 0, and `NAME.lines`.");
    maker.AddInput("X", kRanks);
    maker.AddOutput("Out", "[rows, columns, size].");
    maker.AddAttr<int64_t>("size", "The width of a vector.").AtLeast(1);
    maker.AddAttr<int64_t>("bins", "The linear pieces.")
        .SetDefault(int64_t{32})
        .AtLeast(1)
        .AtMost(65536);
  }

  void Expand(LayerBuilder& builder) const {
    const Shape shape = builder.Meta(builder.Input(0)).shape;
    Require(shape.rank() == 2, "X has shape ", shape, ", but must be [rows, columns]");
    const double bound = 1 / std::sqrt(static_cast<double>(size_));
    const ComponentDesc uniform{"uniform_random", {{"min", -bound}, {"max", bound}}};
    builder.AddOp("piecewise_linear",
                  {builder.Input(0), builder.AddParameter("steps", {shape[1], bins_, size_}, 0),
                   builder.AddParameter("lines", {shape[1], 2, size_}, uniform)},
                  {builder.Output(0)});
  }

 private:
  int64_t size_;
  int64_t bins_;
};

// What the operator and its gradient share. Their first two inputs are X and Steps.
class OnRanks {
 protected:
  // Returns the shape of Out.
  static Shape CheckShapes(const ShapeContext& context) {
    const Shape& x = context.InputShape(0);
    const Shape& steps = context.InputShape(1);
    Require(x.rank() == 2 && steps.rank() == 3 && Compatible(x[1], steps[0]) && steps[1] != 0,
            "X has shape ", x, " and Steps ", steps,
            ", but they must be [rows, columns] and [columns, bins, width], with some bins");
    return {x[0], steps[0], steps[2]};
  }

  static cpu::RankColumns ColumnsOf(const KernelContext& context) {
    const Shape& steps = context.Input(1).shape();
    return {context.InputData(0), context.Input(0).shape()[0], steps[0], steps[1], steps[2]};
  }

  float* ScratchFor(const cpu::RankColumns& x) {
    scratch_.Resize({x.scratch_floats()});
    return scratch_.data();
  }

 private:
  LoDTensor scratch_;
};

struct PiecewiseLinear : OnRanks {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Cuts the ranks into equal bins. A rank x gives the sum of each bin's step times the share "
        "of that bin below x, less the mean of that sum, plus the slope times sqrt(12) (x - 1/2). "
        "A gap gives a vector of its own.");
    maker.AddInput("X", kRanks).NoGradient();
    maker.AddInput("Steps", "[columns, bins, width].");
    maker.AddInput("Lines", "[columns, 2, width]: each column's slope, and its vector for a gap.");
    maker.AddOutput("Out", "[rows, columns, width].");
    maker.SharesBatches({.never_batches = {1, 2}});
  }

  static void InferShape(ShapeContext& context) {
    const Shape out = CheckShapes(context);
    context.RequireShape(2, "Lines", {out[1], 2, out[2]});
    context.SetOutput(0, {out});
  }

  static void MakeGradient(GradientMaker& maker) {
    maker.AddOp("piecewise_linear_grad", {maker.Input(0), maker.Input(1), maker.OutputGrad(0)},
                {maker.InputGrad(1), maker.InputGrad(2)});
  }

  void Run(KernelContext& context) {
    const cpu::RankColumns x = ColumnsOf(context);
    cpu::PiecewiseLinear(x, context.InputData(1), context.InputData(2), ScratchFor(x),
                         context.OutputData(0));
  }
};

class PiecewiseLinearGrad : OnRanks {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `piecewise_linear`.");
    maker.AddInput("X", kRanks);
    maker.AddInput("Steps", "[columns, bins, width].").ShapeOnly();
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddOutput("StepsGrad", "The gradient of Steps.").Optional();
    maker.AddOutput("LinesGrad", "The gradient of Lines.").Optional();
    maker.SharesBatches({.never_batches = {1}, .adds_up = true});
  }

  static void InferShape(ShapeContext& context) {
    const Shape out = CheckShapes(context);
    context.RequireShape(2, "OutGrad", out);
    context.SetOutput(0, {context.InputShape(1)});
    context.SetOutput(1, {{out[1], 2, out[2]}});
  }

  void Run(KernelContext& context) {
    const cpu::RankColumns x = ColumnsOf(context);
    const auto output = [&](size_t i) {
      if (context.HasOutput(i)) return context.OutputData(i);
      unwanted_.Resize({x.scratch_floats()});
      return unwanted_.data();
    };
    cpu::PiecewiseLinearGrad(x, context.InputData(2), ScratchFor(x), output(0), output(1));
  }

 private:
  LoDTensor unwanted_;
};

HEDGEROW_REGISTER_OPERATOR("number_embedding", NumberEmbedding);
HEDGEROW_REGISTER_OPERATOR("piecewise_linear", PiecewiseLinear);
HEDGEROW_REGISTER_KERNEL("piecewise_linear", kCpu, float, &PiecewiseLinear::Run);
HEDGEROW_REGISTER_OPERATOR("piecewise_linear_grad", PiecewiseLinearGrad);
HEDGEROW_REGISTER_KERNEL("piecewise_linear_grad", kCpu, float, &PiecewiseLinearGrad::Run);

}  // namespace
}  // namespace hedgerow

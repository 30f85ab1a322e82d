#include "framework/operator.h"
#include "kernels/cpu/binary.h"
#include "kernels/cpu/reduce.h"
#include "operators/reduced_axes.h"

namespace hedgerow {
namespace {

using cpu::BinaryOp;

void DivideByCount(const Shape& x, const Shape& reduced, LoDTensor& values) {
  const float divisor = ReducedCount(x, reduced);
  const cpu::Dims dims = values.shape().dims();
  cpu::Binary(BinaryOp::kDiv, values.data(), dims, &divisor, {}, values.data(), dims);
}

template <Statistic kStatistic>
class Reduce {
 public:
  explicit Reduce(const Attributes& attrs) : axes_(attrs) {}

  static void Describe(OpMaker& maker) {
    constexpr const char* kNames[] = {"sum", "mean", "maximum"};
    maker.AddComment(StrCat("The ", kNames[static_cast<int>(kStatistic)],
                            " of X over some axes. Over no elements it is 0."));
    maker.AddInput("X", "A tensor of any shape.");
    maker.AddOutput("Out", "Has the LoD of X unless axis 0 is reduced.");
    ReducedAxes::Describe(maker);
    maker.SharesBatches({.adds_up = kStatistic != Statistic::kMax});
    if (kStatistic == Statistic::kMean) {
      maker.OnRanks([](ShareBuilder& builder) { builder.KeepMean(""); });
    }
  }

  void InferShape(ShapeContext& context) const {
    context.SetOutput(0, axes_.Output(context.Input(0)));
  }

  static void MakeGradient(GradientMaker& maker) {
    std::vector<std::string> inputs = {maker.Input(0), maker.OutputGrad(0)};
    if (kStatistic == Statistic::kMax) inputs.push_back(maker.Output(0));
    maker.AddOp(maker.op().type + "_grad", std::move(inputs), {maker.InputGrad(0)}, maker.attrs());
  }

  void Run(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    const Shape reduced = axes_.WithOnes(x.shape());
    cpu::Reduce(kStatistic == Statistic::kMax ? cpu::ReduceOp::kMax : cpu::ReduceOp::kSum, x.data(),
                x.shape().dims(), context.OutputData(0), reduced.dims(), scratch_);
    if (kStatistic == Statistic::kMean) DivideByCount(x.shape(), reduced, context.Output(0));
  }

 private:
  ReducedAxes axes_;
  std::vector<float> scratch_;
};

template <Statistic kStatistic>
class ReduceGrad {
 public:
  explicit ReduceGrad(const Attributes& attrs) : axes_(attrs) {}

  static void Describe(OpMaker& maker) {
    constexpr const char* kComments[] = {
        "The gradient of `reduce_sum`.", "The gradient of `reduce_mean`.",
        "The gradient of `reduce_max`. Elements that tie share it equally."};
    maker.AddComment(kComments[static_cast<int>(kStatistic)]);
    maker.AddInput("X", "The forward input.").shape_only = kStatistic != Statistic::kMax;
    maker.AddInput("OutGrad", "The gradient of Out.");
    if (kStatistic == Statistic::kMax) maker.AddInput("Out", "The forward output.");
    maker.AddOutput("XGrad", "The gradient of X.");
    ReducedAxes::Describe(maker);
    maker.SharesBatches(kStatistic == Statistic::kMax ? ShareRule()
                                                      : ShareRule{.maybe_batches = {1}});
    if (kStatistic == Statistic::kMean) {
      maker.OnRanks([](ShareBuilder& builder) { builder.KeepMeanGradient(1, ""); });
    }
  }

  void InferShape(ShapeContext& context) const {
    const Shape out = axes_.Output(context.Input(0)).shape;
    context.RequireShape(1, "OutGrad", out);
    if (kStatistic == Statistic::kMax) context.RequireShape(2, "Out", out);
    context.SetOutput(0, context.Input(0));
  }

  void Run(KernelContext& context) {
    LoDTensor& x_grad = context.Output(0);
    const Shape reduced = axes_.WithOnes(x_grad.shape());
    if (kStatistic == Statistic::kMax) return ShareAmongMaxima(context, reduced);
    cpu::Broadcast(context.InputData(1), reduced.dims(), x_grad.data(), x_grad.shape().dims());
    if (kStatistic == Statistic::kMean) DivideByCount(x_grad.shape(), reduced, x_grad);
  }

 private:
  void ShareAmongMaxima(KernelContext& context, const Shape& reduced) {
    const cpu::Dims dims = context.Input(0).shape().dims();
    float* x_grad = context.OutputData(0);
    shares_.Resize(reduced);
    float* shares = shares_.data();
    cpu::Binary(BinaryOp::kEqual, context.InputData(0), dims, context.InputData(2), reduced.dims(),
                x_grad, dims);
    cpu::Reduce(cpu::ReduceOp::kSum, x_grad, dims, shares, reduced.dims(), scratch_);
    cpu::Binary(BinaryOp::kDiv, context.InputData(1), shares, shares_.size(), shares);
    cpu::Binary(BinaryOp::kMul, x_grad, dims, shares, reduced.dims(), x_grad, dims);
  }

  ReducedAxes axes_;
  LoDTensor shares_;
  std::vector<float> scratch_;
};

// reduce_sum(mul(X, Y)), for operands of one rank that are equal along the axes that are summed.
template <bool kGradient>
class SumOfProducts {
 public:
  explicit SumOfProducts(const Attributes& attrs) : axes_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(kGradient ? "The gradient of `sum_of_products`."
                               : "`mul` and then `reduce_sum`, a few rows at a time.");
    maker.Internal();
    maker.AddInput("X", "The left operand.");
    maker.AddInput("Y", "The right operand.");
    ReducedAxes::Describe(maker);
    if (!kGradient) {
      maker.AddOutput("Out", "The sums.");
      return;
    }
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddOutput("XGrad", "The gradient of X.").Optional();
    maker.AddOutput("YGrad", "The gradient of Y.").Optional();
  }

  void InferShape(ShapeContext& context) const {
    const Shape products = BroadcastShapes(context.InputShape(0), context.InputShape(1));
    context.SetOutput(0, kGradient ? context.Input(0) : axes_.Output({products}));
    context.SetOutput(1, context.Input(1));
  }

  static void MakeGradient(GradientMaker& maker)
    requires(!kGradient)
  {
    maker.AddOp("sum_of_products_grad", {maker.Input(0), maker.Input(1), maker.OutputGrad(0)},
                {maker.InputGrad(0), maker.InputGrad(1)}, maker.attrs());
  }

  void Run(KernelContext& context) const {
    const auto dims = [&](size_t input) { return context.Input(input).shape().dims(); };
    const Shape products = BroadcastShapes(context.Input(0).shape(), context.Input(1).shape());
    const Shape sums = axes_.WithOnes(products);
    if (!kGradient) {
      return cpu::SumProducts(context.InputData(0), dims(0), context.InputData(1), dims(1),
                              products.dims(), context.OutputData(0), sums.dims());
    }
    for (size_t i = 0; i < 2; ++i) {
      if (!context.HasOutput(i)) continue;
      cpu::SumProducts(context.InputData(2), sums.dims(), context.InputData(1 - i), dims(1 - i),
                       products.dims(), context.OutputData(i), dims(i));
    }
  }

 private:
  ReducedAxes axes_;
};

HEDGEROW_REGISTER_OPERATOR("sum_of_products", SumOfProducts<false>);
HEDGEROW_REGISTER_KERNEL("sum_of_products", kCpu, float, &SumOfProducts<false>::Run);
HEDGEROW_REGISTER_OPERATOR("sum_of_products_grad", SumOfProducts<true>);
HEDGEROW_REGISTER_KERNEL("sum_of_products_grad", kCpu, float, &SumOfProducts<true>::Run);

#define REGISTER_REDUCTION(type, statistic)                                        \
  HEDGEROW_REGISTER_OPERATOR(type, Reduce<Statistic::statistic>);                  \
  HEDGEROW_REGISTER_KERNEL(type, kCpu, float, &Reduce<Statistic::statistic>::Run); \
  HEDGEROW_REGISTER_OPERATOR(type "_grad", ReduceGrad<Statistic::statistic>);      \
  HEDGEROW_REGISTER_KERNEL(type "_grad", kCpu, float, &ReduceGrad<Statistic::statistic>::Run)

REGISTER_REDUCTION("reduce_sum", kSum);
REGISTER_REDUCTION("reduce_mean", kMean);
REGISTER_REDUCTION("reduce_max", kMax);

}  // namespace
}  // namespace hedgerow

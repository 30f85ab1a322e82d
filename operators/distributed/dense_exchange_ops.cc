// The operators by which ranks that each have some of a batch's examples get the dense results of
// the whole batch.

#include <algorithm>
#include <numeric>

#include "framework/operator.h"
#include "kernels/cpu/processor.h"
#include "kernels/cpu/random_fill.h"
#include "operators/dropout_draws.h"
#include "operators/rank_counts.h"

namespace hedgerow {
namespace {

struct LikeFirstInput {
  static void InferShape(ShapeContext& context) { context.SetOutput(0, context.Input(0)); }
};

class AllReduceOp {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment("Adds up each input over the ranks, all in one exchange.");
    maker.Internal();
    maker.UsesExchange();
    maker.AddInput("Addends", "Of the same shapes on every rank.").Variadic();
    maker.AddOutput("Totals", "One for each input, with the same bits on every rank.").Variadic();
  }

  static void InferShape(ShapeContext& context) {
    for (size_t i = 0; i < context.InputCount(); ++i) context.SetOutput(i, context.Input(i));
  }

  void Run(KernelContext& context) {
    Exchange& exchange = *context.exchange();
    if (context.InputCount() == 1) {
      return exchange.AllReduce(context.InputData(0), context.Input(0).size(),
                                context.OutputData(0));
    }
    int64_t floats = 0;
    for (size_t i = 0; i < context.InputCount(); ++i) floats += context.Input(i).size();
    float* packed = packed_.Take(floats);
    float* next = packed;
    for (size_t i = 0; i < context.InputCount(); ++i) {
      next = std::copy_n(context.InputData(i), context.Input(i).size(), next);
    }
    exchange.AllReduce(packed, floats, packed);
    for (size_t i = 0; i < context.InputCount(); packed += context.Input(i++).size()) {
      std::copy_n(packed, context.Input(i).size(), context.OutputData(i));
    }
  }

 private:
  cpu::AlignedFloats packed_;
};

class AllGatherOp {
 public:
  explicit AllGatherOp(const Attributes& attrs) : ranks_(attrs.Get<int64_t>("ranks")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("Gives every rank a number from each.");
    maker.Internal();
    maker.UsesExchange();
    maker.AddInput("X", "A scalar.");
    maker.AddOutput("Out", "[ranks].");
    maker.AddAttr<int64_t>("ranks", "How many there are.").AtLeast(1);
  }

  void InferShape(ShapeContext& context) const { context.SetOutput(0, {Shape{ranks_}}); }

  // Each rank fills in its own element, so a sum over the ranks gathers them exactly.
  void Run(KernelContext& context) const {
    float* out = context.OutputData(0);
    std::fill_n(out, ranks_, 0.0F);
    out[context.exchange()->rank()] = *context.InputData(0);
    context.exchange()->AllReduce(out, ranks_, out);
  }

 private:
  int64_t ranks_;
};

class WeighShare : public LikeFirstInput {
 public:
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Multiplies X by this rank's part of all the ranks' rows of Share, which turns the means "
        "of shares into addends of the batch's mean.");
    maker.Internal();
    maker.UsesExchange();
    maker.AddInput("X", "A mean over the rows of Share, or its gradient.");
    maker.AddInput("Share", "This rank's rows of a batch.").ShapeOnly();
    maker.AddInput("Weights", "Those of a weighted mean. Their sum then stands for the rows.")
        .Optional();
    maker.AddOutput("Out", "Like X.");
  }

  void Run(KernelContext& context) {
    const double part = context.HasInput(2) ? PartOfWeights(context) : PartOfRows(context);
    const float* x = context.InputData(0);
    // A rank with no rows contributes 0, even if its mean is not a number.
    std::transform(x, x + context.Input(0).size(), context.OutputData(0), [&](float value) {
      return part == 0 ? 0.0F : static_cast<float>(value * part);
    });
  }

 private:
  double PartOfRows(const KernelContext& context) {
    const int64_t own = context.Input(1).shape()[0];
    rows_.Gather(*context.exchange(), own);
    return own == 0 ? 0 : static_cast<double>(own) / static_cast<double>(rows_.Sum());
  }

  static double PartOfWeights(const KernelContext& context) {
    const float* weights = context.InputData(2);
    const auto own =
        static_cast<float>(std::accumulate(weights, weights + context.Input(2).size(), 0.0));
    float total = 0;
    context.exchange()->AllReduce(&own, 1, &total);
    return own == 0 ? 0 : static_cast<double>(own) / total;
  }

  RankCounts rows_;
};

class DropoutShare : public LikeFirstInput, DropoutDraws {
 public:
  explicit DropoutShare(const Attributes& attrs) : DropoutDraws(attrs) {
    DrawFor(attrs.Get<std::string>("mask"));
  }

  static void Describe(OpMaker& maker) {
    maker.AddComment("`dropout`, or its gradient, by this rank's part of the whole batch's mask.");
    maker.Internal();
    maker.UsesExchange();
    maker.AddInput("X", "This rank's rows of a batch.");
    maker.AddOutput("Out", "Like X.");
    maker.AddAttr<double>("rate", "As for dropout.");
    maker.AddAttr<std::string>("mask", "The name of the dropout's output, which seeds its draws.");
  }

  void Run(KernelContext& context) {
    const LoDTensor& x = context.Input(0);
    if (!Drops(context)) return context.Output(0).CopyElementsFrom(x);
    Exchange& exchange = *context.exchange();
    elements_.Gather(exchange, x.size());
    cpu::DropOut(MaskOf(context), elements_.SumBefore(exchange.rank()), x.data(), x.size(),
                 context.OutputData(0));
  }

 private:
  RankCounts elements_;
};

HEDGEROW_REGISTER_OPERATOR("all_reduce", AllReduceOp);
HEDGEROW_REGISTER_KERNEL("all_reduce", kCpu, float, &AllReduceOp::Run);
HEDGEROW_REGISTER_OPERATOR("all_gather", AllGatherOp);
HEDGEROW_REGISTER_KERNEL("all_gather", kCpu, float, &AllGatherOp::Run);
HEDGEROW_REGISTER_OPERATOR("weigh_share", WeighShare);
HEDGEROW_REGISTER_KERNEL("weigh_share", kCpu, float, &WeighShare::Run);
HEDGEROW_REGISTER_OPERATOR("dropout_share", DropoutShare);
HEDGEROW_REGISTER_KERNEL("dropout_share", kCpu, float, &DropoutShare::Run);

}  // namespace
}  // namespace hedgerow

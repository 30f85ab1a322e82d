#include "kernels/cpu/batch_norm.h"
#include "kernels/cpu/layer_norm.h"
#include "operators/rank_counts.h"
#include "operators/standardization.h"

namespace hedgerow {
namespace {

constexpr const char* kColumnsX = "[rows, width].";
constexpr const char* kRowsX = "[rows, ..., width].";

class Standardize : public StandardizationPorts {
 public:
  using StandardizationPorts::StandardizationPorts;

 protected:
  static void DescribeForward(OpMaker& maker, const char* x) {
    maker.AddInput("X", x);
    maker.AddInput("Scale", "[width].");
    maker.AddInput("Shift", "[width].");
    maker.AddOutput("Out", "Has the shape and LoD of X.");
    DescribeNormEpsilon(maker);
    maker.SharesBatches({.never_batches = {1, 2, kMean, kVariance, kMass}});
  }

  static void DescribeBackward(OpMaker& maker, const char* x) {
    maker.AddInput("X", x);
    maker.AddInput("Scale", "[width].");
    maker.AddInput("OutGrad", "The gradient of Out.");
    maker.AddOutput("XGrad", "The gradient of X.").Optional();
    maker.AddOutput("ScaleGrad", "The gradient of Scale.").Optional();
    maker.AddOutput("ShiftGrad", "The gradient of Shift.").Optional();
    DescribeNormEpsilon(maker);
    maker.SharesBatches({.never_batches = {1, kMean, kVariance}, .adds_up = true});
  }

  static void InferPorts(ShapeContext& context, bool backward) {
    const Shape& x = context.InputShape(0);
    const bool by_columns = context.InputCount() > kMean;
    Require(by_columns ? x.rank() == 2 : x.rank() >= 2, "X has shape ", x, ", but must be ",
            by_columns ? "[rows, width]" : "[rows, ..., width]");
    const Shape width = {x.back()};
    constexpr const char* kPorts[] = {"X", "Scale", "Shift", "Mean", "Variance", "Mass"};
    for (size_t i = 1; i < context.InputCount(); ++i) {
      const bool gradient = backward && i == 2;
      context.RequireShape(i, gradient ? "OutGrad" : kPorts[i], gradient ? x : width);
    }
    context.SetOutput(0, context.Input(0));
    if (!backward) return;
    for (const size_t i : {size_t{1}, size_t{2}}) context.SetOutput(i, {context.InputShape(1)});
  }

  static void AddGradient(GradientMaker& maker, const std::vector<std::string>& moments) {
    std::vector<std::string> inputs = {maker.Input(0), maker.Input(1), maker.OutputGrad(0)};
    inputs.append_range(moments);
    maker.AddOp(maker.op().type + "_grad", std::move(inputs),
                {maker.InputGrad(0), maker.InputGrad(1), maker.InputGrad(2)},
                maker.attrs().Only({"epsilon"}));
  }
};

// Takes the moments of the whole batch, where several ranks share it.
class StandardizeBatch : public Standardize {
 public:
  using Standardize::Standardize;

 protected:
  void WithBatch(const KernelContext& context, FunctionRef<void(const cpu::WholeBatch&)> use) {
    Exchange* exchange = context.read_only() ? nullptr : context.exchange();
    const auto add_up = [&](float* addends, int64_t n) {
      if (exchange != nullptr) exchange->AllReduce(addends, n, addends);
    };
    const int64_t rows = InputOf(context).rows;
    if (exchange != nullptr) rows_.Gather(*exchange, rows);
    use({exchange != nullptr ? rows_.Sum() : rows, add_up});
  }

 private:
  RankCounts rows_;
};

class StandardizeColumns : public StandardizeBatch {
 public:
  using StandardizeBatch::StandardizeBatch;

  static void Describe(OpMaker& maker) {
    maker.AddComment("`batch_norm`, on parameters that are given to it.");
    DescribeForward(maker, kColumnsX);
    maker.AddInput("Mean", "[width]: the running mean.").Changed().NoGradient();
    maker.AddInput("Variance", "[width]: the running variance.").Changed().NoGradient();
    maker.AddInput("Mass", "[width]: the weight of the batches in those two, from 0 to 1.")
        .Changed()
        .NoGradient();
    DescribeNormMomentum(maker);
    maker.UsesExchange();
  }

  static void InferShape(ShapeContext& context) { InferPorts(context, false); }

  static void MakeGradient(GradientMaker& maker) {
    AddGradient(maker, {maker.Input(kMean), maker.Input(kVariance)});
  }

  void Run(KernelContext& context) {
    const math::Standardization in = InputOf(context);
    WithBatch(context, [&](const cpu::WholeBatch& batch) {
      const bool own = UsesOwnMoments(context, batch.rows);
      const math::Moments moments = own ? norm_.MomentsOf(in, &batch) : StoredMoments(context);
      norm_.Forward(in, moments, context.InputData(2), context.OutputData(0));
      if (!own) return;
      const math::RunningMoments running = RunningOf(context);
      for (int64_t j = 0; j < in.width; ++j) math::FollowBatch(running, j, moments, batch.rows);
    });
  }

 private:
  cpu::BatchNorm norm_;
};

class StandardizeColumnsGrad : public StandardizeBatch {
 public:
  using StandardizeBatch::StandardizeBatch;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `standardize_columns`.");
    DescribeBackward(maker, kColumnsX);
    maker.AddInput("Mean", "[width].");
    maker.AddInput("Variance", "[width].");
    maker.UsesExchange();
  }

  static void InferShape(ShapeContext& context) { InferPorts(context, true); }

  void Run(KernelContext& context) {
    const math::Standardization in = InputOf(context);
    WithBatch(context, [&](const cpu::WholeBatch& batch) {
      const bool own = UsesOwnMoments(context, batch.rows);
      norm_.Backward(in, own ? norm_.MomentsOf(in, &batch) : StoredMoments(context), own,
                     context.InputData(2), GradsOf(context), &batch);
    });
  }

 private:
  cpu::BatchNorm norm_;
};

struct StandardizeRows : Standardize {
  using Standardize::Standardize;

  static void Describe(OpMaker& maker) {
    maker.AddComment("`layer_norm`, on a scale and a shift that are given to it.");
    DescribeForward(maker, kRowsX);
  }

  static void InferShape(ShapeContext& context) { InferPorts(context, false); }
  static void MakeGradient(GradientMaker& maker) { AddGradient(maker, {}); }

  void Run(KernelContext& context) const {
    cpu::LayerNorm::Forward(InputOf(context), context.InputData(2), context.OutputData(0));
  }
};

class StandardizeRowsGrad : public Standardize {
 public:
  using Standardize::Standardize;

  static void Describe(OpMaker& maker) {
    maker.AddComment("The gradient of `standardize_rows`.");
    DescribeBackward(maker, kRowsX);
  }

  static void InferShape(ShapeContext& context) { InferPorts(context, true); }

  void Run(KernelContext& context) {
    norm_.Backward(InputOf(context), context.InputData(2), GradsOf(context));
  }

 private:
  cpu::LayerNorm norm_;
};

HEDGEROW_REGISTER_OPERATOR("standardize_columns", StandardizeColumns);
HEDGEROW_REGISTER_KERNEL("standardize_columns", kCpu, float, &StandardizeColumns::Run);
HEDGEROW_REGISTER_OPERATOR("standardize_columns_grad", StandardizeColumnsGrad);
HEDGEROW_REGISTER_KERNEL("standardize_columns_grad", kCpu, float, &StandardizeColumnsGrad::Run);
HEDGEROW_REGISTER_OPERATOR("standardize_rows", StandardizeRows);
HEDGEROW_REGISTER_KERNEL("standardize_rows", kCpu, float, &StandardizeRows::Run);
HEDGEROW_REGISTER_OPERATOR("standardize_rows_grad", StandardizeRowsGrad);
HEDGEROW_REGISTER_KERNEL("standardize_rows_grad", kCpu, float, &StandardizeRowsGrad::Run);

}  // namespace
}  // namespace hedgerow

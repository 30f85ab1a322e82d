#include "framework/op/loss.h"

#include <numeric>

#include "kernels/cpu/binary.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/reduce.h"
#include "kernels/math/labels.h"

namespace hedgerow {
namespace {

const char* ScoresPort(LossKind kind) { return kind == LossKind::kValue ? "Prediction" : "Logits"; }

// Whether two shapes can have the same rows, with as many elements in each.
bool PairUp(const Shape& a, const Shape& b) {
  if (a.rank() == 0 || b.rank() == 0) return Compatible(a.elements(), b.elements());
  return Compatible(a[0], b[0]) && Compatible(a.RowElements(), b.RowElements());
}

// Checks the scores against the labels, and returns the shape and LoD of the single losses.
VarMeta InferLosses(const ShapeContext& context, LossKind kind) {
  const Shape& scores = context.InputShape(0);
  const Shape& label = context.InputShape(1);
  if (kind != LossKind::kClasses) {
    Require(PairUp(scores, label), ScoresPort(kind), " has shape ", scores, " and Label has shape ",
            label, ", but each ", kind == LossKind::kValue ? "prediction" : "logit",
            " needs one label");
    return context.Input(0);
  }
  Require(scores.rank() == 2 && scores[1] != 0, "Logits has shape ", scores,
          ", but must be [examples, classes], with at least one class");
  Require(PairUp({scores[0]}, label) && label.rank() > 0, "Logits has shape ", scores,
          " and Label has shape ", label, ", but each example needs one label");
  return {{scores[0], 1}, context.Input(0).lod};
}

template <typename Label>
void ReadClasses(const Label* labels, int64_t classes, std::vector<int32_t>& out) {
  for (int64_t i = 0; i < std::ssize(out); ++i) {
    if (!math::IsClass(labels[i], classes)) RefuseClass(labels[i], i, classes);
    out[i] = static_cast<int32_t>(labels[i]);
  }
}

// Multiplies each of `count` runs of `values` by its weight, if there are weights.
void WeighRuns(const float* weights, int64_t count, int64_t run, float* values) {
  if (weights == nullptr) return;
  cpu::ParallelBlocks(count, cpu::RowsPerTask(run), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const float weight = weights[i];
      if (weight == 1) continue;
      if (!math::IsWeight(weight)) RefuseWeight(weight, i);
      for (int64_t j = i * run; j < (i + 1) * run; ++j)
        values[j] = math::Weighed(values[j], weight);
    }
  });
}

template <bool kGradient>
void LossOnRanks(ShareBuilder& builder) {
  if (!LossReduction(builder.attrs()).mean()) return builder.Keep();
  if (!kGradient) return builder.KeepMean(builder.Input(kLossWeightInput));
  builder.KeepMeanGradient(kLossGradInput, builder.Input(kLossGradWeightInput));
}

}  // namespace

void RefuseLabel(LossKind kind, float label, int64_t index) {
  Refuse("the label ", label, ", the batch's number ", index + 1,
         kind == LossKind::kValue ? ", is not a finite number"
                                  : ", is not from 0 to 1; `softmax_cross_entropy` takes classes");
}

void RefuseWeight(float weight, int64_t index) {
  Refuse("the weight ", weight, ", the batch's number ", index + 1,
         ", is not a finite number of 0 or more");
}

namespace detail {

void LossOp::DescribePorts(OpMaker& maker, LossKind kind, bool gradient) {
  // In the order of LossKind.
  constexpr const char* kComments[][2] = {
      {"Scores before the sigmoid, such as [examples, tasks].",
       "From 0 to 1, with the rows and as many elements as Logits."},
      {"[examples, classes]: scores before the softmax.",
       "[examples, 1] or [examples], FP32 or INT64: classes, from 0."},
      {"Any numbers, such as [examples, tasks].",
       "Has the rows and as many elements as Prediction."}};
  const char* scores = ScoresPort(kind);
  maker.AddInput(scores, kComments[static_cast<int>(kind)][0]);
  PortSpec& label = maker.AddInput("Label", kComments[static_cast<int>(kind)][1]).NoGradient();
  if (kind == LossKind::kClasses) label.AnyType();
  if (gradient) {
    maker.AddComment(
        StrCat("The gradient of `", maker.type().substr(0, maker.type().rfind('_')), "`."));
    maker.AddInput("LossGrad", "The gradient of Loss.");
    maker.AddOutput(StrCat(scores, "Grad"), StrCat("The gradient of ", scores, "."));
    maker.SharesBatches({.maybe_batches = {kLossGradInput}});
    maker.OnRanks(&LossOnRanks<true>);
  } else {
    maker.AddOutput("Loss",
                    StrCat("A scalar; with no reduction, a loss for each label, with the LoD of ",
                           scores, "."));
    maker.IsLoss(kind);
    maker.SharesBatches({.adds_up = true});
    maker.OnRanks(&LossOnRanks<false>);
  }
  maker.AddInput("Weight", "Like Label: a finite factor of 0 or more for each loss, or else 1.")
      .Optional()
      .NoGradient();
  maker
      .AddAttr<std::string>("reduction",
                            "How the single losses combine, each times its weight. `mean` "
                            "divides by the sum of the weights, and gives 0 if that is 0.")
      .SetDefault("mean")
      .OneOf({"mean", "sum", "none"});
}

void LossOp::AddGradient(GradientMaker& maker) {
  std::vector<std::string> inputs = {maker.Input(0), maker.Input(1), maker.OutputGrad(0)};
  if (!maker.Input(kLossWeightInput).empty()) inputs.push_back(maker.Input(kLossWeightInput));
  maker.AddOp(maker.op().type + "_grad", std::move(inputs), {maker.InputGrad(0)}, maker.attrs());
}

void LossOp::InferShape(ShapeContext& context) const {
  const VarMeta losses = InferLosses(context, kind_);
  const size_t weight = gradient_ ? kLossGradWeightInput : kLossWeightInput;
  if (context.HasInput(weight)) {
    const Shape& label = context.InputShape(1);
    Require(PairUp(label, context.InputShape(weight)), "Label has shape ", label,
            " and Weight has shape ", context.InputShape(weight),
            ", but each label needs one weight");
  }
  const VarMeta loss = reduction_.none() ? losses : VarMeta();
  if (gradient_) context.RequireShape(kLossGradInput, "LossGrad", loss.shape);
  context.SetOutput(0, gradient_ ? context.Input(0) : loss);
}

LossBatch LossOp::Read(const KernelContext& context) {
  const LoDTensor& label = context.Input(1);
  const int64_t count = label.size();
  if (kind_ != LossKind::kClasses) {
    const float* labels = label.data();
    for (int64_t i = 0; i < count; ++i) {
      if (kind_ == LossKind::kBinary ? math::IsProbability(labels[i]) : math::IsTarget(labels[i]))
        continue;
      RefuseLabel(kind_, labels[i], i);
    }
    return {count, 1, context.InputData(0), labels, nullptr};
  }
  const int64_t width = context.Input(0).shape()[1];
  classes_.resize(count);
  if (label.dtype() == DataType::kInt64) {
    ReadClasses(label.data<int64_t>(), width, classes_);
  } else {
    ReadClasses(label.data(), width, classes_);
  }
  return {count, width, context.InputData(0), nullptr, classes_.data()};
}

void LossOp::Forward(KernelContext& context) {
  const LossBatch batch = Read(context);
  const float* weights = context.InputData(kLossWeightInput);
  float* out = context.OutputData(0);
  if (!reduction_.none()) losses_.Resize({batch.count});
  float* each = reduction_.none() ? out : losses_.data();
  function_->Losses(batch, each);
  WeighRuns(weights, batch.count, 1, each);
  if (reduction_.none()) return;
  cpu::Reduce(cpu::ReduceOp::kSum, each, losses_.shape().dims(), out, {}, scratch_);
  *out = Divided(*out, weights, batch.count);
}

void LossOp::Backward(KernelContext& context) {
  const LossBatch batch = Read(context);
  if (batch.count == 0) return;
  const float* weights = context.InputData(kLossGradWeightInput);
  const float* loss_grad = context.InputData(kLossGradInput);
  float* out = context.OutputData(0);
  if (reduction_.none()) {
    function_->Derivatives(batch, 1, out);
    const Shape all = {batch.count, batch.width};
    cpu::Binary(cpu::BinaryOp::kMul, out, all.dims(), loss_grad, all.With(1, 1).dims(), out,
                all.dims());
  } else {
    function_->Derivatives(batch, Divided(*loss_grad, weights, batch.count), out);
  }
  WeighRuns(weights, batch.count, batch.width, out);
}

float LossOp::Divided(float sum, const float* weights, int64_t count) const {
  if (weights == nullptr || !reduction_.mean()) return sum / reduction_.Divisor(count);
  return math::PerUnitWeight(sum,
                             static_cast<float>(std::accumulate(weights, weights + count, 0.0)));
}

}  // namespace detail
}  // namespace hedgerow

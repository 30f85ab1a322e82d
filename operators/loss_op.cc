#include "operators/loss_op.h"

#include <numeric>

#include "kernels/cpu/reduce.h"
#include "kernels/math/labels.h"
#include "operators/bad_values.h"

namespace hedgerow {
namespace {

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

}  // namespace

bool PairUp(const Shape& a, const Shape& b) {
  if (a.rank() == 0 || b.rank() == 0) return Compatible(a.elements(), b.elements());
  return Compatible(a[0], b[0]) && Compatible(a.RowElements(), b.RowElements());
}

void LossCombiner::DescribeWeight(OpMaker& maker) {
  maker.AddInput("Weight", "Like Label: a finite factor of 0 or more for each loss, or else 1.")
      .Optional()
      .NoGradient();
  LossReduction::Describe(maker);
}

VarMeta LossCombiner::InferLoss(const ShapeContext& context, const VarMeta& losses,
                                size_t weight) const {
  if (context.HasInput(weight)) {
    const Shape& label = context.InputShape(1);
    Require(PairUp(label, context.InputShape(weight)), "Label has shape ", label,
            " and Weight has shape ", context.InputShape(weight),
            ", but each label needs one weight");
  }
  return reduction_.none() ? losses : VarMeta();
}

void LossCombiner::Forward(KernelContext& context, FunctionRef<void(float*)> losses) {
  const int64_t count = context.Input(1).size();
  const float* weights = context.InputData(kLossWeightInput);
  float* out = context.OutputData(0);
  if (!reduction_.none()) losses_.Resize({count});
  float* each = reduction_.none() ? out : losses_.data();
  losses(each);
  WeighRuns(weights, count, 1, each);
  if (reduction_.none()) return;
  cpu::Reduce(cpu::ReduceOp::kSum, each, losses_.shape().dims(), out, {}, scratch_);
  *out = Divided(*out, weights, count);
}

void LossCombiner::Backward(KernelContext& context,
                            FunctionRef<void(const float*, int64_t)> gradient) const {
  const int64_t count = context.Input(1).size();
  if (count == 0) return;
  const float* weights = context.InputData(kLossGradWeightInput);
  const float* loss_grad = context.InputData(kLossGradInput);
  if (reduction_.none()) {
    gradient(loss_grad, 1);
  } else {
    const float shared = Divided(*loss_grad, weights, count);
    gradient(&shared, 0);
  }
  WeighRuns(weights, count, context.Output(0).size() / count, context.OutputData(0));
}

float LossCombiner::Divided(float sum, const float* weights, int64_t count) const {
  if (weights == nullptr || !reduction_.mean()) return sum / reduction_.Divisor(count);
  return math::PerUnitWeight(sum,
                             static_cast<float>(std::accumulate(weights, weights + count, 0.0)));
}

}  // namespace hedgerow

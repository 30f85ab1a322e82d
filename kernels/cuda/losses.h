#pragma once

#include <cstdint>

#include "kernels/cuda/fault.h"

namespace hedgerow::gpu {

// Where a loss reports the first label that it cannot take. `value` gets the label's bits, and
// `position` its index plus 2^32 times the number of classes, if there are any.
struct LabelFaultCells {
  FaultCell* value;
  FaultCell* position;
};

// The gradient of loss i is values[i x stride] / divisor.
struct LossGradients {
  const float* values;
  int64_t stride;
  float divisor;
};

void LogLoss(const float* logits, const float* labels, int64_t n, float* losses,
             LabelFaultCells fault);
void LogLossGrad(const float* logits, const float* labels, int64_t n, LossGradients loss_grad,
                 float* logits_grad);

void SquaredLoss(const float* predictions, const float* labels, int64_t n, float* losses,
                 LabelFaultCells fault);
void SquaredLossGrad(const float* predictions, const float* labels, int64_t n,
                     LossGradients loss_grad, float* predictions_grad);

// Multiplies each of `count` runs of `values` by its weight. The first bad weight is raised, with
// its bits above its index.
void WeighRuns(const float* weights, int64_t count, int64_t run, float* values, FaultCell* fault);
// *out = math::PerUnitWeight(*sum, *weight)
void DivideByWeight(const float* sum, const float* weight, float* out);

// Just one of the two kinds of labels is given.
struct Classes {
  const float* float_labels;
  const int64_t* int_labels;
  int64_t examples;
  int64_t classes;
  float smoothing;
  LabelFaultCells fault;
};

// `logs` are the logarithms of the softmax.
void CrossEntropy(const Classes& batch, const float* logs, float* losses);
// Turns the softmax into the gradient of the logits.
void CrossEntropyGrad(const Classes& batch, LossGradients loss_grad, float* softmax);

// If an element is not finite, raises 2 x step, plus 1 if any is a NaN.
void RaiseIfNotFinite(const float* x, int64_t n, uint64_t step, FaultCell* fault);

}  // namespace hedgerow::gpu

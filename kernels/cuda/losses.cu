#include <cmath>
#include <cstring>

#include "kernels/cuda/elementwise.h"
#include "kernels/cuda/fault.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/losses.h"
#include "kernels/math/labels.h"

namespace hedgerow::gpu {
namespace {

template <typename Label>
HEDGEROW_DEVICE void RaiseLabel(LabelFaultCells fault, Label label, int64_t index,
                                int64_t classes) {
  uint64_t bits = 0;
  memcpy(&bits, &label, sizeof label);
  fault.value->Raise(bits);
  fault.position->Raise(static_cast<uint64_t>(classes) << 32 | static_cast<uint64_t>(index));
}

HEDGEROW_DEVICE float GradientOf(LossGradients gradients, int64_t i) {
  return gradients.values[i * gradients.stride] / gradients.divisor;
}

template <typename Label>
HEDGEROW_DEVICE int64_t ReadClass(const Classes& batch, const Label* labels, int64_t example,
                                  bool raises) {
  const auto is_bad = [&](int64_t i) { return !math::IsClass(labels[i], batch.classes); };
  if (!is_bad(example)) return static_cast<int64_t>(labels[example]);
  if (raises && IsFirstBad(example, is_bad)) {
    RaiseLabel(batch.fault, labels[example], example, batch.classes);
  }
  return 0;
}

// A label that is no class counts as 0. One thread of each example raises it.
HEDGEROW_DEVICE int64_t ClassOf(const Classes& batch, int64_t example, bool raises) {
  return batch.int_labels != nullptr ? ReadClass(batch, batch.int_labels, example, raises)
                                     : ReadClass(batch, batch.float_labels, example, raises);
}

}  // namespace

void LogLoss(const float* logits, const float* labels, int64_t n, float* losses,
             LabelFaultCells fault) {
  Launch(
      {n}, HEDGEROW_BODY(int64_t i) {
        const float z = logits[i];
        losses[i] = fmaf(-z, labels[i], Relu(z)) + log1pf(expf(-fabsf(z)));
        if (IsFirstBad(i, [&](int64_t j) { return !math::IsProbability(labels[j]); })) {
          RaiseLabel(fault, labels[i], i, 0);
        }
      });
}

void LogLossGrad(const float* logits, const float* labels, int64_t n, LossGradients loss_grad,
                 float* logits_grad) {
  Launch(
      {n}, HEDGEROW_BODY(int64_t i) {
        logits_grad[i] = (Sigmoid(logits[i]) - labels[i]) * GradientOf(loss_grad, i);
      });
}

void SquaredLoss(const float* predictions, const float* labels, int64_t n, float* losses,
                 LabelFaultCells fault) {
  Launch(
      {n}, HEDGEROW_BODY(int64_t i) {
        const float error = predictions[i] - labels[i];
        losses[i] = error * error;
        if (IsFirstBad(i, [&](int64_t j) { return !math::IsTarget(labels[j]); })) {
          RaiseLabel(fault, labels[i], i, 0);
        }
      });
}

void SquaredLossGrad(const float* predictions, const float* labels, int64_t n,
                     LossGradients loss_grad, float* predictions_grad) {
  Launch(
      {n}, HEDGEROW_BODY(int64_t i) {
        predictions_grad[i] = 2 * (predictions[i] - labels[i]) * GradientOf(loss_grad, i);
      });
}

void WeighRuns(const float* weights, int64_t count, int64_t run, float* values, FaultCell* fault) {
  Launch(
      {count}, run, HEDGEROW_BODY(int64_t i, int64_t j) {
        values[i * run + j] = math::Weighed(values[i * run + j], weights[i]);
        if (j == 0 && IsFirstBad(i, [&](int64_t k) { return !math::IsWeight(weights[k]); })) {
          uint32_t bits = 0;
          memcpy(&bits, weights + i, sizeof bits);
          fault->Raise(uint64_t{bits} << 32 | static_cast<uint64_t>(i));
        }
      });
}

void DivideByWeight(const float* sum, const float* weight, float* out) {
  Launch({1}, HEDGEROW_BODY(int64_t /*i*/) { *out = math::PerUnitWeight(*sum, *weight); });
}

void CrossEntropy(const Classes& batch, const float* logs, float* losses) {
  Launch(
      {batch.examples}, HEDGEROW_BODY(int64_t example) {
        const float* row = logs + example * batch.classes;
        double loss = (batch.smoothing - 1.0) * row[ClassOf(batch, example, true)];
        if (batch.smoothing > 0) {
          double sum = 0;
          for (int64_t j = 0; j < batch.classes; ++j) sum += row[j];
          loss -= batch.smoothing * sum / static_cast<double>(batch.classes);
        }
        losses[example] = static_cast<float>(loss);
      });
}

void CrossEntropyGrad(const Classes& batch, LossGradients loss_grad, float* softmax) {
  Launch(
      {batch.examples}, batch.classes, HEDGEROW_BODY(int64_t example, int64_t j) {
        const bool is_label = j == ClassOf(batch, example, j == 0);
        float& element = softmax[example * batch.classes + j];
        element = (element - math::SmoothedTarget(is_label, batch.classes, batch.smoothing)) *
                  GradientOf(loss_grad, example);
      });
}

void RaiseIfNotFinite(const float* x, int64_t n, uint64_t step, FaultCell* fault) {
  Launch(
      {n}, HEDGEROW_BODY(int64_t i) {
        const float* values = x;
        if (!IsFirstBad(i, [&](int64_t j) { return !std::isfinite(values[j]); })) return;
        while (i < n && !std::isnan(values[i])) ++i;
        fault->Raise(2 * step + (i < n ? 1 : 0));
      });
}

}  // namespace hedgerow::gpu

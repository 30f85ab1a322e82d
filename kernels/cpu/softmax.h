#pragma once

#include <cstdint>

// Each of these works on rows of `classes` >= 1 floats. Nothing overflows, a logit of -infinity has
// the probability 0, and a NaN spoils its row.
namespace hedgerow::cpu {

void Softmax(const float* x, int64_t rows, int64_t classes, float* out);

void SoftmaxGrad(const float* out, const float* out_grad, int64_t rows, int64_t classes,
                 float* x_grad);

struct Classification {
  const float* logits;
  const int32_t* labels;  // each below `classes`
  int64_t examples;
  int64_t classes;
  float smoothing;
};

// The cross-entropy of each softmax against math::SmoothedTarget. `scratch` is as large as the
// logits.
void CrossEntropy(const Classification& batch, float* scratch, float* losses);

// The gradient of example i's loss is loss_grad[i x stride].
void CrossEntropyGrad(const Classification& batch, const float* loss_grad, int64_t stride,
                      float* logits_grad);

}  // namespace hedgerow::cpu

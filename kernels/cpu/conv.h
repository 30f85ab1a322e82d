#pragma once

#include <cstdint>
#include <vector>

#include "kernels/cpu/processor.h"
#include "kernels/math/window.h"

namespace hedgerow::cpu {

// A convolution and its gradients. Each is a product that reads the windows where they lie, with
// channels across the lanes, so every stride and dilation takes the same path. An image's outputs
// and input gradient do not depend on the rest of its batch. The object's memory only grows.
class Convolver {
 public:
  // Call before the others, and again if the shape changes. Only `images` may be 0.
  void Prepare(const math::Convolution& shape);

  // `bias` may be null.
  void Forward(const float* x, const float* filter, const float* bias, float* out);
  void InputGradient(const float* filter, const float* out_grad, float* x_grad);
  void FilterGradient(const float* x, const float* out_grad, float* filter_grad);

 private:
  // Returns x, or a padded copy of it.
  const float* Pad(const float* x);
  // Adds one group of one image to sums[taps][VectorWidth(filters_)], for the taps [begin, end).
  void AddToFilterSums(const float* image, const float* out_grad, int64_t begin, int64_t end,
                       float* sums) const;

  math::Convolution shape_ = {};
  // Of one group.
  int64_t channels_ = 0;
  int64_t filters_ = 0;
  // In a padded group, an output pixel's window starts at pixels_[pixel], and the element that
  // meets a filter's weight, or tap, lies taps_[tap] further on.
  std::vector<int64_t> pixels_;
  std::vector<int64_t> taps_;
  // Where each channel of a group's output starts.
  std::vector<int64_t> planes_;
  AlignedFloats padded_;
  // The filters in the order that a product needs, or the sums of their gradient.
  AlignedFloats weights_;
};

}  // namespace hedgerow::cpu

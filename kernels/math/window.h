#pragma once

#include <cstdint>

#include "kernels/math/host_device.h"

// The geometry of convolution and pooling, over images stored as [images, channels, height, width].
namespace hedgerow::math {

// A window that slides along one axis of an image.
struct WindowAxis {
  int64_t input = 1;  // the extent of the image
  int64_t size = 1;
  int64_t stride = 1;
  int64_t padding = 0;  // on each side
  int64_t dilation = 1;

  HEDGEROW_HOST_DEVICE constexpr int64_t padded() const { return input + 2 * padding; }
  // From the window's first element to its last.
  HEDGEROW_HOST_DEVICE constexpr int64_t reach() const { return (size - 1) * dilation + 1; }
  // The positions at which the window lies wholly within the padded image.
  HEDGEROW_HOST_DEVICE constexpr int64_t output() const {
    return (padded() - reach()) / stride + 1;
  }

  // The part of the image under the window at a position, if there is no dilation.
  HEDGEROW_HOST_DEVICE constexpr int64_t Begin(int64_t position) const {
    return position * stride > padding ? position * stride - padding : 0;
  }
  HEDGEROW_HOST_DEVICE constexpr int64_t End(int64_t position) const {
    const int64_t end = position * stride - padding + size;
    return end < input ? end : input;
  }
};

struct Window {
  WindowAxis y;
  WindowAxis x;

  // The elements of the window, and of one channel.
  HEDGEROW_HOST_DEVICE constexpr int64_t area() const { return y.size * x.size; }
  HEDGEROW_HOST_DEVICE constexpr int64_t input_area() const { return y.input * x.input; }
  HEDGEROW_HOST_DEVICE constexpr int64_t padded_area() const { return y.padded() * x.padded(); }
  HEDGEROW_HOST_DEVICE constexpr int64_t output_area() const { return y.output() * x.output(); }
};

// Filters are [filters, channels / groups, window.y.size, window.x.size].
struct Convolution {
  int64_t images;
  int64_t channels;
  int64_t filters;
  int64_t groups;
  Window window;
};

enum class PoolKind : uint8_t { kMax, kMean, kMeanWithPadding };

// No window is dilated, or lies wholly in the padding.
struct Pooling {
  int64_t planes;  // images x channels
  PoolKind kind;
  Window window;
};

// Whether an element replaces the largest of those before it: the first of equals stays, and a NaN
// wins. T is float, or a vector of floats.
template <typename T>
HEDGEROW_HOST_DEVICE auto IsNewMaximum(T element, T largest) {
  return (element > largest) | (element != element);  // NOLINT(misc-redundant-expression)
}

// Where in `plane` the maximum of the window at (row, column) lies.
HEDGEROW_HOST_DEVICE int64_t WindowArgMax(const Window& window, const float* plane, int64_t row,
                                          int64_t column) {
  int64_t best = window.y.Begin(row) * window.x.input + window.x.Begin(column);
  for (int64_t y = window.y.Begin(row); y < window.y.End(row); ++y) {
    for (int64_t x = window.x.Begin(column); x < window.x.End(column); ++x) {
      const int64_t at = y * window.x.input + x;
      best = IsNewMaximum(plane[at], plane[best]) ? at : best;
    }
  }
  return best;
}

// What the sum of the window at (row, column) is divided by.
HEDGEROW_HOST_DEVICE float MeanDivisor(const Pooling& pooling, int64_t row, int64_t column) {
  const Window& window = pooling.window;
  if (pooling.kind == PoolKind::kMeanWithPadding) return static_cast<float>(window.area());
  return static_cast<float>((window.y.End(row) - window.y.Begin(row)) *
                            (window.x.End(column) - window.x.Begin(column)));
}

HEDGEROW_HOST_DEVICE float PoolWindow(const Pooling& pooling, const float* plane, int64_t row,
                                      int64_t column) {
  const Window& window = pooling.window;
  if (pooling.kind == PoolKind::kMax) return plane[WindowArgMax(window, plane, row, column)];
  float sum = 0;
  for (int64_t y = window.y.Begin(row); y < window.y.End(row); ++y) {
    for (int64_t x = window.x.Begin(column); x < window.x.End(column); ++x) {
      sum += plane[y * window.x.input + x];
    }
  }
  return sum / MeanDivisor(pooling, row, column);
}

}  // namespace hedgerow::math

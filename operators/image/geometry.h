#pragma once

#include <array>
#include <optional>

#include "framework/operator.h"
#include "kernels/math/window.h"

// What `conv2d` and `pool2d` read from their attributes and shapes, on any device.
namespace hedgerow {

// The most that a window's size, stride, padding or dilation may be.
inline constexpr int64_t kWindowLimit = 65536;

// For the height, and for the width.
using AxisPair = std::array<int64_t, 2>;

// An attribute with one value for both axes, or one for each.
AttrSpec& AddAxisPair(OpMaker& maker, const char* name, const char* comment, int64_t least);
AxisPair GetAxisPair(const Attributes& attrs, const char* name);

class ConvGeometry {
 public:
  explicit ConvGeometry(const Attributes& attrs);
  static void DescribeAttrs(OpMaker& maker);

  // Refuses shapes that do not fit. Extents may be unknown.
  Shape OutputShape(const Shape& x, const Shape& filter) const;
  // For known shapes that OutputShape accepts.
  math::Convolution Of(const Shape& x, const Shape& filter) const;

 private:
  AxisPair stride_;
  AxisPair padding_;
  AxisPair dilation_;
  int64_t groups_;
};

class PoolGeometry {
 public:
  explicit PoolGeometry(const Attributes& attrs);
  static void DescribeAttrs(OpMaker& maker);

  // As in ConvGeometry.
  Shape OutputShape(const Shape& x) const;
  math::Pooling Of(const Shape& x) const;

 private:
  math::Window WindowOver(const Shape& x) const;

  math::PoolKind kind_;
  // Without one, the window is the whole image.
  std::optional<AxisPair> size_;
  AxisPair stride_ = {1, 1};
  AxisPair padding_;
};

// Refuses an X that is not [images, channels, height, width], or whose images are empty.
void RequireImages(const Shape& x);

}  // namespace hedgerow

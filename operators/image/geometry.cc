#include "operators/image/geometry.h"

#include <algorithm>

namespace hedgerow {
namespace {

int64_t OutputExtent(const math::WindowAxis& axis, const char* name) {
  if (axis.input == kUnknown || axis.size == kUnknown) return kUnknown;
  Require(axis.reach() <= axis.padded(), "the window spans ", axis.reach(), ", but the ", name,
          " of X is ", axis.input, ", and ", axis.padded(), " with its padding");
  return axis.output();
}

Shape SlideOver(const math::Window& window, int64_t images, int64_t channels) {
  return {images, channels, OutputExtent(window.y, "height"), OutputExtent(window.x, "width")};
}

// A convolution pads a copy of X, which is bound by the limit of any tensor.
void RequirePaddingFits(const Shape& x, const math::Window& window) {
  if (x.RowElements() == kUnknown) return;
  const double elements = static_cast<double>(x[0] > 0 ? x[0] : 1) * static_cast<double>(x[1]) *
                          static_cast<double>(window.padded_area());
  Require(elements <= limits::kTensorElements, "with its padding, X of shape ", x,
          " passes the limit of ", limits::kTensorElements, " elements");
}

math::PoolKind KindOf(const Attributes& attrs) {
  const bool count_padding = attrs.Get<bool>("count_padding");
  if (attrs.Get<std::string>("pool") == "mean") {
    return count_padding ? math::PoolKind::kMeanWithPadding : math::PoolKind::kMean;
  }
  Require(!count_padding, "'count_padding' applies only where 'pool' is 'mean'");
  return math::PoolKind::kMax;
}

}  // namespace

AttrSpec& AddAxisPair(OpMaker& maker, const char* name, const char* comment, int64_t least) {
  return maker.AddAttr<std::vector<int64_t>>(name, comment)
      .AtLeast(static_cast<double>(least))
      .AtMost(kWindowLimit);
}

AxisPair GetAxisPair(const Attributes& attrs, const char* name) {
  const auto values = attrs.Get<std::vector<int64_t>>(name);
  Require(values.size() == 1 || values.size() == 2, Quoted{name}, " has ", values.size(),
          " values, but takes one for both axes, or [height, width]");
  return {values.front(), values.back()};
}

void RequireImages(const Shape& x) {
  Require(x.rank() == 4, "X has shape ", x,
          ", but must be [images, channels, height, width]; `reshape` can make it so");
  Require(x[1] != 0 && x[2] != 0 && x[3] != 0, "X has shape ", x, ", so its images are empty");
}

ConvGeometry::ConvGeometry(const Attributes& attrs)
    : stride_(GetAxisPair(attrs, "stride")),
      padding_(GetAxisPair(attrs, "padding")),
      dilation_(GetAxisPair(attrs, "dilation")),
      groups_(attrs.Get<int64_t>("groups")) {}

void ConvGeometry::DescribeAttrs(OpMaker& maker) {
  using List = std::vector<int64_t>;
  AddAxisPair(maker, "stride", "The step from one window to the next.", 1).SetDefault(List{1});
  AddAxisPair(maker, "padding", "The zeros on each side of an image.", 0).SetDefault(List{0});
  AddAxisPair(maker, "dilation", "The step between a window's elements.", 1).SetDefault(List{1});
  maker.AddAttr<int64_t>("groups", "Equal parts of the channels, each with its own filters.")
      .SetDefault(1)
      .AtLeast(1)
      .AtMost(limits::kTensorElements);
}

Shape ConvGeometry::OutputShape(const Shape& x, const Shape& filter) const {
  RequireImages(x);
  Require(filter.rank() == 4 && !std::ranges::contains(filter.dims(), 0), "Filter has shape ",
          filter, ", but must be [filters, channels / groups, height, width], and not empty");
  Require(filter[0] == kUnknown || filter[0] % groups_ == 0, "the ", filter[0],
          " filters cannot be shared equally among ", groups_, " groups");
  Require(filter[1] == kUnknown || Compatible(x[1], filter[1] * groups_), "X has ", x[1],
          " channels, but Filter of shape ", filter, " needs ", filter[1] * groups_,
          " where 'groups' is ", groups_);
  const math::Window window = Of(x, filter).window;
  RequirePaddingFits(x, window);
  return SlideOver(window, x[0], filter[0]);
}

math::Convolution ConvGeometry::Of(const Shape& x, const Shape& filter) const {
  const auto axis = [&](int i) {
    return math::WindowAxis{x[2 + i], filter[2 + i], stride_[i], padding_[i], dilation_[i]};
  };
  return {x[0], x[1], filter[0], groups_, {axis(0), axis(1)}};
}

PoolGeometry::PoolGeometry(const Attributes& attrs)
    : kind_(KindOf(attrs)), padding_(GetAxisPair(attrs, "padding")) {
  const bool has_stride = attrs.Find("stride") != nullptr;
  if (attrs.Find("size") == nullptr) {
    Require(!has_stride && padding_ == AxisPair{}, "'stride' and 'padding' need a 'size'");
    return;
  }
  const AxisPair size = GetAxisPair(attrs, "size");
  for (size_t i = 0; i < size.size(); ++i) {
    Require(padding_[i] < size[i], "'padding' is ", padding_[i], ", but must be below 'size', ",
            size[i], ", or a window would hold nothing else");
  }
  size_ = size;
  stride_ = has_stride ? GetAxisPair(attrs, "stride") : size;
}

void PoolGeometry::DescribeAttrs(OpMaker& maker) {
  maker.AddAttr<std::string>("pool", "What to take of each window.")
      .SetDefault("max")
      .OneOf({"max", "mean"});
  AddAxisPair(maker, "size", "The window's extent; without one, the whole image.", 1).Optional();
  AddAxisPair(maker, "stride", "The step from one window to the next; `size` if left out.", 1)
      .Optional();
  AddAxisPair(maker, "padding", "How far windows may reach past each side of an image.", 0)
      .SetDefault(std::vector<int64_t>{0});
  maker.AddAttr<bool>("count_padding", "Whether a mean counts the padding, as zeros.")
      .SetDefault(false);
}

Shape PoolGeometry::OutputShape(const Shape& x) const {
  RequireImages(x);
  return size_ ? SlideOver(WindowOver(x), x[0], x[1]) : Shape{x[0], x[1], 1, 1};
}

math::Pooling PoolGeometry::Of(const Shape& x) const { return {x[0] * x[1], kind_, WindowOver(x)}; }

math::Window PoolGeometry::WindowOver(const Shape& x) const {
  const AxisPair size = size_.value_or(AxisPair{x[2], x[3]});
  return {{x[2], size[0], stride_[0], padding_[0]}, {x[3], size[1], stride_[1], padding_[1]}};
}

}  // namespace hedgerow

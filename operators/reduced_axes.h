#pragma once

#include <bitset>

#include "framework/operator.h"

namespace hedgerow {

enum class Statistic : uint8_t { kSum, kMean, kMax };

// The axes that a reduction removes.
class ReducedAxes {
 public:
  explicit ReducedAxes(const Attributes& attrs) : keep_dims_(attrs.Get<bool>("keep_dims")) {
    if (attrs.Find("axis") != nullptr) axes_ = attrs.Get<std::vector<int64_t>>("axis");
  }

  static void Describe(OpMaker& maker) {
    maker
        .AddAttr<std::vector<int64_t>>(
            "axis", "The axes to reduce; negative ones count from the end. Left out, all of them.")
        .Optional();
    maker.AddAttr<bool>("keep_dims", "Whether reduced axes stay, with extent 1.").SetDefault(false);
  }

  // The shape of the result in the form that broadcasts back to `x`.
  Shape WithOnes(const Shape& x) const { return Reduced(x, true); }

  VarMeta Output(const VarMeta& x) const {
    return {Reduced(x.shape, keep_dims_), Select(x.shape)[0] ? Lod() : x.lod};
  }

 private:
  std::bitset<limits::kRank> Select(const Shape& x) const {
    std::bitset<limits::kRank> selected;
    for (const int64_t given : axes_) {
      const int axis = x.Axis(given);
      Require(!selected[axis], "axis ", axis, " of shape ", x, " is named twice");
      selected.set(axis);
    }
    return axes_.empty() ? ~selected : selected;
  }

  Shape Reduced(const Shape& x, bool keep_dims) const {
    const std::bitset<limits::kRank> selected = Select(x);
    Shape out;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (!selected[axis] || keep_dims) out = out.Append(selected[axis] ? 1 : x[axis]);
    }
    return out;
  }

  std::vector<int64_t> axes_;
  bool keep_dims_;
};

// How many elements of `x` lie behind each element of `reduced`, or 1 if there are none.
inline float ReducedCount(const Shape& x, const Shape& reduced) {
  const int64_t count = x.elements() == 0 ? 1 : x.elements() / reduced.elements();
  return static_cast<float>(count);
}

}  // namespace hedgerow

#include "kernels/cpu/walk.h"

namespace hedgerow::cpu {
namespace {

int64_t ExtentFromEnd(Dims dims, size_t i) {
  return i < dims.size() ? dims[dims.size() - 1 - i] : 1;
}

}  // namespace

Walk PlanWalk(Dims x_dims, Dims y_dims, Dims out_dims) {
  Walk walk;
  int64_t x_stride = 1;
  int64_t y_stride = 1;
  for (size_t i = 0; i < out_dims.size(); ++i) {
    const int64_t extent = ExtentFromEnd(out_dims, i);
    if (extent == 1) continue;
    const int64_t x_extent = ExtentFromEnd(x_dims, i);
    const int64_t y_extent = ExtentFromEnd(y_dims, i);
    const Walk::Axis axis{extent, x_extent == 1 ? 0 : x_stride, y_extent == 1 ? 0 : y_stride};
    Walk::Axis& inner = walk.axes[walk.rank > 0 ? walk.rank - 1 : 0];
    if (walk.rank > 0 && axis.x_stride == inner.x_stride * inner.extent &&
        axis.y_stride == inner.y_stride * inner.extent) {
      inner.extent *= extent;
    } else {
      walk.axes[walk.rank++] = axis;
    }
    x_stride *= x_extent;
    y_stride *= y_extent;
    walk.elements *= extent;
  }
  return walk;
}

}  // namespace hedgerow::cpu

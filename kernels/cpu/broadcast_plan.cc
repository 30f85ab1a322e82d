#include "kernels/cpu/broadcast_plan.h"

namespace hedgerow::cpu {
namespace {

int64_t ExtentFromEnd(Dims dims, size_t i) {
  return i < dims.size() ? dims[dims.size() - 1 - i] : 1;
}

}  // namespace

BroadcastPlan PlanBroadcast(Dims x_dims, Dims y_dims, Dims out_dims) {
  BroadcastPlan plan;
  int64_t x_stride = 1;
  int64_t y_stride = 1;
  for (size_t i = 0; i < out_dims.size(); ++i) {
    const int64_t extent = ExtentFromEnd(out_dims, i);
    if (extent == 1) continue;
    const int64_t x_extent = ExtentFromEnd(x_dims, i);
    const int64_t y_extent = ExtentFromEnd(y_dims, i);
    const BroadcastPlan::Axis axis{extent, x_extent == 1 ? 0 : x_stride,
                                   y_extent == 1 ? 0 : y_stride};
    BroadcastPlan::Axis& inner = plan.axes[plan.rank > 0 ? plan.rank - 1 : 0];
    if (plan.rank > 0 && axis.x_stride == inner.x_stride * inner.extent &&
        axis.y_stride == inner.y_stride * inner.extent) {
      inner.extent *= extent;
    } else {
      plan.axes[plan.rank++] = axis;
    }
    x_stride *= x_extent;
    y_stride *= y_extent;
    plan.elements *= extent;
  }
  return plan;
}

}  // namespace hedgerow::cpu

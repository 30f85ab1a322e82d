#include "kernels/cuda/dropout.h"
#include "kernels/cuda/map.h"

namespace hedgerow::gpu {

void Drop(const math::DropoutMask& mask, const float* x, int64_t n, float* out) {
  Map(n, out, HEDGEROW_BODY(int64_t i, float value) { return mask.Apply(i, value); }, x);
}

}  // namespace hedgerow::gpu

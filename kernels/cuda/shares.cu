#include "kernels/cuda/launch.h"
#include "kernels/cuda/shares.h"

namespace hedgerow::gpu {

void WeighShare(const float* x, int64_t n, double weight, float* out) {
  Launch({n}, HEDGEROW_BODY(int64_t i) { out[i] = static_cast<float>(x[i] * weight); });
}

void WeighShare(const float* x, int64_t n, const float* own, const float* total, float* out) {
  Launch(
      {n}, HEDGEROW_BODY(int64_t i) {
        out[i] = static_cast<float>(x[i] * (*own > 0 ? static_cast<double>(*own) / *total : 0));
      });
}

void DropFromShare(const float* x, int64_t n, math::DropoutMask mask, int64_t first, float* out) {
  Launch({n}, HEDGEROW_BODY(int64_t i) { out[i] = mask.Apply(first + i, x[i]); });
}

}  // namespace hedgerow::gpu

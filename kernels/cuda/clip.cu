#include "kernels/cuda/clip.h"
#include "kernels/cuda/launch.h"
#include "kernels/math/optimizer_steps.h"

namespace hedgerow::gpu {

void AddSquares(Values x, Array<double>& scratch, double* total) {
  constexpr int64_t kFan = 128;
  constexpr int64_t kPartials = kFan * kFan;
  double* partials = scratch.Reserve(kPartials + kFan);
  double* sums = partials + kPartials;
  Launch(
      {kPartials}, HEDGEROW_BODY(int64_t first) {
        const int64_t n = x.rows.Get() * x.width;
        double sum = 0;
        for (int64_t i = first; i < n; i += kPartials) sum += double{x.data[i]} * x.data[i];
        partials[first] = sum;
      });
  Launch(
      {kFan}, HEDGEROW_BODY(int64_t first) {
        double sum = 0;
        for (int64_t i = first; i < kPartials; i += kFan) sum += partials[i];
        sums[first] = sum;
      });
  Launch(
      {1}, HEDGEROW_BODY(int64_t /*thread*/) {
        double sum = *total;
        for (int64_t i = 0; i < kFan; ++i) sum += sums[i];
        *total = sum;
      });
}

void StoreRoot(const double* squares, float* norm) {
  Launch({1}, HEDGEROW_BODY(int64_t /*thread*/) { *norm = static_cast<float>(sqrt(*squares)); });
}

void Clip(Values x, Clipping clipping, float* out) {
  Launch(
      x.rows, x.width, HEDGEROW_BODY(int64_t row, int64_t column) {
        const int64_t i = row * x.width + column;
        const double norm = clipping.norm != nullptr ? *clipping.norm : 0;
        const double scale = norm > clipping.max_norm ? clipping.max_norm / norm : 1;
        out[i] =
            math::Clamp(static_cast<float>(x.data[i] * scale), -clipping.limit, clipping.limit);
      });
}

}  // namespace hedgerow::gpu

#include <cmath>

#include "kernels/cuda/fault.h"
#include "kernels/cuda/finite.h"
#include "kernels/cuda/launch.h"

namespace hedgerow::gpu {

void RaiseIfNotFinite(const float* x, int64_t n, uint64_t step, FaultCell* fault) {
  Launch(
      {n}, HEDGEROW_BODY(int64_t i) {
        const float* values = x;
        if (!IsFirstBad(i, [&](int64_t j) { return !std::isfinite(values[j]); })) return;
        while (i < n && !std::isnan(values[i])) ++i;
        fault->Raise(2 * step + (i < n ? 1 : 0));
      });
}

}  // namespace hedgerow::gpu

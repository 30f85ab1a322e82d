#pragma once

#include <cstdint>

#include "kernels/cpu/pool.h"

// The vectorised inner loops of pool.h. Each runs on the calling thread.
namespace hedgerow::cpu {

// out[s] = the sum of the items [offsets[s], offsets[s + 1]).
void SumRanges(const Items& items, const int64_t* offsets, int64_t segments, float* out);

// Sums each bag of scattered rows.
void SumScattered(const Items& items, ScatteredRows rows, Bags bags, float* out);

// out[s] = the sum of the items order[offsets[s]...offsets[s + 1]).
void SumOrdered(const Items& items, const int32_t* offsets, const int32_t* order, int64_t segments,
                float* out);

}  // namespace hedgerow::cpu

#pragma once

#include <cstdint>

namespace hedgerow::cpu {

// round(size x (1 - ratio)), with halves going up.
int64_t KeptCount(int64_t size, double ratio);

// Narrows `mask` (1 keeps, 0 prunes) to the `keep` largest magnitudes among those it still keeps.
// The lower index wins a tie.
void NarrowMask(const float* weights, int64_t size, int64_t keep, float* mask);

// out = x where the mask keeps, and +0 elsewhere, even where x is not finite. `out` may be `x`.
void ApplyMask(const float* x, const float* mask, int64_t size, float* out);

}  // namespace hedgerow::cpu

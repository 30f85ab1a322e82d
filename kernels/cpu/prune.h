#pragma once

#include <cstdint>
#include <span>

// A mask has a float for each weight: 1 keeps it, and 0 prunes it.
namespace hedgerow::cpu {

// round(size x (1 - ratio)), with halves going up.
int64_t KeptCount(int64_t size, double ratio);

struct MaskedWeights {
  const float* weights;
  float* mask;
  int64_t size;
};

// Narrows the masks to the `keep` largest magnitudes among all that they still keep. The earlier
// part, and then the lower index, wins a tie.
void NarrowMasks(std::span<const MaskedWeights> parts, int64_t keep);

// out = x where the mask keeps, and +0 elsewhere, even where x is not finite. `out` may be `x`.
void ApplyMask(const float* x, const float* mask, int64_t size, float* out);

// The same where row i of `x` and of `out` stands for row rows[i] of the mask.
void MaskSelectedRows(const float* x, const float* mask, std::span<const uint64_t> rows,
                      int64_t width, float* out);

// Masks only those rows of `weights`, which has the shape of the mask. They are distinct.
void MaskRowsInPlace(const float* mask, std::span<const uint64_t> rows, int64_t width,
                     float* weights);

}  // namespace hedgerow::cpu

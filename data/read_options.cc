#include "data/read_options.h"

#include "kernels/math/hash.h"

namespace hedgerow {

// Multiples of the golden ratio spread evenly and have no period, so even a short or a sorted file
// gives its due share. Frozen: a saved position depends on it.
bool Sampling::Takes(int64_t number, uint64_t shift) const {
  const uint64_t place = static_cast<uint64_t>(number) * math::kGoldenStride + shift;
  return (static_cast<double>(place) * 0x1p-64 < holdout) == only_held_out;
}

}  // namespace hedgerow

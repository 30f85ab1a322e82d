#include "kernels/cpu/prune.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <vector>

#include "kernels/cpu/parallel.h"

namespace hedgerow::cpu {
namespace {

// These bits order all magnitudes, NaN included.
uint32_t MagnitudeBits(float weight) { return std::bit_cast<uint32_t>(std::fabs(weight)); }

void MaskRun(const float* x, const float* mask, int64_t size, float* out) {
  for (int64_t i = 0; i < size; ++i) {
    const float value = x[i];
    out[i] = mask[i] == 0 ? 0.0F : value;
  }
}

// Calls visit(offset of the row in a list of rows, offset of the row in the mask).
template <typename Visit>
void ForEachRow(std::span<const uint64_t> rows, int64_t width, const Visit& visit) {
  ParallelBlocks(std::ssize(rows), RowsPerTask(width), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) visit(i * width, static_cast<int64_t>(rows[i]) * width);
  });
}

}  // namespace

int64_t KeptCount(int64_t size, double ratio) {
  return static_cast<int64_t>(std::round(static_cast<double>(size) * (1 - ratio)));
}

void NarrowMasks(std::span<const MaskedWeights> parts, int64_t keep) {
  std::vector<uint32_t> magnitudes;
  for (const MaskedWeights& part : parts) {
    for (int64_t i = 0; i < part.size; ++i) {
      if (part.mask[i] != 0) magnitudes.push_back(MagnitudeBits(part.weights[i]));
    }
  }
  if (keep >= std::ssize(magnitudes)) return;
  const auto first_pruned = magnitudes.begin() + keep;
  std::nth_element(magnitudes.begin(), first_pruned, magnitudes.end(), std::greater<>());
  const uint32_t threshold = *first_pruned;
  int64_t ties_to_keep = std::count(magnitudes.begin(), first_pruned, threshold);
  for (const MaskedWeights& part : parts) {
    for (int64_t i = 0; i < part.size; ++i) {
      const uint32_t magnitude = MagnitudeBits(part.weights[i]);
      if (part.mask[i] == 0 || magnitude > threshold) continue;
      if (magnitude < threshold || ties_to_keep-- <= 0) part.mask[i] = 0;
    }
  }
}

void ApplyMask(const float* x, const float* mask, int64_t size, float* out) {
  ParallelBlocks(size, kTaskElements, [=](int64_t begin, int64_t end) {
    MaskRun(x + begin, mask + begin, end - begin, out + begin);
  });
}

void MaskSelectedRows(const float* x, const float* mask, std::span<const uint64_t> rows,
                      int64_t width, float* out) {
  ForEachRow(rows, width, [=](int64_t listed, int64_t at) {
    MaskRun(x + listed, mask + at, width, out + listed);
  });
}

void MaskRowsInPlace(const float* mask, std::span<const uint64_t> rows, int64_t width,
                     float* weights) {
  ForEachRow(rows, width, [=](int64_t /*listed*/, int64_t at) {
    MaskRun(weights + at, mask + at, width, weights + at);
  });
}

}  // namespace hedgerow::cpu

#pragma once

#include <cstdint>

// Vectors that are piecewise-linear functions of ranks. A rank is from 0 to 1, or below 0 for a
// gap.
namespace hedgerow::cpu {

struct RankColumns {
  // [rows, columns].
  const float* ranks;
  int64_t rows;
  int64_t columns;
  int64_t bins;
  int64_t width;

  // A vector for each end of a bin of each column.
  int64_t scratch_floats() const { return columns * (bins + 1) * width; }
};

// `steps` is [columns, bins, width]: what crossing each bin adds. `lines` is [columns, 2, width]: a
// slope over all bins, and the vector of a gap. `out` is [rows, columns, width], and has the mean 0
// over even ranks. The steps are summed once for all rows, so a row costs the same for any `bins`.
void PiecewiseLinear(const RankColumns& x, const float* steps, const float* lines, float* scratch,
                     float* out);

void PiecewiseLinearGrad(const RankColumns& x, const float* out_grad, float* scratch,
                         float* steps_grad, float* lines_grad);

}  // namespace hedgerow::cpu

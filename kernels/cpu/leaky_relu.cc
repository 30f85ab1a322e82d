#include "kernels/cpu/leaky_relu.h"

namespace hedgerow::cpu {
namespace {

// out = y, times the column's slope wherever x is not above zero.
void ScaleBelowZero(LeakyRows in, const float* y, int64_t begin, int64_t end, float* out) {
  for (int64_t i = begin * in.width; i < end * in.width; i += in.width) {
    for (int64_t j = 0; j < in.width; ++j) {
      const float slope = in.slopes[j];
      out[i + j] = y[i + j] * (in.x[i + j] > 0 ? 1 : slope) + 0.0F;
    }
  }
}

void ScaleAllRows(LeakyRows in, const float* y, float* out) {
  ParallelBlocks(in.rows, RowsPerTask(in.width),
                 [&](int64_t begin, int64_t end) { ScaleBelowZero(in, y, begin, end, out); });
}

}  // namespace

void LeakyRelu(LeakyRows in, float* out) { ScaleAllRows(in, in.x, out); }

void LeakyReluGrad(LeakyRows in, const float* out_grad, float* x_grad, float* slopes_grad,
                   ColumnSums& scratch) {
  if (slopes_grad == nullptr) {
    if (x_grad != nullptr) ScaleAllRows(in, out_grad, x_grad);
    return;
  }
  const auto add = [=](int64_t begin, int64_t end, float* sums) {
    if (x_grad != nullptr) ScaleBelowZero(in, out_grad, begin, end, x_grad);
    for (int64_t i = begin * in.width; i < end * in.width; i += in.width) {
      for (int64_t j = 0; j < in.width; ++j)
        sums[j] += out_grad[i + j] * std::min(in.x[i + j], 0.0F);
    }
  };
  scratch.OfTerms(in.rows, in.width, add, slopes_grad);
}

}  // namespace hedgerow::cpu

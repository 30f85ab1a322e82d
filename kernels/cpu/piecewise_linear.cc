#include "kernels/cpu/piecewise_linear.h"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/parallel.h"

namespace hedgerow::cpu {
namespace {

void AddScaled(const float* __restrict from, float factor, int64_t width, float* __restrict to) {
  for (int64_t i = 0; i < width; ++i) to[i] += factor * from[i];
}

// An even rank has the deviation 1 after this.
float Centred(int64_t knot, int64_t bins) {
  return (static_cast<float>(knot) / static_cast<float>(bins) - 0.5F) * std::sqrt(12.0F);
}

// How much of a bin an even rank has crossed, on average.
float MeanCrossed(int64_t bin, int64_t bins) {
  return 1 - (static_cast<float>(bin) + 0.5F) / static_cast<float>(bins);
}

struct Place {
  int64_t bin;
  float within;
};

Place PlaceOf(float rank, int64_t bins) {
  const float position = std::min(rank, 1.0F) * static_cast<float>(bins);
  const int64_t bin = std::min(static_cast<int64_t>(position), bins - 1);
  return {bin, position - static_cast<float>(bin)};
}

// A NaN counts as one too.
bool IsGap(float rank) { return !(rank >= 0); }

void FillKnots(const RankColumns& x, const float* steps, const float* slope, float* knots) {
  const int64_t width = x.width;
  std::fill_n(knots, width, 0.0F);
  for (int64_t bin = 0; bin < x.bins; ++bin)
    AddScaled(steps + bin * width, -MeanCrossed(bin, x.bins), width, knots);
  for (int64_t i = 0; i < x.bins * width; ++i) knots[i + width] = knots[i] + steps[i];
  for (int64_t knot = 0; knot <= x.bins; ++knot)
    AddScaled(slope, Centred(knot, x.bins), width, knots + knot * width);
}

// Turns the knots' gradients into sums over each knot and all later ones.
void SpreadKnots(const RankColumns& x, float* knots, float* steps_grad, float* slope_grad) {
  const int64_t width = x.width;
  for (int64_t knot = 0; knot <= x.bins; ++knot)
    AddScaled(knots + knot * width, Centred(knot, x.bins), width, slope_grad);
  for (int64_t i = x.bins * width; i-- > 0;) {
    steps_grad[i] = knots[i + width];
    knots[i] += steps_grad[i];
  }
  for (int64_t bin = 0; bin < x.bins; ++bin)
    AddScaled(knots, -MeanCrossed(bin, x.bins), width, steps_grad + bin * width);
}

void ForEachColumn(const RankColumns& x, FunctionRef<void(int64_t)> visit) {
  ParallelBlocks(x.columns, RowsPerTask((x.rows + x.bins) * x.width),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t column = begin; column < end; ++column) visit(column);
                 });
}

}  // namespace

void PiecewiseLinear(const RankColumns& x, const float* steps, const float* lines, float* scratch,
                     float* out) {
  const int64_t width = x.width;
  ForEachColumn(x, [&](int64_t column) {
    float* knots = scratch + column * (x.bins + 1) * width;
    const float* slope = lines + column * 2 * width;
    FillKnots(x, steps + column * x.bins * width, slope, knots);
    for (int64_t at = column; at < x.rows * x.columns; at += x.columns) {
      float* __restrict to = out + at * width;
      if (IsGap(x.ranks[at])) {
        std::copy_n(slope + width, width, to);
        continue;
      }
      const auto [bin, within] = PlaceOf(x.ranks[at], x.bins);
      const float* __restrict low = knots + bin * width;
      for (int64_t i = 0; i < width; ++i) to[i] = low[i] + within * (low[i + width] - low[i]);
    }
  });
}

void PiecewiseLinearGrad(const RankColumns& x, const float* out_grad, float* scratch,
                         float* steps_grad, float* lines_grad) {
  const int64_t width = x.width;
  ForEachColumn(x, [&](int64_t column) {
    float* knots = scratch + column * (x.bins + 1) * width;
    float* slope_grad = lines_grad + column * 2 * width;
    std::fill_n(knots, (x.bins + 1) * width, 0.0F);
    std::fill_n(slope_grad, 2 * width, 0.0F);
    for (int64_t at = column; at < x.rows * x.columns; at += x.columns) {
      const float* from = out_grad + at * width;
      if (IsGap(x.ranks[at])) {
        AddScaled(from, 1, width, slope_grad + width);
        continue;
      }
      const auto [bin, within] = PlaceOf(x.ranks[at], x.bins);
      AddScaled(from, 1 - within, width, knots + bin * width);
      AddScaled(from, within, width, knots + (bin + 1) * width);
    }
    SpreadKnots(x, knots, steps_grad + column * x.bins * width, slope_grad);
  });
}

}  // namespace hedgerow::cpu

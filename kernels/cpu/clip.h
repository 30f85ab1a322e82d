#pragma once

#include <span>
#include <vector>

namespace hedgerow::cpu {

// Sums in doubles, so no finite input overflows it. The order of additions depends only on the
// size. `scratch` only grows.
double SumOfSquares(std::span<const float> x, std::vector<double>& scratch);

// The factor that brings a norm down to at most `limit`.
inline double ScaleToNorm(double norm, double limit) { return norm > limit ? limit / norm : 1; }

// out = scale x, kept within `limit` of 0. NaN stays NaN.
void ScaleAndClamp(std::span<const float> x, double scale, float limit, float* out);

}  // namespace hedgerow::cpu

#include "kernels/cpu/clip.h"

#include <array>
#include <numeric>

#include "kernels/cpu/parallel.h"
#include "kernels/math/optimizer_steps.h"

namespace hedgerow::cpu {
namespace {

// A fixed number of running sums lets the compiler vectorise without reordering.
double SumOfSquaresRun(const float* x, int64_t n) {
  constexpr int64_t kLanes = 8;
  std::array<double, kLanes> sums{};
  int64_t i = 0;
  for (; i + kLanes <= n; i += kLanes) {
    for (int64_t lane = 0; lane < kLanes; ++lane) sums[lane] += double{x[i + lane]} * x[i + lane];
  }
  for (; i < n; ++i) sums[0] += double{x[i]} * x[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

double SumOfSquares(std::span<const float> x, std::vector<double>& scratch) {
  scratch.assign(x.size() / kTaskElements + 1, 0);
  ParallelBlocks(std::ssize(x), kTaskElements, [&](int64_t begin, int64_t end) {
    scratch[begin / kTaskElements] = SumOfSquaresRun(x.data() + begin, end - begin);
  });
  return std::accumulate(scratch.begin(), scratch.end(), 0.0);
}

void ScaleAndClamp(std::span<const float> x, double scale, float limit, float* out) {
  ParallelBlocks(std::ssize(x), kTaskElements, [=](int64_t begin, int64_t end) {
    const float high = limit;
    for (int64_t i = begin; i < end; ++i)
      out[i] = math::Clamp(static_cast<float>(x[i] * scale), -high, high);
  });
}

}  // namespace hedgerow::cpu

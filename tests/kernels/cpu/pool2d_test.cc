#include "kernels/cpu/pool2d.h"

#include <cmath>

#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

using math::PoolKind;

// Few distinct values, so that maxima tie, and now and then a NaN.
std::vector<float> PlanesOf(const math::Pooling& pooling) {
  std::vector<float> x = RandomFloats(pooling.planes * pooling.window.input_area(), 1);
  for (float& value : x) value = value > 1.8F ? kNan : std::round(value);
  return x;
}

std::vector<float> OutGradOf(const math::Pooling& pooling) {
  return RandomFloats(pooling.planes * pooling.window.output_area(), 2);
}

// Out and then the gradient of X.
std::vector<float> Pooled(const math::Pooling& pooling) {
  Guarded<float> x(PlanesOf(pooling));
  Guarded<float> out_grad(OutGradOf(pooling));
  const int64_t outputs = pooling.planes * pooling.window.output_area();
  return Output(outputs + pooling.planes * pooling.window.input_area(), [&](float* to) {
    cpu::Pool2dGrad(pooling, x.data(), out_grad.data(), to + outputs);
    cpu::Pool2d(pooling, x.data(), to);
  });
}

// The elements of X under the window of an element of Out.
std::vector<int64_t> Covered(const math::Window& window, int64_t out) {
  const auto& [y, x] = window;
  std::vector<int64_t> elements;
  for (int64_t i = 0; i < window.area(); ++i) {
    const int64_t row = out / x.output() % y.output() * y.stride - y.padding + i / x.size;
    const int64_t column = out % x.output() * x.stride - x.padding + i % x.size;
    if (row < 0 || row >= y.input || column < 0 || column >= x.input) continue;
    elements.push_back((out / window.output_area() * y.input + row) * x.input + column);
  }
  return elements;
}

std::vector<double> PooledPlainly(const math::Pooling& pooling) {
  const std::vector<float> x = PlanesOf(pooling);
  const std::vector<float> out_grad = OutGradOf(pooling);
  std::vector<double> all(out_grad.size() + x.size());
  for (int64_t out = 0; out < std::ssize(out_grad); ++out) {
    std::vector<int64_t> elements = Covered(pooling.window, out);
    if (pooling.kind == PoolKind::kMax) {
      int64_t best = elements[0];
      for (const int64_t i : elements) best = x[i] > x[best] || std::isnan(x[i]) ? i : best;
      elements = {best};
    }
    const auto divisor = static_cast<double>(
        pooling.kind == PoolKind::kMeanWithPadding ? pooling.window.area() : std::ssize(elements));
    for (const int64_t i : elements) {
      all[out] += x[i] / divisor;
      all[out_grad.size() + i] += out_grad[out] / divisor;
    }
  }
  return all;
}

TEST(Pool2d, MatchesTheDefinition) {
  // {input, size, stride, padding}
  const math::WindowAxis axes[] = {{1, 1, 1},    {8, 2, 2},    {19, 2, 2}, {8, 2, 2, 1},
                                   {7, 3, 2, 1}, {2, 4, 1, 3}, {9, 2, 3}};
  for (const PoolKind kind : {PoolKind::kMax, PoolKind::kMean, PoolKind::kMeanWithPadding}) {
    for (const math::WindowAxis& y : axes) {
      for (const math::WindowAxis& x : axes) {
        const math::Pooling pooling{3, kind, {y, x}};
        EXPECT_TRUE(Close(Pooled(pooling), PooledPlainly(pooling), 1e-6))
            << "kind " << static_cast<int>(kind) << ", axes " << &y - axes << " and " << &x - axes;
      }
    }
  }
}

TEST(Pool2dThreads, GiveTheSameBits) {
  ExpectSameBitsOnAnyThreads(
      [] { return Pooled({300, PoolKind::kMax, {{11, 2, 2}, {11, 2, 2}}}); });
}

}  // namespace
}  // namespace hedgerow::testing

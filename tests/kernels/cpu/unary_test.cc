#include "kernels/cpu/unary.h"

#include <cmath>

#include "tests/kernels/cpu/harness.h"
#include "tests/support/bits.h"

namespace hedgerow::testing {
namespace {

using cpu::UnaryOp;

struct PlainUnary {
  const char* name;
  UnaryOp op;
  double (*value)(double);
  double (*derivative)(double);
};

double PlainSigmoid(double x) { return 1 / (1 + std::exp(-x)); }

constexpr PlainUnary kPlainUnaries[] = {
    {"relu", UnaryOp::kRelu, [](double x) { return x <= 0 ? 0 : x; },
     [](double x) { return x > 0 ? 1.0 : 0.0; }},
    {"sigmoid", UnaryOp::kSigmoid, PlainSigmoid,
     [](double x) { return PlainSigmoid(x) * PlainSigmoid(-x); }},
    {"tanh", UnaryOp::kTanh, [](double x) { return std::tanh(x); },
     [](double x) { return std::pow(std::cosh(x), -2); }},
    {"exp", UnaryOp::kExp, [](double x) { return std::exp(x); },
     [](double x) { return std::exp(x); }},
    {"log", UnaryOp::kLog, [](double x) { return std::log(x); }, [](double x) { return 1 / x; }},
    {"sqrt", UnaryOp::kSqrt, [](double x) { return std::sqrt(x); },
     [](double x) { return 0.5 / std::sqrt(x); }},
    {"square", UnaryOp::kSquare, [](double x) { return x * x; }, [](double x) { return 2 * x; }},
    {"abs", UnaryOp::kAbs, [](double x) { return std::abs(x); },
     [](double x) { return x == 0 ? 0 : std::copysign(1.0, x); }},
    {"neg", UnaryOp::kNeg, [](double x) { return -x; }, [](double /*x*/) { return -1.0; }},
};

// Checks the relative error, down to the range where floats are flushed to zero.
template <typename Kernel>
void CheckMap(const std::vector<float>& x, double (*plain)(double), const Kernel& kernel) {
  const int64_t n = std::ssize(x);
  std::vector<double> expected(n);
  std::ranges::transform(x, expected.begin(), plain);
  ForEachInstructionSet([&] {
    Guarded input(x);
    const auto actual = Output(n, [&](float* out) { kernel(input.data(), n, out); });
    EXPECT_TRUE(Close(actual, expected, 1e-6, 2e-32));
    kernel(input.data(), n, input.data());
    EXPECT_EQ(Bits(input.Values()), Bits(actual)) << "in place";
  });
}

void CheckUnary(const std::vector<float>& x) {
  for (const PlainUnary& plain : kPlainUnaries) {
    SCOPED_TRACE(plain.name);
    CheckMap(x, plain.value,
             [&](const float* in, int64_t n, float* out) { cpu::Unary(plain.op, in, n, out); });
  }
}

void CheckUnaryGrad(const PlainUnary& plain, const std::vector<float>& x) {
  SCOPED_TRACE(plain.name);
  const int64_t n = std::ssize(x);
  Guarded out_grad(RandomFloats(n, 2));
  Guarded saved(x);
  std::vector<double> expected(n);
  for (int64_t i = 0; i < n; ++i) {
    expected[i] = out_grad.data()[i] * plain.derivative(x[i]);
    if (cpu::DerivesFromOutput(plain.op)) saved.data()[i] = static_cast<float>(plain.value(x[i]));
  }
  ForEachInstructionSet([&] {
    const auto actual = Output(
        n, [&](float* out) { cpu::UnaryGrad(plain.op, saved.data(), out_grad.data(), n, out); });
    EXPECT_TRUE(Close(actual, expected, 1e-6));
  });
}

TEST(UnaryKernel, MatchesTheReferenceOnAwkwardSizes) {
  for (const int64_t n : kAwkwardSizes) CheckUnary(RandomFloats(n, 1, -3, 9));
}

TEST(UnaryKernel, HoldsOverTheWholeRangeOfFloats) {
  std::vector<float> x = {kNan,  kInf,   -kInf, 0,       -0.0F,   88.7F,
                          88.8F, -88.7F, -104,  3.4e38F, -3.4e38F};
  for (int exponent = -126; exponent < 128; ++exponent) {
    for (const float mantissa : {1.0F, -1.0F, 1.37F, -1.37F}) {
      x.push_back(std::ldexp(mantissa, exponent));
    }
  }
  CheckUnary(x);
  CheckUnary(RandomFloats(2000, 1, -120, 120));
}

TEST(UnaryKernel, AnElementsBitsDoNotDependOnItsPosition) {
  const std::vector<float> x(37, 0.7312F);
  ForEachInstructionSet([&] {
    for (const PlainUnary& plain : kPlainUnaries) {
      const auto y = Output(37, [&](float* out) { cpu::Unary(plain.op, x.data(), 37, out); });
      EXPECT_EQ(y, std::vector(37, y[0])) << plain.name;
    }
  });
}

TEST(UnaryKernel, GradientsMatchTheDerivatives) {
  for (const PlainUnary& plain : kPlainUnaries) {
    for (const int64_t n : kAwkwardSizes) CheckUnaryGrad(plain, RandomFloats(n, 1, -2, 4));
    CheckUnaryGrad(plain, {0});
  }
}

TEST(UnaryKernel, AffineRoundsTheProductFirst) {
  for (const int64_t n : kAwkwardSizes) {
    // Near x = 1/3 the sum cancels, so a fused multiply-add would be far off in relative terms.
    CheckMap(
        RandomFloats(n, 1, 0.33F, 0.34F),
        [](double x) -> double { return static_cast<float>(x * 3) - 1; },
        [](const float* x, int64_t size, float* out) { cpu::Affine(x, 3, -1, size, out); });
  }
}

TEST(UnaryKernel, LogOfCountClampsNegativeCounts) {
  const auto plain = [](double x) { return std::log1p(std::max(x, 0.0)); };
  for (const int64_t n : kAwkwardSizes) {
    CheckMap(RandomFloats(n, 1, -10, 100), plain, &cpu::LogOfCount);
  }
  CheckMap({0, -0.0F, 1e-30F, 1e-7F, 1, 1e9F, 3e38F, -3e38F}, plain, &cpu::LogOfCount);
}

TEST(UnaryKernelThreads, GivesTheSameBits) {
  constexpr int64_t kSize = 3 * cpu::kTaskElements + 5;
  const auto x = RandomFloats(kSize, 1);
  ExpectSameBitsOnAnyThreads([&] {
    return Output(kSize, [&](float* out) {
      cpu::Unary(UnaryOp::kSigmoid, x.data(), kSize, out);
      cpu::UnaryGrad(UnaryOp::kSigmoid, out, x.data(), kSize, out);
      cpu::Affine(out, 3, 1, kSize, out);
      cpu::LogOfCount(out, kSize, out);
    });
  });
}

}  // namespace
}  // namespace hedgerow::testing

#include "kernels/cpu/gemm.h"

#include <tuple>

#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

// One product. Bits 0 to 3 of `variant` transpose a, transpose b, add a bias and apply ReLU.
struct Product {
  int64_t m;
  int64_t n;
  int64_t k;
  unsigned variant;
  Guarded<float> a{RandomFloats(m * k, 1, -1, 1)};
  Guarded<float> b{RandomFloats(k * n, 2, -1, 1)};
  Guarded<float> bias{RandomFloats(n, 3)};

  bool Has(int bit) const { return (variant >> bit & 1) != 0; }

  std::vector<float> Tuned() {
    return Output(m * n, [&](float* c) {
      cpu::Gemm({a.data(), Has(0)}, {b.data(), Has(1)}, m, n, k, c,
                {Has(2) ? bias.data() : nullptr, Has(3)});
    });
  }

  double Plain(int64_t i, int64_t j) {
    double sum = Has(2) ? bias.data()[j] : 0;
    for (int64_t p = 0; p < k; ++p) {
      sum += double{a.data()[Has(0) ? p * m + i : i * k + p]} *
             b.data()[Has(1) ? j * k + p : p * n + j];
    }
    return Has(3) ? std::max(sum, 0.0) : sum;
  }

  // Compares every `step`th element.
  void Check(int64_t step = 1) {
    SCOPED_TRACE(::testing::PrintToString(std::tuple(m, n, k, variant)));
    std::vector<double> expected;
    for (int64_t i = 0; i < m * n; i += step) expected.push_back(Plain(i / n, i % n));
    ForEachInstructionSet([&] {
      std::vector<float> c = Tuned();
      for (size_t i = 0; i < expected.size(); ++i) c[i] = c[i * step];
      EXPECT_TRUE(Close(std::span(c).first(expected.size()), expected, 5e-5));
    });
  }
};

// A full product, a matrix-vector product and an outer product, each of several tiles.
constexpr std::tuple<int64_t, int64_t, int64_t> kTiledProducts[] = {
    {701, 203, 251}, {701, 1, 251}, {701, 203, 1}};

TEST(GemmKernel, MatchesTheReferenceOnAwkwardSizes) {
  for (const int64_t m : {0, 1, 7, 25}) {
    for (const int64_t n : {0, 1, 2, 17}) {
      for (const int64_t k : {0, 1, 2, 33}) {
        for (unsigned variant = 0; variant < 16; ++variant) Product{m, n, k, variant}.Check();
      }
    }
  }
}

TEST(GemmKernel, MatchesTheReferenceAcrossTiles) {
  for (const auto& [m, n, k] : kTiledProducts) {
    for (const unsigned variant : {0, 5, 10, 15}) Product{m, n, k, variant}.Check(n == 1 ? 1 : 97);
  }
}

TEST(GemmKernel, MatchesTheReferenceAcrossPackedBlocks) {
  for (const unsigned variant : {0, 5, 10, 15}) {
    Product{50, 1030, 3, variant}.Check(7);
    Product{50, 35, 1030, variant}.Check(7);
    Product{7, 1030, 1030, variant}.Check(97);
  }
}

TEST(GemmKernelThreads, GivesTheSameBits) {
  for (const auto& [m, n, k] : kTiledProducts) {
    for (const unsigned variant : {3, 12}) {
      Product product{m, n, k, variant};
      ExpectSameBitsOnAnyThreads([&] { return product.Tuned(); });
    }
  }
}

}  // namespace
}  // namespace hedgerow::testing

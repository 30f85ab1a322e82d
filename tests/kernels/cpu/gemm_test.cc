#include "kernels/cpu/gemm.h"

#include <cmath>
#include <tuple>

#include "kernels/cpu/product.h"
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

TEST(GemmKernelThreads, CutsALongThinProductIntoSlices) {
  for (const int64_t n : {1, 3}) {
    Product product{5, n, 4099, 1};
    product.Check();
    ExpectSameBitsOnAnyThreads([&] { return product.Tuned(); });
  }
}

// A product with zeros in a or in b, as a ReLU leaves them.
struct Thinned {
  Thinned(int64_t m, int64_t n, int64_t k, unsigned variant, bool thins_b, float density)
      : product{m, n, k, variant}, dense(thins_b ? product.a.data() : product.b.data()) {
    float* thin = thins_b ? product.b.data() : product.a.data();
    const std::vector<float> draws = RandomFloats(k * (thins_b ? n : m), 4, 0, 1);
    for (size_t i = 0; i < draws.size(); ++i) {
      if (draws[i] >= density) thin[i] = i % 2 == 0 ? 0.0F : -0.0F;
    }
  }

  cpu::Product Into(float* c) {
    Product& x = product;
    return {{x.a.data(), x.Has(0) ? 1 : x.k, x.Has(0) ? x.m : 1},
            {x.b.data(), x.Has(1) ? 1 : x.n, x.Has(1) ? x.k : 1},
            x.m,
            x.n,
            x.k,
            c,
            {x.Has(2) ? x.bias.data() : nullptr, x.Has(3)}};
  }

  Product product;
  float* dense;
};

void ExpectSkippingToGiveTheDenseBits(Thinned& thinned) {
  const Product& x = thinned.product;
  SCOPED_TRACE(::testing::PrintToString(std::tuple(x.m, x.n, x.k, x.variant)));
  ForEachInstructionSet([&] {
    if (!cpu::PackedGemmIsTuned()) return;
    const std::vector<float> dense =
        Output(x.m * x.n, [&](float* c) { cpu::PackedGemm(thinned.Into(c)); });
    for (const bool in_pairs : {false, true}) {
      const std::vector<float> skipped = Output(x.m * x.n, [&](float* c) {
        EXPECT_TRUE(cpu::TrySkippingGemm(thinned.Into(c), in_pairs));
      });
      EXPECT_EQ(std::memcmp(skipped.data(), dense.data(), dense.size() * sizeof(float)), 0);
    }
  });
}

TEST(GemmKernel, SkippingZerosGivesTheDenseBits) {
  for (const auto& [m, n, k] : {std::tuple{131, 97, 33}, {70, 81, 163}, {67, 583, 41}}) {
    for (const unsigned variant : {0, 1, 2, 3, 7, 12}) {
      Thinned left(m, n, k, variant, false, variant == 7 ? 0 : 0.15F);
      ExpectSkippingToGiveTheDenseBits(left);
      if (variant > 3) continue;
      Thinned right(m, n, k, variant, true, 0.15F);
      ExpectSkippingToGiveTheDenseBits(right);
    }
  }
}

void ExpectTheGateToFollowTheProduct(Product& x) {
  const std::vector<float> gate = RandomFloats(x.m * x.n, 5);
  ForEachInstructionSet([&] {
    std::vector<float> expected = x.Tuned();
    for (size_t i = 0; i < gate.size(); ++i) expected[i] = gate[i] > 0 ? expected[i] * 1.5F : 0;
    const std::vector<float> gated = Output(x.m * x.n, [&](float* c) {
      cpu::Gemm({x.a.data()}, {x.b.data(), true}, x.m, x.n, x.k, c,
                {.gate = gate.data(), .gain = 1.5F});
    });
    EXPECT_EQ(gated, expected);
  });
}

TEST(GemmKernel, AGateFollowsEveryKindOfProduct) {
  for (const auto& [m, n, k] : {std::tuple{70, 81, 33}, {67, 583, 33}, {9, 1, 5}, {9, 5, 1}}) {
    for (const bool thins_b : {false, true}) {
      Thinned thinned(m, n, k, 2, thins_b, k > 5 ? 0.1F : 1);
      ExpectTheGateToFollowTheProduct(thinned.product);
    }
  }
  Product dense{50, 35, 40, 2};
  ExpectTheGateToFollowTheProduct(dense);
}

TEST(GemmKernel, ZerosHideNoInfinityOrNan) {
  for (const bool thins_b : {false, true}) {
    for (const float spoiler : {kInf, kNan}) {
      Thinned thinned(100, 100, 50, 0, thins_b, 0);
      thinned.dense[100 * 50 - 1] = spoiler;
      ForEachInstructionSet([&] {
        const std::vector<float> c = thinned.product.Tuned();
        EXPECT_EQ(std::ranges::count_if(c, [](float x) { return std::isnan(x); }), 100);
      });
    }
  }
}

TEST(GemmKernelThreads, SkippingZerosGivesTheSameBits) {
  for (const bool thins_b : {false, true}) {
    Thinned thinned(301, 203, 171, 1, thins_b, 0.2F);
    ExpectSameBitsOnAnyThreads([&] { return thinned.product.Tuned(); });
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

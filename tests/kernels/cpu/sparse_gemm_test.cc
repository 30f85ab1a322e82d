#include "kernels/cpu/sparse_gemm.h"

#include <tuple>

#include "framework/tensor/lod_tensor.h"
#include "framework/tensor/sparse_pattern.h"
#include "kernels/cpu/product.h"
#include "tests/kernels/cpu/harness.h"

namespace hedgerow::testing {
namespace {

// Products of [m, k] and a sparse [k, n]. It is stored by columns, so that places are not entries.
struct Product {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t percent;
  SparsePattern pattern = SparsePattern::Random(SparseFormat::kCsc, {k, n}, k * n * percent / 100,
                                                math::RandomStream(1));
  Guarded<float> a{RandomFloats(m * k, 1, -1, 1)};
  Guarded<float> values{RandomFloats(pattern.entries(), 2, -1, 1)};
  Guarded<float> bias{RandomFloats(n, 3)};
  Guarded<float> gradient{RandomFloats(m * n, 4, -1, 1)};

  cpu::Epilogue Epilogue(bool fused) { return {fused ? bias.data() : nullptr, fused}; }

  std::vector<float> Forward(bool fused) {
    cpu::BandedMatrix b(pattern.Rows(false), cpu::SparseTileRows());
    return Output(m * n, [&](float* c) {
      cpu::SparseGemm(a.data(), m, b, values.data(), c, Epilogue(fused));
    });
  }

  std::vector<float> Sampled() {
    const cpu::SparseRows rows = pattern.Rows(false);
    LoDTensor scratch;
    scratch.Resize({cpu::SampledGemmScratch(m, rows)});
    std::fill_n(scratch.data(), scratch.size(), kNan);
    return Output(pattern.entries(), [&](float* out) {
      cpu::SampledGemm(a.data(), gradient.data(), m, rows, scratch.data(), out);
    });
  }

  void Check() {
    SCOPED_TRACE(::testing::PrintToString(std::tuple(m, n, k, percent)));
    std::vector<double> plain(m * n);
    std::vector<double> sampled(pattern.entries());
    pattern.ForEachEntry([&](int64_t entry, int64_t place) {
      for (int64_t i = 0; i < m; ++i) {
        const double input = a.data()[i * k + place / n];
        plain[i * n + place % n] += input * values.data()[entry];
        sampled[entry] += input * gradient.data()[i * n + place % n];
      }
    });
    std::vector<double> fused(m * n);
    for (int64_t i = 0; i < m * n; ++i) fused[i] = std::max(plain[i] + bias.data()[i % n], 0.0);
    ForEachInstructionSet([&] {
      EXPECT_TRUE(Close(Forward(false), plain, 5e-5));
      EXPECT_TRUE(Close(Forward(true), fused, 5e-5));
      EXPECT_TRUE(Close(Sampled(), sampled, 5e-5));
    });
  }
};

TEST(SparseGemmKernel, MatchesTheReferenceOnAwkwardSizes) {
  for (const int64_t m : {0, 1, 2, 3, 9, 17, 33, 66}) {
    for (const auto& [n, k] : {std::pair(1, 1), {1, 7}, {5, 1}, {19, 22}}) {
      for (const int64_t percent : {0, 30, 100}) Product{m, n, k, percent}.Check();
    }
  }
}

TEST(SparseGemmKernel, MatchesTheReferenceAcrossBandsAndTasks) {
  for (const int64_t m : {5, 131}) Product{m, 37, 1001, 15}.Check();
  // Too thin for as many bands as the cache wants.
  Product{70, 21, 1001, 1}.Check();
}

TEST(SparseGemmKernel, EqualsThePackedDenseProduct) {
  for (const int64_t m : {1, 7, 130}) {
    Product product{m, 21, 300, 20};
    std::fill_n(product.a.data(), 100, 0.0F);
    std::vector<float> dense(product.k * product.n);
    product.pattern.Scatter(product.values.data(), dense.data());
    ForEachInstructionSet([&] {
      if (!cpu::PackedGemmIsTuned()) return;
      EXPECT_EQ(product.Forward(true), Output(m * product.n, [&](float* c) {
                  cpu::Gemm({product.a.data()}, {dense.data()}, m, product.n, product.k, c,
                            product.Epilogue(true));
                }));
    });
  }
}

TEST(SparseGemmKernelThreads, GivesTheSameBits) {
  Product product{260, 70, 300, 25};
  ExpectSameBitsOnAnyThreads([&] { return product.Forward(true); });
  ExpectSameBitsOnAnyThreads([&] { return product.Sampled(); });
}

}  // namespace
}  // namespace hedgerow::testing

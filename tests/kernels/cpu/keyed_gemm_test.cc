#include "kernels/cpu/keyed_gemm.h"

#include <cmath>
#include <numeric>
#include <tuple>

#include "kernels/cpu/int8_matrix.h"
#include "kernels/cpu/integer_gemm.h"
#include "tests/kernels/cpu/harness.h"
#include "tests/support/bits.h"

namespace hedgerow::testing {
namespace {

struct Sizes {
  int64_t m;
  int64_t n;
  int64_t before;
  int64_t fields;
  int64_t width;
  int64_t after;
  // In each field.
  int32_t keys;
};

// A product whose left operand has a row for a random key in each field, and zeros as after a ReLU.
struct KeyedCase : Sizes {
  explicit KeyedCase(const Sizes& sizes) : Sizes(sizes) {
    const std::vector<int32_t> drawn = RandomIndices(m * fields, 3, 0, keys);
    const std::vector<float> table = RandomFloats(keys * width, 4);
    for (float& value : a) value = std::max(value, 0.0F);
    for (int64_t bag = 0; bag < m * fields; ++bag) {
      std::copy_n(&table[drawn[bag] * width], width, &a[Place(bag / fields, bag % fields)]);
    }
    const std::vector<uint64_t> ids(drawn.begin(), drawn.end());
    std::vector<int64_t> offsets(ids.size() + 1);
    std::iota(offsets.begin(), offsets.end(), 0);
    cpu::GroupBags(ids.data(), nullptr, offsets.data(), m, fields, groups.data());
  }

  int64_t Place(int64_t row, int64_t field) const { return row * k + before + field * width; }
  cpu::KeyedColumns Keyed() const { return {before, fields, width, groups.data()}; }

  std::vector<double> Plain() const {
    std::vector<double> c;
    for (int64_t i = 0; i < m * n; ++i) {
      double sum = bias[i % n];
      for (int64_t p = 0; p < k; ++p) sum += double{a[i / n * k + p]} * b[p * n + i % n];
      c.push_back(std::max(sum, 0.0));
    }
    return c;
  }

  std::vector<float> InFloats() const {
    return Output(m * n, [&](float* c) {
      cpu::KeyedGemm(Guarded(a).data(), Keyed(), Guarded(b).data(), m, n, k, c,
                     {bias.data(), true});
    });
  }

  std::vector<float> InIntegers() const {
    return Output(m * n, [&](float* c) {
      cpu::IntegerGemm(Guarded(a).data(), m, {b.data(), k, n, Keyed()}, groups.data(), c,
                       {bias.data(), true});
    });
  }

  // That of b, and then that of a.
  std::vector<float> Gradients(const std::vector<float>& c_grad) const {
    return Output(k * n + m * k, [&](float* out) {
      cpu::KeyedGemmGrad(Guarded(a).data(), Keyed(), Guarded(b).data(), Guarded(c_grad).data(), m,
                         n, k, {out, out + k * n});
    });
  }

  // Moves the gradient of each group to its first row.
  void SumByGroup(float* a_grad) const {
    for (int64_t field = 0; field < fields; ++field) {
      const int32_t* own = groups.data() + field * m;
      for (int64_t i = 0; i < m; ++i) {
        const int64_t first = std::find(own + i - i % cpu::kKeyedRows, own + m, own[i]) - own;
        for (int64_t p = 0; first != i && p < width; ++p) {
          a_grad[Place(first, field) + p] += std::exchange(a_grad[Place(i, field) + p], 0);
        }
      }
    }
  }

  KeyedCase OnlyRow(int64_t i) const {
    KeyedCase one({1, n, before, fields, width, after, keys});
    std::copy_n(&a[i * k], k, one.a.begin());
    return one;
  }

  int64_t k = before + fields * width + after;
  std::vector<float> a = RandomFloats(m * k, 1);
  std::vector<float> b = RandomFloats(k * n, 2, -0.2F, 0.2F);
  std::vector<float> bias = RandomFloats(n, 5);
  std::vector<int32_t> groups = std::vector<int32_t>(m * fields);
};

// Among them are two blocks of rows, more runs than are kept at once, and runs that must be cut.
constexpr Sizes kKeyedSizes[] = {{0, 5, 0, 2, 3, 0, 2},     {1, 1, 1, 1, 1, 1, 1},
                                 {67, 71, 3, 5, 16, 2, 7},  {1030, 3, 0, 3, 2, 1, 900},
                                 {1030, 2, 0, 3, 2, 0, 60}, {9, 33, 0, 19, 9, 0, 2},
                                 {5, 7, 490, 1, 970, 0, 1}};
constexpr Sizes kPlainSizes[] = {{3, 2, 0, 0, 0, 1, 1},
                                 {70, 35, 0, 0, 0, 83, 1},
                                 {3, 1150, 0, 0, 0, 17, 1},
                                 {5, 170, 0, 0, 0, 1001, 1}};

TEST(KeyedGemmKernel, MatchesTheReference) {
  for (const Sizes& sizes : kKeyedSizes) {
    const KeyedCase x(sizes);
    const std::vector<double> expected = x.Plain();
    ForEachInstructionSet([&] { EXPECT_TRUE(Close(x.InFloats(), expected, 2e-5)) << x.m; });
  }
}

TEST(KeyedGemmKernel, GradientsAreThePlainOnesOnceSummedByGroup) {
  for (const Sizes& sizes : kKeyedSizes) {
    const KeyedCase x(sizes);
    const std::vector<float> c_grad = RandomFloats(x.m * x.n, 6);
    std::vector<float> plain(x.k * x.n + x.m * x.k);
    cpu::Gemm({x.a.data(), true}, {c_grad.data()}, x.k, x.n, x.m, plain.data());
    cpu::Gemm({c_grad.data()}, {x.b.data(), true}, x.m, x.k, x.n, plain.data() + x.k * x.n);
    x.SumByGroup(plain.data() + x.k * x.n);
    const std::vector<double> expected(plain.begin(), plain.end());
    ForEachInstructionSet([&] {
      std::vector<float> gradients = x.Gradients(c_grad);
      x.SumByGroup(gradients.data() + x.k * x.n);
      EXPECT_TRUE(Close(gradients, expected, 3e-4)) << x.m;
    });
  }
}

TEST(KeyedGemmKernel, GroupsOnlyEqualBags) {
  const std::vector<uint64_t> ids = {7, 7, 8, 7, 7, 8, 7, 8, 7};
  const std::vector<float> values = {1, 1, 1, 2, 1, 1, 1, 1, 1};
  const std::vector<int64_t> offsets = {0, 1, 3, 3, 4, 6, 6, 7, 9};
  std::vector<int32_t> groups(8);
  cpu::GroupBags(ids.data(), values.data(), offsets.data(), 8, 1, groups.data());
  EXPECT_EQ(groups, (std::vector<int32_t>{0, 1, 2, 3, 1, 2, 0, 4}));
}

TEST(KeyedGemmKernelThreads, GivesTheSameBits) {
  const KeyedCase x({1100, 40, 2, 4, 8, 1, 30});
  ExpectSameBitsOnAnyThreads([&] { return x.InFloats(); });
  ExpectSameBitsOnAnyThreads([&] { return x.InIntegers(); });
  ExpectSameBitsOnAnyThreads([&] { return x.Gradients(RandomFloats(x.m * x.n, 6)); });
}

void ExpectIntegersToBeCloseAndTheSameAnywhere(const Sizes& sizes) {
  SCOPED_TRACE(::testing::PrintToString(std::tuple(sizes.m, sizes.n, sizes.fields)));
  const KeyedCase x(sizes);
  const std::vector<float> c = x.InIntegers();
  EXPECT_TRUE(Close(c, x.Plain(), 0.004 + 0.0003 * static_cast<double>(x.k)));
  ForEachInstructionSet([&] { EXPECT_EQ(Bits(x.InIntegers()), Bits(c)); });
  if (x.m == 0) return;
  EXPECT_EQ(x.OnlyRow(x.m - 1).InIntegers(), std::vector(c.end() - x.n, c.end()));
}

TEST(IntegerGemmKernel, IsCloseAndDependsOnNeitherBatchNorInstructionSet) {
  for (const Sizes& sizes : kKeyedSizes) ExpectIntegersToBeCloseAndTheSameAnywhere(sizes);
  for (const Sizes& sizes : kPlainSizes) ExpectIntegersToBeCloseAndTheSameAnywhere(sizes);
}

TEST(IntegerGemmKernel, NoSumOverflowsAtAnyMagnitude) {
  for (const float size : {1e-20F, 1.0F, 1e30F}) {
    KeyedCase x({1, 2, 0, 0, 0, 2 * cpu::kLongestRun, 1});
    std::ranges::fill(x.a, -size);
    std::ranges::fill(x.b, -1.0F);
    std::ranges::fill(x.bias, 0.0F);
    ForEachInstructionSet([&] { EXPECT_TRUE(Close(x.InIntegers(), x.Plain(), 0.02, 0)); });
  }
}

TEST(IntegerGemmKernel, ARowThatIsNotFiniteSpoilsOnlyItself) {
  for (const float spoiler : {kInf, kNan}) {
    KeyedCase x({3, 5, 0, 0, 0, 20, 1});
    x.a[30] = spoiler;
    ForEachInstructionSet([&] {
      EXPECT_EQ(std::ranges::count_if(x.InIntegers(), [](float c) { return std::isnan(c); }), 5);
    });
  }
}

TEST(Int8Matrix, KeepsZerosAndRoundsOnlyOnce) {
  std::vector<float> matrix = RandomFloats(300, 1);
  for (size_t i = 0; i < matrix.size(); i += 10) matrix[i] = 0;
  const std::vector<double> exact(matrix.begin(), matrix.end());
  const cpu::Int8Matrix once = cpu::RoundToInt8(matrix.data(), 15, 20);
  cpu::Expand(once, matrix.data());
  EXPECT_TRUE(Close(matrix, exact, 1.0 / 254, 2));
  EXPECT_EQ(matrix[10], 0);
  const cpu::Int8Matrix twice = cpu::RoundToInt8(matrix.data(), 15, 20);
  EXPECT_EQ(twice.scales, once.scales);
  EXPECT_EQ(twice.values, once.values);
}

}  // namespace
}  // namespace hedgerow::testing

#include "kernels/cpu/pool.h"

#include <cmath>
#include <numeric>
#include <tuple>

#include "kernels/cpu/unique.h"
#include "tests/kernels/cpu/harness.h"
#include "tests/support/bits.h"

namespace hedgerow::testing {
namespace {

using cpu::PoolMode;

constexpr PoolMode kPoolModes[] = {PoolMode::kSum, PoolMode::kMean, PoolMode::kSqrt,
                                   PoolMode::kMax};

// Bags of 0 to 4 items, but for an empty first and last one and one long one in the middle.
std::vector<int64_t> RaggedOffsets(int64_t bags) {
  std::vector<int32_t> sizes = RandomIndices(bags, 1, 0, 5);
  if (bags > 2) {
    sizes.front() = sizes.back() = 0;
    sizes[bags / 2] = static_cast<int32_t>(2 * bags);
  }
  std::vector<int64_t> offsets = {0};
  for (const int32_t size : sizes) offsets.push_back(offsets.back() + size);
  return offsets;
}

// Random bags, and the plain references over them.
struct Pooling {
  int64_t count;
  int64_t width;
  bool weighted;
  bool indexed;
  std::vector<int64_t> offsets = RaggedOffsets(count);
  int64_t n = offsets.back();
  Guarded<float> rows{RandomFloats((indexed ? 9 : n) * width, 2)};
  Guarded<int32_t> index{RandomIndices(n, 3, cpu::kNoRow, 9)};
  Guarded<float> weights{RandomFloats(n, 4)};
  Guarded<float> out_grad{RandomFloats(count * width, 5)};
  cpu::Items items{rows.data(), width, indexed ? index.data() : nullptr,
                   weighted ? weights.data() : nullptr};
  cpu::Bags bags{offsets.data(), count};

  float Weight(int64_t i) const { return weighted ? items.weights[i] : 1; }

  float Item(int64_t i, int64_t j) const {
    const int64_t row = indexed ? items.index[i] : i;
    return row == cpu::kNoRow ? 0 : items.rows[row * width + j] * Weight(i);
  }

  // Calls visit(b, i, j, share) for what column j of bag b's pool takes of each item i.
  void ForEachShare(PoolMode mode,
                    FunctionRef<void(int64_t, int64_t, int64_t, double)> visit) const {
    for (int64_t at = 0; at < count * width; ++at) {
      const int64_t b = at / width;
      const int64_t j = at % width;
      const auto size = static_cast<double>(offsets[b + 1] - offsets[b]);
      const double divisor = mode == PoolMode::kMean ? size : std::sqrt(size);
      int64_t largest = offsets[b];
      for (int64_t i = offsets[b]; i < offsets[b + 1]; ++i) {
        if (Item(i, j) > Item(largest, j)) largest = i;
        if (mode != PoolMode::kMax) visit(b, i, j, mode == PoolMode::kSum ? 1 : 1 / divisor);
      }
      if (mode == PoolMode::kMax && size > 0) visit(b, largest, j, 1);
    }
  }

  std::vector<float> Pooled(PoolMode mode) const {
    return Output(count * width, [&](float* out) { cpu::Pool(mode, items, bags, out); });
  }

  std::vector<float> RowsGrad(PoolMode mode) {
    return Output(n * width, [&](float* out) {
      cpu::PoolGrad(mode, items, bags, out_grad.data(), out, nullptr);
    });
  }

  std::vector<float> WeightsGrad(PoolMode mode) {
    return Output(
        n, [&](float* out) { cpu::PoolGrad(mode, items, bags, out_grad.data(), nullptr, out); });
  }

  std::vector<float> Gathered() const {
    return Output(n * width, [&](float* out) { cpu::Gather(items, n, out); });
  }

  // The bags as groups, over the items in the given order.
  std::vector<float> GroupSums(const std::vector<int32_t>& order) const {
    const std::vector<int32_t> groups(offsets.begin(), offsets.end());
    return Output(count * width, [&](float* out) {
      cpu::SumGroups(items, groups.data(), order.data(), count, out);
    });
  }

  std::vector<int32_t> Backwards() const {
    std::vector<int32_t> order(n);
    std::iota(order.rbegin(), order.rend(), 0);
    return order;
  }
};

// Its long bag spans several tasks.
constexpr int64_t kManyBags = 5001;

void ForEachPooling(bool indexed, FunctionRef<void(Pooling&)> check) {
  std::vector<std::pair<int64_t, int64_t>> shapes = {{0, 3}, {1, 3}, {kManyBags, 2}};
  for (const int64_t width : kAwkwardSizes) {
    if (width < cpu::kTaskElements) shapes.emplace_back(7, width);
  }
  for (const auto& [count, width] : shapes) {
    for (const bool weighted : {false, true}) {
      SCOPED_TRACE(::testing::PrintToString(std::tuple(count, width, weighted, indexed)));
      Pooling pooling{count, width, weighted, indexed};
      check(pooling);
    }
  }
}

TEST(PoolKernel, MatchesTheReference) {
  for (const bool indexed : {false, true}) {
    ForEachPooling(indexed, [](Pooling& p) {
      for (const PoolMode mode : kPoolModes) {
        std::vector<double> expected(p.count * p.width);
        p.ForEachShare(mode, [&](int64_t b, int64_t i, int64_t j, double share) {
          expected[b * p.width + j] += share * p.Item(i, j);
        });
        ForEachInstructionSet([&] { EXPECT_TRUE(Close(p.Pooled(mode), expected, 5e-5)); });
      }
    });
  }
}

TEST(PoolKernel, GradientsMatchTheReference) {
  ForEachPooling(false, [](Pooling& p) {
    for (const PoolMode mode : kPoolModes) {
      std::vector<double> rows_grad(p.n * p.width);
      std::vector<double> weights_grad(p.n);
      p.ForEachShare(mode, [&](int64_t b, int64_t i, int64_t j, double share) {
        const double grad = share * p.out_grad.data()[b * p.width + j];
        rows_grad[i * p.width + j] = grad * p.Weight(i);
        weights_grad[i] += grad * p.rows.data()[i * p.width + j];
      });
      EXPECT_TRUE(Close(p.RowsGrad(mode), rows_grad, 1e-6));
      EXPECT_TRUE(Close(p.WeightsGrad(mode), weights_grad, 1e-5));
    }
  });
}

TEST(PoolKernel, SumsAddRoundedProductsInOrder) {
  ForEachPooling(true, [](Pooling& p) {
    std::vector<float> sums(p.count * p.width);
    std::vector<float> backward_sums(sums.size());
    p.ForEachShare(PoolMode::kSum, [&](int64_t b, int64_t i, int64_t j, double /*share*/) {
      sums[b * p.width + j] += p.Item(i, j);
      backward_sums[b * p.width + j] += p.Item(p.n - 1 - i, j);
    });
    ForEachInstructionSet([&] {
      EXPECT_EQ(Bits(p.Pooled(PoolMode::kSum)), Bits(sums));
      EXPECT_EQ(Bits(p.GroupSums(p.Backwards())), Bits(backward_sums));
    });
  });
}

TEST(PoolKernel, GatherCopiesRowsAndReadsPaddingAsZeros) {
  for (const bool indexed : {false, true}) {
    ForEachPooling(indexed, [](Pooling& p) {
      if (p.weighted) return;
      std::vector<float> expected(p.n * p.width);
      for (int64_t i = 0; i < p.n * p.width; ++i) expected[i] = p.Item(i / p.width, i % p.width);
      EXPECT_EQ(p.Gathered(), expected);
    });
  }
}

TEST(PoolKernel, MappingItemsToBagsGivesTheGradientsBits) {
  ForEachPooling(false, [](Pooling& p) {
    for (const PoolMode mode : {PoolMode::kSum, PoolMode::kMean, PoolMode::kSqrt}) {
      Guarded<int32_t> bag_of(p.n);
      const auto factors = Output(p.n, [&](float* out) {
        cpu::MapItemsToBags(mode, p.bags, p.items.weights, bag_of.data(), out);
      });
      std::vector<float> rows_grad(p.n * p.width);
      for (int64_t at = 0; at < p.n * p.width; ++at) {
        const int64_t i = at / p.width;
        rows_grad[at] = p.out_grad.data()[bag_of.data()[i] * p.width + at % p.width] * factors[i];
      }
      EXPECT_EQ(Bits(rows_grad), Bits(p.RowsGrad(mode)));
    }
  });
}

TEST(PoolKernel, MaxTakesTheFirstOfEqualItemsAndPassesNan) {
  Pooling p{.count = 1, .width = 2, .weighted = false, .indexed = false, .offsets = {0, 3}};
  std::ranges::copy(std::vector<float>{1, 1, 5, kNan, 5, 9}, p.rows.data());
  std::ranges::copy(std::vector<float>{2, 3}, p.out_grad.data());
  EXPECT_TRUE(Close(p.Pooled(PoolMode::kMax), std::vector<double>{5, kNan}, 0));
  EXPECT_EQ(p.RowsGrad(PoolMode::kMax), (std::vector<float>{0, 0, 2, 3, 0, 0}));
}

TEST(PoolKernelThreads, GivesTheSameBits) {
  Pooling p{kManyBags, 5, true, false};
  for (const PoolMode mode : {PoolMode::kMean, PoolMode::kMax}) {
    ExpectSameBitsOnAnyThreads([&] { return p.Pooled(mode); });
    ExpectSameBitsOnAnyThreads([&] { return p.RowsGrad(mode); });
    ExpectSameBitsOnAnyThreads([&] { return p.WeightsGrad(mode); });
  }
  ExpectSameBitsOnAnyThreads([&] { return p.GroupSums(p.Backwards()); });
  const Pooling indexed{kManyBags, 5, false, true};
  ExpectSameBitsOnAnyThreads([&] { return indexed.Gathered(); });
}

}  // namespace
}  // namespace hedgerow::testing

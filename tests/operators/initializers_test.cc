#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "framework/registry/initializer.h"
#include "tests/support/bits.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

std::vector<float> Fill(const ComponentDesc& desc, const Shape& shape,
                        math::RandomStream random = math::RandomStream(1)) {
  const std::unique_ptr<Initializer> initializer = Initializers().Create(desc);
  initializer->Check({shape});
  std::vector<float> values(shape.elements());
  initializer->Fill(random, shape, values.data());
  return values;
}

double NormalCdf(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }
double UniformCdf(double z) { return std::clamp(z / (2 * std::numbers::sqrt3) + 0.5, 0.0, 1.0); }
double TruncatedCdf(double z) {
  return std::clamp((NormalCdf(z) - NormalCdf(-2)) / (NormalCdf(2) - NormalCdf(-2)), 0.0, 1.0);
}

// The Kolmogorov-Smirnov test, at a level that one true sample in a thousand fails.
bool Follows(std::vector<float> values, double (*cdf)(double), double mean, double std) {
  std::sort(values.data(), values.data() + values.size());
  const auto n = static_cast<double>(values.size());
  double rank = 0.5;
  double distance = 0;
  for (const float value : values) {
    distance = std::max(distance, std::fabs(cdf((value - mean) / std) - rank++ / n));
  }
  return distance < 1.95 / std::sqrt(n);
}

TEST(Initializers, DrawFromTheirDistributions) {
  const Shape shape{50, 4, 300};
  const Attributes normal{{"mean", 3}, {"std", 0.5}};
  EXPECT_TRUE(Follows(Fill({"uniform_random", {{"min", 2}, {"max", 8}}}, shape), UniformCdf, 5,
                      std::numbers::sqrt3));
  EXPECT_TRUE(Follows(Fill({"gaussian_random", normal}, shape), NormalCdf, 3, 0.5));
  EXPECT_TRUE(Follows(Fill({"truncated_gaussian_random", normal}, shape), TruncatedCdf, 3, 0.5));
  EXPECT_TRUE(Follows(Fill({"xavier_uniform"}, shape), UniformCdf, 0, std::sqrt(2.0 / 500)));
  EXPECT_TRUE(Follows(Fill({"xavier_normal"}, shape), NormalCdf, 0, std::sqrt(2.0 / 500)));
  EXPECT_TRUE(Follows(Fill({"he_uniform"}, shape), UniformCdf, 0, std::sqrt(2.0 / 200)));
  EXPECT_TRUE(Follows(Fill({"he_normal"}, shape), NormalCdf, 0, std::sqrt(2.0 / 200)));
  EXPECT_FALSE(Follows(Fill({"gaussian_random", normal}, shape), TruncatedCdf, 3, 0.5));
}

TEST(Initializers, CountTheAreaOfAFilterInBothFans) {
  const Shape filters{50, 20, 5, 4};
  EXPECT_TRUE(Follows(Fill({"he_normal"}, filters), NormalCdf, 0, std::sqrt(2.0 / 400)));
  EXPECT_TRUE(Follows(Fill({"xavier_uniform"}, filters), UniformCdf, 0, std::sqrt(2.0 / 1400)));
}

TEST(Initializers, DrawIndependentRowsForNeighbouringKeys) {
  // The sum of independent normal variates is normal only with the sum of their variances.
  std::vector<float> sums;
  for (uint64_t key = 0; key < 10000; key += 2) {
    const std::vector<float> a = Fill({"gaussian_random"}, {2}, math::RandomStream(1).Fork(key));
    const std::vector<float> b =
        Fill({"gaussian_random"}, {2}, math::RandomStream(1).Fork(key + 1));
    sums.push_back(a[0] + a[1] + b[0] + b[1]);
  }
  EXPECT_TRUE(Follows(sums, NormalCdf, 0, 2));
}

TEST(Initializers, GiveTheBitsOfTheSharedMaths) {
  const math::RandomStream random(5);
  for (const int64_t size : {1, 7, 16, 64, 203}) {
    std::vector<float> uniform;
    std::vector<float> normal;
    std::vector<float> truncated;
    for (int64_t i = 0; i < size; ++i) {
      uniform.push_back(random.Uniform(i, -1, 1));
      normal.push_back(random.Gaussian(i));
      truncated.push_back(random.TruncatedGaussian(i));
      EXPECT_LE(std::fabs(truncated.back()), 2);
    }
    EXPECT_EQ(Bits(Fill({"uniform_random"}, {size}, random)), Bits(uniform));
    EXPECT_EQ(Bits(Fill({"gaussian_random"}, {size}, random)), Bits(normal));
    EXPECT_EQ(Bits(Fill({"truncated_gaussian_random"}, {size}, random)), Bits(truncated));
  }
}

TEST(Initializers, TransformBitsAsBoxAndMullerDo) {
  const uint32_t words[] = {0, 0x100, 0x1234567, 0x7fffffff, 0x80000000, 0xb504f333, 0xffffffff};
  for (const uint32_t radius : words) {
    for (const uint32_t angle : words) {
      const double expected = std::sqrt(-2 * std::log(((radius >> 8) + 1) * 0x1p-24)) *
                              std::sin(static_cast<int32_t>(angle) * std::numbers::pi * 0x1p-32);
      EXPECT_NEAR(math::GaussianOfBits(radius, angle), expected, 2e-6);
    }
  }
}

TEST(Initializers, FillWithGivenNumbers) {
  EXPECT_THAT(Fill({"fill_constant", {{"value", -2}}}, {2}), ElementsAre(-2, -2));
  EXPECT_THAT(Fill({"values", {{"values", std::vector<double>{1, 2}}}}, {2, 1}), ElementsAre(1, 2));
  EXPECT_THAT(Fill({"uniform_random", {{"min", 3}, {"max", 3}}}, {}), ElementsAre(3));
}

TEST(Initializers, RefuseWrongSettings) {
  const auto fill = [](const ComponentDesc& desc) { return [=] { Fill(desc, {3}); }; };
  EXPECT_THAT(fill({"uniform_random", {{"min", 2}}}), Refuses("'min' is 2", "'max'"));
  EXPECT_THAT(fill({"gaussian_random", {{"std", -1}}}), Refuses("'std' is -1"));
  EXPECT_THAT(fill({"fill_constant", {{"value", 1e39}}}), Refuses("finite"));
  EXPECT_THAT(fill({"values", {{"values", 1.0}}}), Refuses("1 values for the 3 elements"));
}

TEST(Initializers, ThatNeedAWholeShapeRefuseTables) {
  const VarMeta table{.shape = {kUnknown, 1}, .kind = VarKind::kTable};
  const ComponentDesc dense_only[] = {{"values", {{"values", 1.0}}},
                                      {"xavier_uniform"},
                                      {"xavier_normal"},
                                      {"he_uniform"},
                                      {"he_normal"}};
  for (const ComponentDesc& desc : dense_only) {
    EXPECT_THAT([&] { Initializers().Create(desc)->Check(table); }, Refuses("only dense"));
  }
}

}  // namespace
}  // namespace hedgerow::testing

#include "framework/tensor/sparse_pattern.h"

#include <gtest/gtest.h>

#include "framework/checkpoint/pattern_segment.h"
#include "framework/pruning/mask.h"
#include "framework/pruning/sparse_parameter.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using namespace std::string_literals;

constexpr SparseFormat kCsr = SparseFormat::kCsr;
constexpr SparseFormat kCsc = SparseFormat::kCsc;

std::vector<float> ValuesOf(const LoDTensor& tensor) {
  return {tensor.data(), tensor.data() + tensor.size()};
}

auto Building(const std::vector<int32_t>& offsets, const std::vector<int32_t>& indices,
              SparseFormat format = kCsr) {
  return [=] { return SparsePattern(format, {2, 2}, offsets, indices); };
}

TEST(SparsePattern, RefusesWhatIsNoMatrix) {
  EXPECT_THAT(Building({0, 2, 1}, {0, 1}), Refuses("offsets fall from 2 to 1 at row 1"));
  EXPECT_THAT(Building({0, 2, 2}, {1, 1}), Refuses("row 0 has column 1 twice"));
  EXPECT_THAT(Building({0, 1, 2}, {0, 2}), Refuses("row 1 has column 2", "0 to 1"));
  EXPECT_THAT(Building({0, 1, 2}, {-1, 0}, kCsc), Refuses("column 0 has row -1"));
  EXPECT_THAT(Building({1, 1, 2}, {0, 1}), Refuses("start at 1"));
  EXPECT_THAT(Building({0, 1, 3}, {0, 1}), Refuses("end at 3", "2 entries"));
  EXPECT_THAT(Building({}, {}), Refuses("0 offsets", "needs 3"));
  EXPECT_EQ(Building({0, 0, 0}, {})().entries(), 0);
}

TEST(SparsePattern, SortsALineWithItsValues) {
  std::vector<float> values = {1, 2, 3, 4};
  const SparsePattern pattern(kCsr, {2, 3}, {0, 1, 4}, {1, 2, 0, 1}, values);
  EXPECT_THAT(pattern.indices(), ElementsAre(1, 0, 1, 2));
  EXPECT_THAT(values, ElementsAre(1, 3, 4, 2));
}

TEST(SparsePattern, DrawsExactlyTheCountAndEachElementAlike) {
  constexpr int kDraws = 2000;
  std::vector<double> shares(12);
  for (int seed = 0; seed < kDraws; ++seed) {
    const SparsePattern pattern = SparsePattern::Random(kCsr, {3, 4}, 3, math::RandomStream(seed));
    ASSERT_EQ(pattern.entries(), 3);
    pattern.ForEachEntry([&](int64_t /*entry*/, int64_t place) { shares[place] += 1.0 / kDraws; });
  }
  EXPECT_THAT(shares, Each(DoubleNear(0.25, 0.04)));
}

TEST(SparseParameter, KeepsWeightsAndStateThroughEveryForm) {
  Parameter parameter(Shape{2, 3});
  std::ranges::copy(std::vector<float>{0, 1, 2, 3, 0, 0}, parameter.value().data());
  std::ranges::copy(std::vector<float>{10, 11, 12, 13, 14, 15},
                    parameter.AddState({.name = "s", .initial = 7}).values.data());
  std::ranges::copy(std::vector<float>{2, 4},
                    parameter.AddState({"row", StateSpec::Extent::kPerRow}).values.data());
  parameter.MakeStatic();
  SetFormat(parameter, kCsc);
  EXPECT_THAT(ValuesOf(parameter.value()), ElementsAre(3, 1, 2));
  parameter.value().data()[1] = 0;
  SetFormat(parameter, kCsr);
  EXPECT_THAT(ValuesOf(parameter.state("s").values), ElementsAre(11, 12, 13));
  parameter.AddState(MaskSpec()).values.data()[1] = 0;
  NarrowPatternToMask(parameter);
  EXPECT_EQ(FindMask(parameter), nullptr);
  parameter.AddState(MaskSpec());
  SetFormat(parameter, std::nullopt);
  EXPECT_THAT(ValuesOf(parameter.value()), ElementsAre(0, 0, 0, 3, 0, 0));
  EXPECT_THAT(ValuesOf(parameter.state("s").values), ElementsAre(7, 11, 7, 13, 7, 7));
  EXPECT_THAT(ValuesOf(parameter.state(kPruningMask).values), ElementsAre(0, 1, 0, 1, 0, 0));
  EXPECT_THAT(ValuesOf(parameter.state("row").values), ElementsAre(3, 3));
  EXPECT_TRUE(parameter.is_static());
}

SparsePattern Decode(const Shape& shape, uint64_t entries, const std::string& bytes) {
  proto::SavedParameter::Pattern saved;
  saved.set_entries(entries);
  checkpoint::CheckPatternEntry(saved, shape, bytes.size());
  return checkpoint::DecodePattern(saved, shape, bytes);
}

TEST(PatternSegment, HasTheDocumentedBytes) {
  const SparsePattern pattern(kCsr, {3, 400}, {0, 2, 2, 3}, {1, 2, 300});
  const std::string bytes = "\x02\x01\x00\x00\x01\xac\x02"s;
  EXPECT_EQ(checkpoint::EncodePattern(pattern), bytes);
  EXPECT_EQ(Decode({3, 400}, 3, bytes), pattern);
}

TEST(PatternSegment, RefusesWrongBytes) {
  const auto decoding = [](uint64_t entries, const std::string& bytes) {
    return [=] { return Decode({2, 2}, entries, bytes); };
  };
  EXPECT_THAT(decoding(1, "\x01\x02\x00"s), Refuses("row 0 has column 2"));
  EXPECT_THAT(decoding(1, "\x01\x00\x01"s), Refuses("missing"));
  EXPECT_THAT(decoding(1, "\x01\x00\x00\x00"s), Refuses("1 more bytes"));
  EXPECT_THAT(decoding(1, "\x02\x00\x00\x00"s), Refuses("2 entries", "1 values"));
  EXPECT_THAT(decoding(1, "\x01\xff\xff\xff\xff\x7f\x00"s), Refuses("past the limit"));
  EXPECT_THAT(decoding(1, "\x01"s), Refuses("1 bytes", "3 numbers"));
  EXPECT_THAT(decoding(5, std::string(7, '\0')), Refuses("5 entries among 4"));
}

}  // namespace
}  // namespace hedgerow::testing

#include "framework/tensor/shape.h"

#include <gmock/gmock.h>

#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

TEST(Shape, CountsElements) {
  EXPECT_EQ(Shape().elements(), 1);
  EXPECT_EQ(Shape({2, 0, 4}).elements(), 0);
  EXPECT_EQ(Shape({kUnknown, 3, 4}).elements(), kUnknown);
  EXPECT_EQ(Shape({kUnknown, 3, 4}).RowElements(), 12);
}

TEST(Shape, DerivesOtherShapes) {
  const Shape shape{2, 3, 4};
  EXPECT_EQ(shape.Slice(1, 3), Shape({3, 4}));
  EXPECT_EQ(shape.Slice(1, 1), Shape());
  EXPECT_EQ(shape.Slice(0, 1).Append(Shape{5, 6}), Shape({2, 5, 6}));
  EXPECT_EQ(StrCat(shape.With(0, kUnknown).Append(1)), "[-1, 3, 4, 1]");
}

TEST(Shape, CannotPassTheLimitsByAnyRoute) {
  EXPECT_EQ(Shape{INT32_MAX}.elements(), INT32_MAX);
  EXPECT_THAT([] { Shape({65536, 32768}); }, Refuses("[65536, 32768]", "too large"));
  EXPECT_THAT([] { Shape({4, int64_t{1} << 62}); }, Refuses("too large"));
  EXPECT_THAT([] { Shape({0, kUnknown, INT64_MAX}); }, Refuses("too large"));
  EXPECT_THAT([] { Shape({3, -2}); }, Refuses("negative extent -2"));
  EXPECT_THAT([] { Shape({kUnknown, 65536}).With(0, 65536); }, Refuses("too large"));
  const Shape deepest(std::vector<int64_t>(limits::kRank, 1));
  EXPECT_THAT([&] { deepest.Append(deepest); }, Refuses("dimensions", "limit"));
}

TEST(Shape, ResolvesAxesFromEitherEnd) {
  const Shape shape{2, 3};
  EXPECT_EQ(shape.Axis(1), 1);
  EXPECT_EQ(shape.Axis(-2), 0);
  for (const int64_t axis : {int64_t{2}, int64_t{-3}, INT64_MIN}) {
    EXPECT_THAT([&] { shape.Axis(axis); }, Refuses(StrCat("axis ", axis), "[2, 3]"));
  }
}

TEST(Shape, UnknownExtentsAreCompatibleWithAny) {
  EXPECT_TRUE(Compatible(Shape{kUnknown, 3}, Shape{5, kUnknown}));
  EXPECT_FALSE(Compatible(Shape{kUnknown, 3}, Shape{5, 4}));
  EXPECT_FALSE(Compatible(Shape{kUnknown}, Shape{5, 1}));
}

TEST(Shape, BroadcastsAsNumPyDoes) {
  const std::vector<std::array<Shape, 3>> cases = {{Shape{}, {2, 3}, {2, 3}},
                                                   {Shape{4, 1, 3}, {2, 1}, {4, 2, 3}},
                                                   {Shape{0}, {1}, {0}},
                                                   {Shape{kUnknown, 1}, {3}, {kUnknown, 3}},
                                                   {Shape{kUnknown}, {5}, {5}}};
  for (const auto& [a, b, expected] : cases) {
    EXPECT_EQ(BroadcastShapes(a, b), expected) << StrCat(a, b);
    EXPECT_EQ(BroadcastShapes(b, a), expected) << StrCat(b, a);
  }
  EXPECT_THAT([] { BroadcastShapes({2, 3}, {2}); }, Refuses("[2, 3]", "[2]", "broadcast"));
}

Lod MakeLod(const std::vector<std::vector<int64_t>>& levels, int64_t fixed_length = kUnknown) {
  Lod lod;
  for (const std::vector<int64_t>& offsets : levels) {
    lod.Push({std::make_shared<const std::vector<int64_t>>(offsets), fixed_length});
  }
  return lod;
}

TEST(Lod, GivesTheRowsOfNestedSequences) {
  const Lod lod = MakeLod({{0, 1, 2}, {0, 3, 4}, {0, 2, 2, 5, 6}});
  lod.Check(6);
  std::vector<int64_t> scratch;
  EXPECT_THAT(lod.RowOffsets(2, scratch), ElementsAre(0, 2, 2, 5, 6));
  EXPECT_THAT(lod.RowOffsets(1, scratch), ElementsAre(0, 5, 6));
  EXPECT_THAT(lod.RowOffsets(0, scratch), ElementsAre(0, 5, 6));
  EXPECT_EQ(lod.Outer(2).depth(), 2);
  EXPECT_THAT(lod.Outer(2).RowOffsets(0, scratch), ElementsAre(0, 3, 4));
}

TEST(Lod, AcceptsEmptySequencesAndNoSequences) {
  EXPECT_NO_THROW(MakeLod({{0, 0, 0}}).Check(0));
  EXPECT_NO_THROW(MakeLod({{0}, {0}}).Check(0));
}

TEST(Lod, RefusesOffsetsThatDoNotFitTheirData) {
  EXPECT_THAT([] { MakeLod({std::vector<int64_t>()}).Check(0); }, Refuses("level 0 is empty"));
  EXPECT_THAT([] { MakeLod({{1, 3}}).Check(3); }, Refuses("starts at 1"));
  EXPECT_THAT([] { MakeLod({{0, 9, 3}}).Check(3); }, Refuses("falls from 9 to 3"));
  EXPECT_THAT([] { MakeLod({{0, INT64_MAX, INT64_MIN}}).Check(3); }, Refuses("falls"));
  EXPECT_THAT([] { MakeLod({{0, 4}}).Check(3); }, Refuses("ends at 4", "3 rows"));
  EXPECT_THAT([] { MakeLod({{0, 2}}).Check(3); }, Refuses("ends at 2", "3 rows"));
  EXPECT_THAT([] { MakeLod({{0, 3}, {0, 1, 3}}).Check(3); }, Refuses("level 0", "2 sequences"));
  EXPECT_THAT([] { MakeLod({{0, 2, 3}}, 2).Check(3); }, Refuses("length 1", "length 2"));
  EXPECT_THAT([] { MakeLod({limits::kLodLevels + 1, {0, 1}}); }, Refuses("limit of 4 levels"));
}

}  // namespace
}  // namespace hedgerow::testing

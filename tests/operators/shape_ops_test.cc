#include <gmock/gmock.h>

#include "tests/operators/tensor_runner.h"

namespace hedgerow::testing {
namespace {

using List = std::vector<int64_t>;

// Too large for a float or a double to hold.
constexpr int64_t kKey = 9007199254740993;

TEST(Concat, JoinsAlongAnyAxis) {
  const LoDTensor bags = Floats({2, 1}, {8, 9}, {{0, 0, 2}});
  EXPECT_EQ(Result({"concat", {Floats({2, 2}), bags}}), "[2, 3] lod 0 0 2: 1 2 8 3 4 9");
  EXPECT_EQ(Result({"concat", {bags, Floats({1, 1})}, {{"axis", -2}}}), "[3, 1]: 8 9 1");
  EXPECT_EQ(Result({"concat", {Floats({2, 0}), Floats({2, 1})}}), "[2, 1]: 1 2");
  EXPECT_EQ(Result({"concat", {Floats({0, 2}), Floats({0, 1})}}), "[0, 3]:");
  EXPECT_EQ(Result({"concat", {Ints({2, 1}, {kKey, 2}), Ints({2, 1}, {-1, 4})}}),
            "[2, 2]: 9007199254740993 -1 2 4");
}

TEST(Concat, RefusesPartsThatDoNotFit) {
  ExpectRefusal({"concat", {Floats({2, 2}), Floats({3, 2})}}, "input 2 has shape [3, 2]");
  ExpectRefusal({"concat", {Floats({2, 2}), Floats({2})}}, "input 2 has shape [2]");
  ExpectRefusal({"concat", {Floats({1, 1}), Ints({1, 1}, {1})}}, "input 2 is INT64");
  ExpectRefusal({"concat", {Floats({2})}}, "axis 1 is out of range");
  ExpectRefusal({"concat_grad", {Floats({2, 2}), Floats({2, 3})}}, "OutGrad has shape [2, 2]");
  ExpectRefusal({"concat_grad", {Floats({2, 2}), Floats({2, 2})}, {}, 2}, "2 outputs for only 1");
}

TEST(Split, CutsEquallyOrBySections) {
  const LoDTensor x = Floats({2, 2}, {}, {{0, 2}});
  EXPECT_EQ(Result({"split", {x}, {}, 2}), "[2, 1] lod 0 2: 1 3 | [2, 1] lod 0 2: 2 4");
  EXPECT_EQ(Result({"split", {x}, {{"axis", 0}, {"sections", List{1, 0, 1}}}, 3}),
            "[1, 2]: 1 2 | [0, 2]: | [1, 2]: 3 4");
  EXPECT_EQ(Result({"split", {Ints({2}, {1, kKey})}, {{"axis", -1}}, 2}),
            "[1]: 1 | [1]: 9007199254740993");
  EXPECT_EQ(Result({"split", {Floats({0, 2})}, {}, 2}), "[0, 1]: | [0, 1]:");
}

TEST(Split, RefusesCutsThatDoNotAddUp) {
  const LoDTensor x = Floats({2, 3});
  ExpectRefusal({"split", {x}, {}, 2}, "does not split into 2 equal parts");
  ExpectRefusal({"split", {x}, {{"sections", List{2, 2}}}, 2}, "add up to 4");
  ExpectRefusal({"split", {x}, {{"sections", List{3}}}, 2}, "1 sections for 2 outputs");
  ExpectRefusal({"split", {x}, {{"sections", List{4, -1}}}, 2}, "'sections' is -1");
  ExpectRefusal({"split", {x}, {{"sections", List{INT64_MAX, 4}}}, 2}, "'sections' is 9223");
}

Call Reshape(const LoDTensor& x, const List& shape) { return {"reshape", {x}, {{"shape", shape}}}; }

TEST(Reshape, KeepsAndInfersExtents) {
  const LoDTensor x = Floats({2, 1, 2}, {}, {{0, 2}});
  EXPECT_EQ(Result(Reshape(x, {0, -1})), "[2, 2] lod 0 2: 1 2 3 4");
  EXPECT_EQ(Result(Reshape(x, {-1, 2})), "[2, 2] lod 0 2: 1 2 3 4");
  EXPECT_EQ(Result(Reshape(x, {-1})), "[4]: 1 2 3 4");
  EXPECT_EQ(Result(Reshape(Floats({0, 2, 3}), {0, -1})), "[0, 6]:");
  EXPECT_EQ(Result(Reshape(Floats({0, 2}), {-1, 4})), "[0, 4]:");
  EXPECT_EQ(Result(Reshape(Ints({1, 1}, {kKey}), {})), "[]: 9007199254740993");
}

TEST(Reshape, KnowsTheWidthOfABatchOfUnknownSize) {
  const Call call = Reshape(Floats({2, 3, 4}), {0, -1});
  const Plan plan =
      Compile(ProgramOf(Named(call.inputs), {call.Op()}, Unknown::kRows), {.fetches = {"y0"}});
  EXPECT_EQ(StrCat(plan.graph.Var("y0").meta.shape), "[-1, 12]");
}

TEST(Reshape, RefusesShapesThatDoNotFit) {
  const LoDTensor x = Floats({2, 3});
  ExpectRefusal(Reshape(x, {5}), "cannot reshape X of shape [2, 3] to [5]");
  ExpectRefusal(Reshape(x, {-1, 4}), "cannot reshape");
  ExpectRefusal(Reshape(x, {0, 2}), "cannot reshape");
  ExpectRefusal(Reshape(x, {-1, -1}), "only one extent may be -1");
  ExpectRefusal(Reshape(x, {2, 3, 0}), "keeps axis 2");
  ExpectRefusal(Reshape(x, {-2, -3}), "'shape' is -2");
  ExpectRefusal(Reshape(x, {int64_t{1} << 32, int64_t{1} << 32, -1}), "too large");
}

TEST(Views, KeepTheElements) {
  const LoDTensor x = Floats({2, 1, 2}, {}, {{0, 2}});
  EXPECT_EQ(Result({"assign", {x}}), "[2, 1, 2] lod 0 2: 1 2 3 4");
  EXPECT_EQ(Result({"flatten", {x}}), "[2, 2] lod 0 2: 1 2 3 4");
  EXPECT_EQ(Result({"flatten", {Ints({2}, {5, 6})}}), "[2, 1]: 5 6");
  EXPECT_EQ(Result({"reshape_like", {Ints({4}, {5, 6, 7, 8}), x}}), "[2, 1, 2] lod 0 2: 5 6 7 8");
  ExpectRefusal({"flatten", {Floats({})}}, "scalar");
  ExpectRefusal({"reshape_like", {Floats({3}), x}}, "number of elements");
}

}  // namespace
}  // namespace hedgerow::testing

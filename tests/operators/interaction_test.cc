#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "tests/operators/tensor_runner.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;

TEST(PairwiseDots, ListsThePairsRowByRow) {
  EXPECT_EQ(Result({"pairwise_dots", {Floats({1, 4, 1}, {2, 3, 5, 7})}}),
            "[1, 6]: 6 10 15 14 21 35");
  ExpectRefusal({"pairwise_dots", {Floats({2, 3})}}, "must be [examples, vectors, width]");
}

TEST(FfmInteraction, PairsEachRowWithItsVectorForTheOthersField) {
  // Fields {a, b} and {c}: a0 b0 + a1 c0 + b1 c0. The second example has no row.
  const LoDTensor rows = Floats({3, 2}, {}, {{0, 2, 4}, {0, 2, 3, 3, 3}});
  EXPECT_EQ(Result({"ffm_interaction", {rows}}), "[2, 1]: 33 0");
}

TEST(FfmInteraction, RefusesRowsThatDoNotFitTheFields) {
  ExpectRefusal({"ffm_interaction", {Floats({1, 2, 3})}}, "[-1, -1, SIZE]");
  const Call ragged{"ffm_interaction", {Floats({3, 2}, {}, {{0, 2, 3}, {0, 1, 2, 3}})}};
  EXPECT_THAT([&] { Outputs(ragged); }, Refuses("examples of 2 and of 1 fields"));
}

TEST(FieldTable, HasAVectorForEachFieldOfItsIds) {
  const auto width = [](const std::string& ids, const std::string& size) {
    const ProgramRunner runner(ids + R"(
var { name: "t" type: SELECTED_ROWS shape: [-1, -1, )" +
                                   size + R"(] }
op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" })",
                               {"rows"});
    return runner.plan().graph.Var("rows").meta.shape[1];
  };
  const std::string criteo = R"(data { sparse: "ids" })";
  EXPECT_EQ(width(criteo, "3"), 26 * 3);
  EXPECT_THAT([&] { width(criteo, "4000"); }, Refuses("4000 for each of 26 fields"));
  EXPECT_THAT([&] { width(criteo, "0"); }, Refuses("needs the shape [-1, width]"));
  EXPECT_THAT([&] { width(R"(var { name: "ids" dtype: INT64 shape: [-1] })", "3"); },
              Refuses("with ids that `data` fills"));
}

TEST(SequenceExpand, RepeatsARowForEachOfItsSequence) {
  const LoDTensor like = Ints({3}, {}, {{0, 2, 2, 3}});
  EXPECT_EQ(Result({"sequence_expand", {Floats({3, 2}), like}}), "[3, 2] lod 0 2 2 3: 1 2 1 2 5 6");
  EXPECT_THAT([&] { Outputs({"sequence_expand", {Floats({2, 2}), like}}); },
              Refuses("a row for each outermost sequence"));
}

TEST(SequenceHash, IsFrozenAndTellsSequencesApart) {
  const LoDTensor ids = Ints({9}, {4, 7, 7, 4, 4, 7, 0, 0, 0}, {{0, 2, 4, 6, 6, 7, 9}});
  const LoDTensor out = Outputs({"sequence_hash", {ids}})[0];
  const std::vector<uint64_t> keys(out.data<uint64_t>(), out.data<uint64_t>() + out.size());
  EXPECT_EQ(keys[0], keys[2]);
  EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), 5);
  // The first number of SplitMix64 from the seed 0.
  EXPECT_EQ(keys[4], 0xe220a8397b1dcdafULL);
}

TEST(InBatchNegatives, HidesDuplicatesAndCorrectsForCounts) {
  const std::vector<LoDTensor> out =
      Outputs({"in_batch_negatives", {Ints({3}, {5, 6, 5}), Floats({3}, {3, 0, 3})}, {}, 2});
  const float seen = -std::log(4.0F);
  EXPECT_THAT(ValuesOf(out[0]), ElementsAre(FloatEq(seen), 0, -INFINITY,      //
                                            FloatEq(seen), 0, FloatEq(seen),  //
                                            -INFINITY, 0, FloatEq(seen)));
  EXPECT_EQ(TextOf(out[1]), "[3]: 0 1 2");
}

TEST(L2Normalize, GivesLengthOneAndKeepsZeros) {
  EXPECT_THAT(ValuesOf(Outputs({"l2_normalize", {Floats({2, 2}, {3, -4, 0, 0})}})[0]),
              ElementsAre(FloatEq(0.6F), FloatEq(-0.8F), 0, 0));
}

TEST(CrossNetwork, MultipliesByItsInputInEachLayer) {
  ProgramRunner runner(R"(
var { name: "x" shape: [-1, 1] }
var { name: "c.w1" param { initializer { type: "fill_constant" value: 3 } } }
var { name: "c.w2" param { initializer { type: "fill_constant" value: 5 } } }
var { name: "c.b2" param { initializer { type: "fill_constant" value: 1 } } }
op { name: "c" type: "cross_network" input: "x" output: "y" })",
                       {"y"});
  // 2 (2 x 3) + 2 = 14, and 2 (14 x 5 + 1) + 14.
  EXPECT_THAT(Flatten(runner.Step(R"({"x": [[2]]})")["y"]), ElementsAre(156));
}

TEST(Prelu, IsAnActivationOfFc) {
  ProgramRunner runner(R"(
var { name: "x" shape: [-1, 1] }
var { name: "f.w" param { initializer { type: "fill_constant" value: 1 } } }
var { name: "f.alpha" param { initializer { type: "fill_constant" value: 0.25 } } }
op { name: "f" type: "fc" input: "x" output: "y" attr { name: "size" i: 1 }
     attr { name: "activation" s: "prelu" } })",
                       {"y"});
  EXPECT_THAT(Flatten(runner.Step(R"({"x": [[2], [-8]]})")["y"]), ElementsAre(2, -2));
}

}  // namespace
}  // namespace hedgerow::testing

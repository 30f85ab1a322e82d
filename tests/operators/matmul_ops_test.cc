#include <gmock/gmock.h>

#include "kernels/cpu/random_fill.h"
#include "tests/operators/tensor_runner.h"
#include "tests/support/bits.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

TEST(Matmul, MultipliesWithEitherSideTransposed) {
  const std::vector<LoDTensor> inputs = {Floats({2, 2}, {}, {{0, 2}}),
                                         Floats({2, 2}, {5, 6, 7, 8})};
  EXPECT_EQ(Result({"matmul", inputs}), "[2, 2] lod 0 2: 19 22 43 50");
  EXPECT_EQ(Result({"matmul", inputs, {{"transpose_x", true}}}), "[2, 2]: 26 30 38 44");
  EXPECT_EQ(Result({"matmul", inputs, {{"transpose_y", true}}}), "[2, 2] lod 0 2: 17 23 39 53");
  EXPECT_EQ(Result({"matmul", inputs, {{"transpose_x", true}, {"transpose_y", true}}}),
            "[2, 2]: 23 31 34 46");
}

TEST(Matmul, TakesEmptyMatrices) {
  EXPECT_EQ(Result({"matmul", {Floats({0, 2}), Floats({2, 3})}}), "[0, 3]:");
  EXPECT_EQ(Result({"matmul", {Floats({1, 0}), Floats({0, 2})}}), "[1, 2]: 0 0");
  EXPECT_EQ(Result({"fused_fc", {Floats({1, 0}), Floats({0, 2}), Floats({2})}}), "[1, 2]: 1 2");
}

TEST(Matmul, RefusesShapesThatDoNotFit) {
  ExpectRefusal({"matmul", {Floats({2, 3}), Floats({2, 3})}}, "inner extents differ");
  ExpectRefusal({"matmul", {Floats({3}), Floats({3, 2})}}, "must be matrices");
  ExpectRefusal({"fused_fc", {Floats({2, 3}), Floats({3, 2}), Floats({1})}}, "B has shape [1]");
}

LoDTensor Random(const Shape& shape) {
  LoDTensor tensor = Floats(shape);
  cpu::FillUniform(math::RandomStream(tensor.size()), -1, 1, tensor.size(), tensor.data());
  return tensor;
}

TEST(FusedFc, HasTheBitsOfItsParts) {
  for (const Shape& mkn : {Shape{700, 250, 201}, Shape{33, 17, 1}, Shape{9, 1, 19}}) {
    const LoDTensor x = Random({mkn[0], mkn[1]});
    const LoDTensor w = Random({mkn[1], mkn[2]});
    const LoDTensor b = Random({mkn[2]});
    const LoDTensor linear = Outputs({"add", {Outputs({"matmul", {x, w}})[0], b}})[0];
    EXPECT_TRUE(Bits(ValuesOf(Outputs({"fused_fc", {x, w, b}})[0])) == Bits(ValuesOf(linear)));
    EXPECT_TRUE(Bits(ValuesOf(Outputs({"fused_fc", {x, w, b}, {{"relu", true}}})[0])) ==
                Bits(ValuesOf(Outputs({"relu", {linear}})[0])));
  }
}

TEST(Fc, FlattensAndUsesItsDeclaredParameters) {
  ProgramRunner runner(R"(
    var { name: "x" shape: [-1, 2, 1] }
    var { name: "layer.w" param { initializer { type: "values" values: [1, -1, 2, -2] } } }
    var { name: "layer.b" param { initializer { type: "values" values: [10, 6] } } }
    op { name: "layer" type: "fc" input: "x" output: "y"
         attr { name: "size" i: 2 } attr { name: "activation" s: "relu" } })",
                       {"y"});
  EXPECT_EQ(runner.Step(R"({"x": [[[1], [2]], [[3], [4]]]})")["y"].dump(), "[[15,1],[21,0]]");
}

TEST(Fc, HasNoBiasIfAsked) {
  const Call call{"fc", {Floats({1, 3})}, {{"size", 2}, {"bias", false}}};
  const Plan plan = Compile(ProgramOf(Named(call.inputs), {call.Op()}, Unknown::kRows), {});
  EXPECT_EQ(StrCat(plan.graph.Var("y0.w").meta.shape), "[3, 2]");
  EXPECT_FALSE(plan.graph.Has("y0.b"));
}

TEST(Fc, IsJustItsBiasOnNoColumns) {
  ProgramRunner runner(R"(
    var { name: "x" shape: [-1, 0] }
    var { name: "layer.w" param { hook { type: "pruning" sparsity_ratio: 0.5 } } }
    op { name: "layer" type: "fc" input: "x" output: "y" attr { name: "size" i: 2 } }
    op { type: "reduce_sum" input: "y" output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 1 } })",
                       {"y"});
  runner.Step(R"({"x": [[], [], []]})");
  EXPECT_EQ(runner.Step(R"({"x": [[]]})")["y"].dump(), "[[-3,-3]]");
  EXPECT_EQ(runner.model().scope().Find("layer.w"), nullptr);
}

TEST(Fill, HasTheStatedShape) {
  EXPECT_EQ(Result({"fill", {}, {{"shape", std::vector<int64_t>{1, 2}}, {"value", 7.0}}}),
            "[1, 2]: 7 7");
}

TEST(Fc, RefusesWhatItCannotSize) {
  const LoDTensor x = Floats({2, 3});
  ExpectRefusal({"fc", {x}}, "'size'");
  ExpectRefusal({"fc", {x}, {{"size", 0}}}, "'size' is 0");
  ExpectRefusal({"fc", {x}, {{"size", int64_t{1} << 40}}}, "too large");
  ExpectRefusal({"fc", {x}, {{"size", 1}, {"activation", "rleu"}}}, "'relu'");
  ExpectRefusal({"fc", {Floats({})}, {{"size", 1}}}, "rows of a known size");
  EXPECT_THAT(([&] { Outputs({"fc", {x}, {{"size", 1}}}, Unknown::kAll); }), Refuses("known size"));
}

}  // namespace
}  // namespace hedgerow::testing

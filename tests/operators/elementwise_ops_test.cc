#include <gmock/gmock.h>

#include <cmath>

#include "tests/operators/tensor_runner.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

TEST(Elementwise, BroadcastsBothOperands) {
  const std::vector<LoDTensor> inputs = {Floats({2, 1}, {2, -4}), Floats({3}, {1, 2, 8})};
  EXPECT_EQ(Result({"add", inputs}), "[2, 3]: 3 4 10 -3 -2 4");
  EXPECT_EQ(Result({"sub", inputs}), "[2, 3]: 1 0 -6 -5 -6 -12");
  EXPECT_EQ(Result({"mul", inputs}), "[2, 3]: 2 4 16 -4 -8 -32");
  EXPECT_EQ(Result({"div", inputs}), "[2, 3]: 2 1 0.25 -4 -2 -0.5");
  EXPECT_EQ(Result({"max", inputs}), "[2, 3]: 2 2 8 1 2 8");
  EXPECT_EQ(Result({"min", inputs}), "[2, 3]: 1 2 2 -4 -4 -4");
  EXPECT_EQ(Result({"less", inputs}), "[2, 3]: 0 0 1 1 1 1");
  EXPECT_EQ(Result({"equal", inputs}), "[2, 3]: 0 1 0 0 0 0");
}

TEST(Elementwise, TakesScalarsAndEmptyTensors) {
  EXPECT_EQ(Result({"add", {Floats({}), Floats({})}}), "[]: 2");
  EXPECT_EQ(Result({"add", {Floats({0, 3}), Floats({1, 3})}}), "[0, 3]:");
  EXPECT_EQ(Result({"mul", {Floats({2, 1}), Floats({0})}}), "[2, 0]:");
}

TEST(Elementwise, KeepsTheLodOfAnOperandWithAllTheRows) {
  const LoDTensor bags = Floats({2, 1}, {}, {{0, 0, 2}});
  EXPECT_EQ(Result({"add", {Floats({1}), bags}}), "[2, 1] lod 0 0 2: 2 3");
  EXPECT_EQ(Result({"add", {Floats({1, 1}, {}, {{0, 1}}), bags}}), "[2, 1] lod 0 0 2: 2 3");
  EXPECT_EQ(Result({"add", {bags, Floats({2, 1, 1})}}), "[2, 2, 1]: 2 3 3 4");
}

TEST(Elementwise, RefusesWhatDoesNotFit) {
  ExpectRefusal({"add", {Floats({2, 3}), Floats({2})}}, "[2, 3] and [2] do not broadcast");
  ExpectRefusal({"mul", {Floats({2}), Ints({2}, {1, 2})}}, "INT64");
  ExpectRefusal({"add", {Floats({70000, 1}), Floats({70000})}}, "too large");
}

TEST(Elementwise, SumsAGradientOnlyWhereItMayHaveBeenRepeated) {
  const auto reductions = [](const std::string& x, const std::string& y) {
    const std::string program = StrCat(R"(var { name: "x" shape: )", x, R"( }
      var { name: "y" shape: )",
                                       y, R"( }
      op { type: "add" input: ["x", "y"] output: "z" }
      op { type: "reduce_sum" input: "z" output: "loss" }
      train { loss: "loss" })");
    return ProgramRunner(program, {"x@GRAD"}).Count("reduce_like");
  };
  EXPECT_EQ(reductions("[2, 3]", "[2, 3]"), 0);
  EXPECT_EQ(reductions("[-1, 3]", "[3]"), 0);
  EXPECT_EQ(reductions("[2, 3]", "[-1, 3]"), 0);
  EXPECT_EQ(reductions("[-1, 3]", "[-1, 3]"), 1);
}

TEST(Unary, MatchesTheMathsLibrary) {
  const std::pair<const char*, double (*)(double)> functions[] = {
      {"relu", [](double x) { return std::max(x, 0.0); }},
      {"sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
      {"tanh", [](double x) { return std::tanh(x); }},
      {"exp", [](double x) { return std::exp(x); }},
      {"log", [](double x) { return std::log(x); }},
      {"sqrt", [](double x) { return std::sqrt(x); }},
      {"square", [](double x) { return x * x; }},
      {"abs", [](double x) { return std::fabs(x); }},
      {"neg", [](double x) { return -x; }}};
  const std::vector<float> xs = {-3, -0.25, 0, 0.5, 2, NAN};
  for (const auto& [type, function] : functions) {
    const LoDTensor out = Outputs({type, {Floats({3, 2}, xs, {{0, 1, 3}})}})[0];
    EXPECT_EQ(LayoutOf(out), "[3, 2] lod 0 1 3");
    for (size_t i = 0; i < xs.size(); ++i) {
      EXPECT_THAT(out.data()[i],
                  ::testing::NanSensitiveFloatEq(static_cast<float>(function(xs[i]))))
          << type << " of " << xs[i];
    }
    ExpectRefusal({StrCat(type, "_grad"), {Floats({3}), Floats({2})}}, "OutGrad has shape [2]");
  }
}

TEST(Scale, AddsTheBiasAfterScaling) {
  EXPECT_EQ(Result({"scale", {Floats({2})}, {{"scale", 3}, {"bias", -1}}}), "[2]: 2 5");
  EXPECT_EQ(Result({"scale", {Floats({2})}}), "[2]: 1 2");
}

TEST(LikeOperators, TakeTheShapeAndLodOfAnotherVariable) {
  const LoDTensor ids = Ints({2, 1}, {7, 8}, {{0, 2}});
  EXPECT_EQ(Result({"fill_like", {ids}, {{"value", 1.5}}}), "[2, 1] lod 0 2: 1.5 1.5");
  EXPECT_EQ(Result({"broadcast_like", {Floats({1}), ids}}), "[2, 1] lod 0 2: 1 1");
  EXPECT_EQ(Result({"reduce_like", {Floats({2, 2, 2}), ids}}), "[2, 1] lod 0 2: 14 22");
  EXPECT_EQ(Result({"reduce_like", {Floats({0, 2}), Floats({2})}}), "[2]: 0 0");
}

TEST(LikeOperators, RefuseShapesThatDoNotBroadcast) {
  ExpectRefusal({"broadcast_like", {Floats({3}), Floats({2, 1})}}, "does not broadcast");
  ExpectRefusal({"broadcast_like", {Floats({0}), Floats({1})}}, "does not broadcast");
  ExpectRefusal({"reduce_like", {Floats({3}), Floats({1, 3})}}, "does not broadcast");
  ExpectRefusal({"reduce_like", {Floats({1}), Floats({3})}}, "does not broadcast");
}

TEST(Sum, AddsDenseTensorsOfOneShape) {
  const LoDTensor x = Floats({2});
  EXPECT_EQ(Result({"sum", {x}}), "[2]: 1 2");
  EXPECT_EQ(Result({"sum", {x, Floats({2}, {10, 20}, {{0, 2}}), x}}), "[2] lod 0 2: 12 24");
  ExpectRefusal({"sum", {x, x, Floats({1})}}, "input 3 has shape [1]");
}

std::string SumOf(const std::string& second) {
  return StrCat(R"(var { name: "a" type: SELECTED_ROWS shape: [-1, 2] } var { name: "b" )", second,
                R"( } op { type: "sum" input: ["a", "b"] output: "y" })");
}

TEST(Sum, MergesSparseGradientsByKey) {
  ProgramRunner runner(SumOf("type: SELECTED_ROWS shape: [-1, 2]"), {"y"});
  const auto plus = [&](const std::string& b) {
    const std::string a = R"({"keys": [5, -1], "values": [[1, 2], [3, 4]]})";
    return runner.Step(StrCat(R"({"a": )", a, R"(, "b": )", b, "}"))["y"].dump();
  };
  EXPECT_EQ(plus(R"({"keys": [5, -1], "values": [[10, 20], [30, 40]]})"),
            R"({"keys":[5,-1],"values":[[11,22],[33,44]]})");
  EXPECT_EQ(plus(R"({"keys": [0, 5], "values": [[10, 20], [30, 40]]})"),
            R"({"keys":[5,-1,0],"values":[[31,42],[3,4],[10,20]]})");
  EXPECT_EQ(plus(R"({"keys": [], "values": []})"), R"({"keys":[5,-1],"values":[[1,2],[3,4]]})");
}

TEST(Sum, RefusesMixedWidths) {
  EXPECT_THAT([] { ProgramRunner(SumOf("shape: [4]"), {}); }, Refuses("input 2 has shape [4]"));
  EXPECT_THAT([] { ProgramRunner(SumOf("type: SELECTED_ROWS shape: [-1, 3]"), {}); },
              Refuses("input 2 has shape [-1, 3]"));
}

}  // namespace
}  // namespace hedgerow::testing

#include "executor/passes/compile.h"
#include "executor/program/program_io.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

// Line 1 declares x, ids, w and table; `text` starts on line 2.
auto Compiling(const char* text, const CompileOptions& options = {}) {
  const std::string program =
      StrCat(R"(var { name: "x" shape: [-1, 3] } var { name: "ids" dtype: INT64 shape: [-1] } )"
             R"(var { name: "w" shape: [3] param {} } )"
             R"(var { name: "table" type: SELECTED_ROWS shape: [-1, 2] param {} })",
             "\n", text);
  return [=] { Compile(ParseProgram(program, "p"), options); };
}

TEST(Check, SuggestsTheNearestName) {
  EXPECT_THAT(Compiling(R"(op { type: "sigmod" input: "x" output: "y" })"),
              Refuses("p:2", "'sigmod'", "mean 'sigmoid'"));
  EXPECT_THAT(
      Compiling(R"(op { type: "scale" input: "x" output: "y" attr { name: "scal" f: 2 } })"),
      Refuses("p:2", "operator 'scale'", "mean 'scale'"));
  EXPECT_THAT(
      Compiling(
          R"(op { name: "n" type: "lookup_sparse_table" input: ["tabel", "ids"] output: "y" })"),
      Refuses("p:2", "operator 'n'", "'tabel'", "mean 'table'"));
  EXPECT_THAT(Compiling(R"(train { loss: "w" optimizer { type: "adagard" } })"),
              Refuses("p:2", "mean 'adagrad'"));
  EXPECT_THAT(Compiling(R"(predict { output: "xx" })"), Refuses("p:2", "mean 'x'"));
  EXPECT_THAT(Compiling("", {.fetches = {"idz"}}), Refuses("--fetch", "mean 'ids'"));
  EXPECT_THAT(Compiling("", {.disabled_passes = {"fuson"}}), Refuses("mean 'fusion'"));
}

TEST(Check, RefusesCyclesAndWrongOrder) {
  EXPECT_THAT(Compiling(R"(op { type: "relu" input: "b" output: "a" }
                           op { type: "tanh" input: "a" output: "b" })"),
              Refuses("p:2", "cycle: 'a' -> 'b' -> 'a'"));
  EXPECT_THAT(Compiling(R"(op { type: "relu" input: "a" output: "a" })"), Refuses("cycle"));
  EXPECT_THAT(Compiling(R"(op { type: "relu" input: "b" output: "a" }
                           op { type: "tanh" input: "x" output: "b" })"),
              Refuses("p:2", "'b' is not written until p:3"));
}

TEST(Check, RefusesVariablesThatDoNotFitAPort) {
  EXPECT_THAT(Compiling(R"(op { type: "add" input: "x" output: "y" })"), Refuses("Y is missing"));
  EXPECT_THAT(Compiling(R"(op { type: "relu" input: ["x", "w"] output: "y" })"),
              Refuses("'w' is one too many"));
  EXPECT_THAT(Compiling(R"(op { type: "relu" input: "x" })"), Refuses("output", "missing"));
  EXPECT_THAT(Compiling(R"(op { type: "relu" input: "ids" output: "y" })"),
              Refuses("'ids'", "INT64", "FP32"));
  EXPECT_THAT(Compiling(R"(op { type: "relu" input: "table" output: "y" })"), Refuses("a table"));
  EXPECT_THAT(Compiling(R"(op { type: "sgd" input: ["x", "x"] })"), Refuses("'x'", "`param`"));
  EXPECT_THAT(Compiling(R"(op { type: "relu" input: "x" output: "w" })"),
              Refuses("is a parameter"));
  EXPECT_THAT(Compiling(R"(op { type: "unique_keys" input: "ids" })"), Refuses("passes"));
}

TEST(Check, RefusesShapesThatDoNotFit) {
  EXPECT_THAT(
      Compiling(R"(var { name: "z" shape: [4] } op { type: "add" input: ["x", "z"] output: "y" })"),
      Refuses("p:2", "operator 'add'", "'x' [-1, 3]", "'z' [4]"));
  EXPECT_THAT(
      Compiling(R"(var { name: "y" shape: [-1, 4] } op { type: "relu" input: "x" output: "y" })"),
      Refuses("[-1, 3]", "declares it as [-1, 4]"));
  EXPECT_THAT(
      Compiling(R"(op { type: "fc" input: "x" output: "y" attr { name: "size" i: 2000000000 } })"),
      Refuses("p:2", "too large"));
  EXPECT_THAT(Compiling(R"(var { name: "y.w" shape: [3, 3] param {} }
                           op { type: "fc" input: "x" output: "y" attr { name: "size" i: 2 } })"),
              Refuses("p:3", "needs the shape [3, 2]"));
}

TEST(Check, RefusesWrongDeclarations) {
  EXPECT_THAT(Compiling(R"(var { name: "x" })"), Refuses("p:2", "already declared at p:1"));
  EXPECT_THAT(Compiling(R"(var { name: "v" shape: [-1] param {} })"), Refuses("above 0"));
  EXPECT_THAT(Compiling(R"(var { name: "v" dtype: INT64 param {} })"), Refuses("FP32"));
  EXPECT_THAT(Compiling(R"(var { name: "v" type: SELECTED_ROWS shape: [4] })"),
              Refuses("[-1, width]"));
  EXPECT_THAT(Compiling(R"(var { name: "v" table {} })"), Refuses("SELECTED_ROWS"));
  EXPECT_THAT(
      Compiling(
          R"(var { name: "v" shape: [2] param { initializer { type: "values" values: 1 } } })"),
      Refuses("p:2", "'v'", "'values'"));
  EXPECT_THAT(Compiling(R"(data { label: "w" })"), Refuses("`data` fills it"));
  EXPECT_THAT([] { Compile(ParseProgram("# nothing", "p"), {}); }, Refuses("empty"));
}

TEST(Check, RefusesASettingThatTheTypeDoesNotUseEvenIfZero) {
  EXPECT_THAT(Compiling(R"(train { loss: "w" optimizer { type: "adam" momentum: 0 } })"),
              Refuses("p:2", "'adam'", "'momentum'"));
}

TEST(Check, RefusesAParameterThatItsLayerDoesNotHave) {
  EXPECT_THAT(Compiling(R"(var { name: "y.weight" param {} }
                           op { type: "fc" input: "x" output: "y" attr { name: "size" i: 2 } })"),
              Refuses("p:2", "'y.weight'", "no such parameter"));
}

TEST(Check, RefusesGradientsThatWouldBeWrong) {
  EXPECT_THAT(
      Compiling(
          R"(var { name: "w@GRAD" shape: [7] } op { type: "reduce_sum" input: "w" output: "l" }
                           train { loss: "l" optimizer { type: "sgd" } })"),
      Refuses("'w@GRAD'", "[7]"));
  EXPECT_THAT(Compiling(R"(op { type: "square" input: "w" output: "s" }
                           op { type: "prune" input: "w" attr { name: "sparsity_ratio" f: 0.5 } }
                           op { type: "reduce_sum" input: "s" output: "l" } train { loss: "l" })"),
              Refuses("p:2", "'w' as it was"));
}

TEST(Check, RefusesWhatCannotBeTrained) {
  EXPECT_THAT(Compiling(R"(train { loss: "w" optimizer { type: "sgd" } })"), Refuses("reduce_sum"));
  EXPECT_THAT(Compiling(R"(op { type: "reduce_sum" input: "x" output: "l" } train { loss: "l" })"),
              Refuses("nothing to train"));
  EXPECT_THAT(Compiling(R"(op { type: "reduce_sum" input: "w" output: "l" } train { loss: "l" })"),
              Refuses("'w'", "no optimizer"));
  EXPECT_THAT(Compiling(R"(op { type: "relu_grad" input: ["w", "w"] output: "g" }
                           op { type: "reduce_sum" input: "g" output: "l" } train { loss: "l" })"),
              Refuses("p:2", "has no gradient"));
  EXPECT_THAT(Compiling(R"(op { type: "lookup_sparse_table" input: ["table", "ids"] output: "r" }
                           op { type: "reduce_sum" input: "r" output: "l" }
                           train { loss: "l" optimizer { type: "sgd" momentum: 0.9 } })"),
              Refuses("p:4", "'table'", "momentum"));
}

}  // namespace
}  // namespace hedgerow::testing

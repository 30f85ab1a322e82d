#include "tests/kernels/cpu/harness.h"
#include "tests/support/expect.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Ne;
using ::testing::Pointwise;

constexpr int64_t kSide = 32;
constexpr int64_t kRows = 5;

CompileOptions Without(const std::vector<std::string>& passes) {
  return {.disabled_passes = passes};
}

// An eighth of the elements, and so what a pruning hook of 0.875 keeps.
std::string ThinValues() {
  std::vector<float> values = RandomFloats(kSide * kSide, 1, -1, 1);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] *= (i * 5 + i / kSide) % 8 == 0 ? 1.0F : 0.0F;
  return StrCat(R"(initializer { type: "values" values: )", nlohmann::json(values).dump(), "}");
}

// `w` is read four times: by a layer, transposed, by rows and by an operator with no sparse form.
std::string Network(const std::string& settings, int lod_level) {
  return StrCat(R"(
      var { name: "x" shape: [-1, 32] lod_level: )",
                lod_level, R"( }
      var { name: "ids" dtype: INT64 shape: [2] }
      var { name: "a.w" param { )",
                ThinValues(), settings, R"( } }
      op { type: "fc" input: "x" output: "h" attr { name: "size" i: 32 } }
      op { name: "a" type: "fc" input: "h" output: "a" attr { name: "size" i: 32 } attr { name: "activation" s: "relu" } }
      op { type: "matmul" input: ["a", "a.w"] output: "b" attr { name: "transpose_y" b: true } }
      op { type: "tanh" input: "b" output: "c" }
      op { type: "reduce_sum" input: "c" output: "fit" }
      op { type: "reduce_mean" input: "a.w" output: "mean" }
      op { type: "lookup_table" input: ["a.w", "ids"] output: "rows" }
      op { type: "reduce_mean" input: "rows" output: "looked_up" }
      op { type: "sum" input: ["fit", "mean", "looked_up"] output: "loss" }
      train { loss: "loss" clip_global_norm: 2
              optimizer { type: "sgd" learning_rate: 0.1 momentum: 0.9 l2: 0.01 } })");
}

std::vector<float> TrainedWeights(ProgramRunner& runner, int lod_level) {
  nlohmann::json last;
  for (int step = 0; step < 3; ++step) {
    nlohmann::json x;
    for (int64_t row = 0; row < kRows; ++row) x.push_back(RandomFloats(kSide, step * kRows + row));
    if (lod_level > 0) x = {{"data", x}, {"lod", {{0, 2, kRows}}}};
    last = runner.Step(nlohmann::json{{"x", x}, {"ids", {step, 7}}}.dump());
  }
  return Flatten({last["a.w"], last["h.w"]});
}

TEST(SparseParameters, TrainAsMaskedDenseOnesDo) {
  for (const int lod : {0, 1}) {
    ProgramRunner masked(Network(R"(hook { type: "pruning" sparsity_ratio: 0.875 })", lod),
                         {"a.w", "h.w"});
    const std::vector<float> expected = TrainedWeights(masked, lod);
    for (const char* sparse : {"sparse { format: CSR }", "sparse { format: CSC }"}) {
      for (const CompileOptions& options : {Without({}), Without(OptionalPasses())}) {
        ProgramRunner runner(Network(sparse, lod), {"a.w", "h.w"}, options);
        const bool on = options.disabled_passes.empty();
        EXPECT_EQ(runner.Count("sparse_fc"), on ? 4 : 0);
        EXPECT_EQ(runner.Count("sparse_fc_grad"), on ? 2 : 0);
        EXPECT_THAT(TrainedWeights(runner, lod), Pointwise(FloatNear(1e-5F), expected));
        EXPECT_EQ(runner.model().scope().Get("a.w").parameter().states()[0].values.size(), 128);
      }
    }
  }
}

std::string Layer(const std::string& settings, int size = 100) {
  return StrCat(R"(
      var { name: "x" shape: [-1, 100] }
      var { name: "y.w" param { )",
                settings, R"( } }
      op { type: "fc" input: "x" output: "y" attr { name: "size" i: )",
                size, R"( } attr { name: "activation" s: "relu" } }
      op { type: "reduce_sum" input: "y" output: "loss" }
      train { loss: "loss" optimizer { type: "adam" } })");
}

TEST(SparseParameters, GetTheKernelThatShapeAndDensityCallFor) {
  const auto is_sparse = [](const std::string& program, const Densities& loaded = {}) {
    const ProgramRunner runner(program, {"y"}, {.densities = loaded});
    EXPECT_EQ(runner.Count("sparse_fc") + runner.Count("sparse_to_dense"), 1);
    EXPECT_EQ(runner.Count("relu"), 0);
    return runner.Count("sparse_fc") == 1 && runner.Count("matmul") == 0;
  };
  EXPECT_TRUE(is_sparse(Layer("sparse { density: 0.2 }")));
  EXPECT_FALSE(is_sparse(Layer("sparse { density: 0.6 }")));
  EXPECT_FALSE(is_sparse(Layer("sparse { density: 0.01 }", 1)));
  EXPECT_FALSE(is_sparse(Layer("sparse {}")));
  EXPECT_TRUE(is_sparse(Layer("sparse {}"), {{"y.w", 0.1}}));
  EXPECT_FALSE(is_sparse(Layer("sparse { density: 0.1 }"), {{"y.w", 0.9}}));
}

TEST(SparseParameters, NeedALowerDensityBesideTheZerosOfARelu) {
  const ProgramRunner runner(Layer("sparse { density: 0.4 }"), {"y"});
  EXPECT_EQ(runner.Count("sparse_fc"), 1);
  EXPECT_EQ(runner.Count("sparse_fc_grad"), 0);
}

TEST(SparseParameters, InARowScoreTogetherUnlessSomethingElseReadsThem) {
  const char* program = R"(
      var { name: "x" shape: [-1, 40] }
      var { name: "g.w" param { sparse { density: 0.1 } } }
      var { name: "h.w" param { sparse { density: 0.1 } } }
      var { name: "y.w" param { sparse { density: 0.05 } } }
      var { name: "y.b" param { initializer { type: "uniform_random" } } }
      op { type: "fc" input: "x" output: "g" attr { name: "size" i: 50 } attr { name: "bias" b: false } }
      op { type: "fc" input: "g" output: "h" attr { name: "size" i: 90 } attr { name: "activation" s: "relu" } }
      op { type: "dropout" input: "h" output: "kept" }
      op { type: "fc" input: "kept" output: "y" attr { name: "size" i: 30 } })";
  ProgramRunner joined(program, {"y"}, {.scoring = true});
  ProgramRunner apart(program, {"y", "g", "h"}, {.scoring = true});
  EXPECT_EQ(joined.Count("sparse_layers"), 1);
  EXPECT_EQ(joined.Count("sparse_fc"), 0);
  EXPECT_EQ(apart.Count("sparse_fc"), 3);
  for (const int64_t rows : {2, 71}) {
    nlohmann::json feed;
    for (int64_t row = 0; row < rows; ++row) feed["x"].push_back(RandomFloats(40, row));
    EXPECT_EQ(joined.Step(feed.dump())["y"], apart.Step(feed.dump())["y"]);
  }
}

TEST(SparseParameters, DrawTheirPatternFromTheSeed) {
  const auto weights = [](const std::string& sparse, uint64_t seed) {
    ProgramRunner runner(StrCat(R"(var { name: "w" shape: [5, 2, 3] param { )", sparse, "} }"),
                         {"w"}, {}, seed);
    return Flatten(runner.Step()["w"]);
  };
  const std::vector<float> drawn = weights("sparse { density: 0.25 }", 1);
  const std::vector<float> dense = weights("", 1);
  EXPECT_EQ(std::ranges::count(drawn, 0.0F), 22);
  for (size_t i = 0; i < drawn.size(); ++i) EXPECT_TRUE(drawn[i] == 0 || drawn[i] == dense[i]);
  EXPECT_EQ(weights("sparse { format: CSC density: 0.25 }", 1), drawn);
  EXPECT_THAT(weights("sparse { density: 0.25 }", 2), Ne(drawn));
}

TEST(SparseParameters, WithNoEntriesMultiplyToZeros) {
  const std::string feed =
      nlohmann::json{{"x", {RandomFloats(100, 1), RandomFloats(100, 2), RandomFloats(100, 3)}}}
          .dump();
  for (const int size : {2, 100}) {
    ProgramRunner runner(Layer("sparse { density: 0 }", size), {"y", "y.w"});
    const nlohmann::json step = runner.Step(feed);
    EXPECT_THAT(Flatten({step["y"], step["y.w"]}), Each(0));
  }
}

TEST(SparseParameters, TakeHandWrittenUpdatesInFileOrder) {
  ProgramRunner runner(R"(
      var { name: "w" shape: [2, 2] param { initializer { type: "values" values: [1, 0, 2, 3] } sparse { format: CSC } } }
      op { type: "reduce_sum" input: "w" output: "before" }
      op { type: "sgd" input: ["w", "w@GRAD"] attr { name: "learning_rate" f: 1 } }
      op { type: "reduce_sum" input: "w" output: "after" })",
                       {"w", "before", "after"});
  const nlohmann::json step = runner.Step(R"({"w@GRAD": [[1, 2], [3, 4]]})");
  EXPECT_THAT(Flatten({step["w"], step["before"], step["after"]}),
              ElementsAre(0, 0, -1, -1, 6, -2));
}

TEST(SparseParameters, AreRefusedWhereTheyCannotWork) {
  const auto compiling = [](const std::string& program) {
    return [=] { const ProgramRunner runner(program, {}); };
  };
  EXPECT_THAT(compiling(Layer("sparse { density: 1.5 }")), Refuses("'y.w'", "1.5", "0 to 1"));
  EXPECT_THAT(compiling(Layer("sparse { density: nan }")), Refuses("'y.w'", "0 to 1"));
  EXPECT_THAT(compiling(Layer(R"(sparse {} hook { type: "pruning" sparsity_ratio: 0.5 })")),
              Refuses("'y.w' is sparse", "pruning hook"));
  EXPECT_THAT(compiling(R"(var { name: "v" shape: [4] param { sparse {} } })"),
              Refuses("'v'", "[4]", "two or more axes"));
  EXPECT_THAT(
      compiling(R"(var { name: "t" type: SELECTED_ROWS shape: [-1, 4] param { sparse {} } })"),
      Refuses("'t'", "table"));
}

}  // namespace
}  // namespace hedgerow::testing

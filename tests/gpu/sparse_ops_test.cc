#include <gmock/gmock.h>

#include <random>

#include "tests/gpu/harness.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::IsSupersetOf;

class GpuSparseOpsTest : public GpuTest {
 protected:
  // `ops` makes "y" from "rows", which are those of "ids", and perhaps from "weights" and "more".
  static std::string Trained(int width, const std::string& ops) {
    return StrCat(R"(var { name: "table" type: SELECTED_ROWS shape: [-1, )", width, R"(] param {} }
        var { name: "ids" dtype: INT64 shape: [-1] lod_level: 2 }
        var { name: "more" dtype: INT64 shape: [-1] }
        var { name: "factors" shape: [-1] }
        var { name: "gain" shape: [1] param { initializer { type: "fill_constant" value: 0.5 } } }
        op { type: "mul" input: ["factors", "gain"] output: "weights" }
        op { type: "lookup_sparse_table" input: ["table", "ids"] output: "rows"
             attr { name: "padding_idx" i: 3 } })",
                  ops, R"(
        op { type: "sigmoid" input: "y" output: "terms" }
        op { type: "reduce_sum" input: "terms" output: "loss" }
        train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.001 } })");
  }

  // Examples of two fields, with up to three ids in each. One key is hot.
  static std::string Feed(int examples) {
    std::mt19937 random(examples);
    std::vector<int64_t> ids;
    std::vector<int64_t> more;
    std::vector<float> factors;
    std::vector<std::vector<size_t>> lod = {{0}, {0}};
    for (int field = 0; field < 2 * examples; ++field) {
      for (auto left = random() % 4; left > 0; --left) {
        ids.push_back(random() % 2 == 0 ? -1 : static_cast<int64_t>(random() % (examples + 4)));
        factors.push_back(static_cast<float>(random() % 9) / 4 - 1);
      }
      more.push_back(static_cast<int64_t>(random() % (uint64_t{2} * examples)));
      lod[1].push_back(ids.size());
      if (field % 2 == 1) lod[0].push_back(lod[1].size() - 1);
    }
    return nlohmann::json{
        {"ids", {{"data", ids}, {"lod", lod}}}, {"more", more}, {"factors", factors}}
        .dump();
  }

  static std::set<std::string> Parity(const std::string& program, bool fused = true) {
    CompileOptions options = OnGpu();
    if (!fused) options.disabled_passes = {"fusion"};
    const std::string large = Feed(IsSimulated() ? 24 : 400);
    return ExpectParity(program, {"y", "table@GRAD"}, {Feed(2), large, Feed(0), large}, 2e-4,
                        options);
  }

  static std::string Pool(const char* mode, int level, const char* weights) {
    return StrCat(R"(op { type: "sequence_pool" input: ["rows", ")", weights,
                  R"("] output: "y" attr { name: "pool" s: ")", mode,
                  R"(" } attr { name: "level" i: )", level, " } }");
  }
};

TEST_F(GpuSparseOpsTest, RowsAreGatheredAndSplit) {
  EXPECT_THAT(Parity(Trained(8, R"(op { type: "relu" input: "rows" output: "y" })")),
              IsSupersetOf({"unique_keys", "gather_rows", "gather_rows_grad"}));
  EXPECT_THAT(Parity(Trained(5, R"(
      op { type: "split" input: "rows" output: ["a", "b"] attr { name: "sections" ints: [1, 4] } }
      op { type: "relu" input: "b" output: "c" }
      op { type: "concat" input: ["c", "a"] output: "y" })")),
              IsSupersetOf({"split_rows", "split_rows_grad"}));
}

TEST_F(GpuSparseOpsTest, EveryPoolMatchesTheCpu) {
  std::set<std::string> types;
  for (const char* mode : {"sum", "mean", "sqrt", "max"}) {
    for (const bool fused : {true, false}) {
      SCOPED_TRACE(StrCat(mode, fused ? ", fused" : ""));
      types.merge(Parity(Trained(fused ? 4 : 3, Pool(mode, 0, "")), fused));
      types.merge(Parity(Trained(fused ? 3 : 4, Pool(mode, 1, "weights")), fused));
    }
  }
  EXPECT_THAT(types,
              IsSupersetOf({"pool_rows", "pool_rows_grad", "sequence_pool", "sequence_pool_grad"}));
}

TEST_F(GpuSparseOpsTest, InteractionsMatchTheCpu) {
  const char* of_rows = R"(op { type: "fm_interaction" input: "rows" output: "y" })";
  const char* scaled =
      R"(op { type: "fm_interaction" input: "rows" output: "y" attr { name: "partners" i: 2 } })";
  for (const auto& [width, op] : {std::pair{3, of_rows}, {8, of_rows}, {4, scaled}}) {
    EXPECT_THAT(Parity(Trained(width, op)), IsSupersetOf({"fm_rows", "fm_rows_grad"}));
    EXPECT_THAT(Parity(Trained(width, op), false),
                IsSupersetOf({"fm_interaction", "fm_interaction_grad"}));
  }
  EXPECT_THAT(Parity(Trained(4, R"(op { type: "sequence_pool" input: "rows" output: "pooled" }
      op { type: "sequence_stack" input: "pooled" output: "fields" attr { name: "length" i: 2 } }
      op { type: "fm_interaction" input: "fields" output: "y" })")),
              IsSupersetOf({"sequence_stack", "fm_interaction_grad"}));
}

TEST_F(GpuSparseOpsTest, TheGradientsOfSeveralLookupsAreSummed) {
  for (const char* ids : {"ids", "more"}) {
    EXPECT_THAT(
        Parity(Trained(3, StrCat(R"(
        op { type: "lookup_sparse_table" input: ["table", ")",
                                 ids, R"("] output: "others" attr { name: "padding_idx" i: 3 } }
        op { type: "concat" input: ["rows", "others"] output: "y" attr { name: "axis" i: 0 } })"))),
        IsSupersetOf({"sum"}));
  }
}

TEST_F(GpuSparseOpsTest, DenseAndSparseTermsAreSummed) {
  const char* program = R"(var { name: "dense" shape: [3, 2] }
      var { name: "sparse" type: SELECTED_ROWS shape: [-1, 2] }
      op { type: "sum" input: ["sparse", "dense", "sparse"] output: "y" }
      op { type: "sum" input: ["dense", "sparse"] output: "z" }
      op { type: "sum" input: "sparse" output: "same" })";
  const auto feed = [](const char* keys) {
    return StrCat(R"({"dense": [[1, 2], [3, 4], [5, 6]], "sparse": {"keys": )", keys,
                  R"(, "values": [[10, 20], [30, 40]]}})");
  };
  ExpectParity(program, {"y", "z", "same"}, {feed("[2, 0]")});
  EXPECT_THAT([&] { ProgramRunner(program, {"y"}, OnGpu()).Step(feed("[-4, 3]")); },
              Refuses("has row -4", "only 3 rows"));
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include "tests/support/model_command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

// A small network on the counts of a synthetic log, whose `b.w` has 48 x 48 elements.
class SparseModelTest : public ModelCommandTest {
 protected:
  SparseModelTest() {
    folder().Write("net.pbtxt", R"(
data { label: "label" dense: "counts" }
op { name: "a" type: "fc" input: "counts" output: "h1" attr { name: "size" i: 48 } attr { name: "activation" s: "tanh" } }
op { name: "b" type: "fc" input: "h1" output: "h2" attr { name: "size" i: 48 } attr { name: "activation" s: "relu" } }
op { name: "c" type: "fc" input: "h2" output: "logit" attr { name: "size" i: 1 } }
op { type: "sigmoid" input: "logit" output: "prediction" }
op { type: "log_loss" input: ["logit", "label"] output: "loss" }
train { loss: "loss" optimizer { type: "adam" learning_rate: 0.01 } }
predict { output: "prediction" })");
    Ok("hedgerow synth --rows=40 --out=log.tsv");
  }

  void Train(const std::string& flags, const char* program = "net.pbtxt") const {
    Ok(StrCat("hedgerow train ", program, " --train=log.tsv --batch_size=20 ", flags));
  }
  nlohmann::json Weights(const std::string& model) const {
    return JsonOf("inspect " + model)["params"]["b.w"];
  }
  std::string Predictions(const std::string& model) const {
    return Ok("hedgerow predict --data=log.tsv " + model).out;
  }

  static constexpr const char* kRandom = " --set='b.w.param.sparse={format: CSC density: 0.125}'";
  static constexpr const char* kHook =
      R"( --set='b.w.param.hook={type: "pruning" sparsity_ratio: 0.875}')";
};

TEST_F(SparseModelTest, ResumesExactlyThroughDeltasAndAnExpandedProgram) {
  Train(StrCat("--epochs=2 --out=whole", kRandom));
  Train(StrCat("--out=parts", kRandom));
  Train(StrCat("--resume=parts --out=parts --deltas=2", kRandom));
  Ok("hedgerow verify parts && hedgerow merge parts --out=merged");
  EXPECT_EQ(JsonOf("diff whole merged")["equal"], true);
  const nlohmann::json weights = Weights("merged");
  EXPECT_EQ(weights["size"], 2304);
  EXPECT_EQ(weights["nonzeros"], 288);
  EXPECT_EQ(weights["form"], "CSC");

  Ok(StrCat("hedgerow check net.pbtxt --expand >expanded.pbtxt", kRandom));
  Train("--epochs=2 --out=expanded", "expanded.pbtxt");
  EXPECT_EQ(Predictions("expanded"), Predictions("whole"));
}

TEST_F(SparseModelTest, AnExportFollowsAChangeOfPattern) {
  Train(StrCat("--out=one --export=served --deltas=2", kRandom));
  Train(StrCat("--seed=2 --out=two --export=served --deltas=2", kRandom));
  EXPECT_EQ(Predictions("served"), Predictions("two"));
  EXPECT_EQ(Weights("served")["entries"], 288);
  EXPECT_THAT(Shell("hedgerow diff one two").out, HasSubstr("the patterns differ"));
}

TEST_F(SparseModelTest, LoadingConvertsToTheFormThatTheProgramAsksFor) {
  const std::string as_csr = " --set=b.w.param.sparse.format=CSR";
  Train(StrCat("--out=masked", kHook));
  EXPECT_EQ(Predictions("masked --disable_passes=sparse_kernels" + as_csr), Predictions("masked"));
  Train("--resume=masked --out=compact --unset=b.w.param.hook" + as_csr);
  EXPECT_EQ(Weights("compact")["entries"], 288);
  EXPECT_EQ(Weights("compact")["state"], JsonOf("inspect masked")["params"]["a.w"]["state"]);

  Train("--resume=compact --out=held --unset=b.w.param.sparse.format");
  const nlohmann::json held = Weights("held");
  EXPECT_EQ(held["form"], "dense");
  EXPECT_EQ(held["nonzeros"], 288);
  Train("--warm_start=compact --out=regrown");
  EXPECT_GT(Weights("regrown")["nonzeros"], 1000);
}

TEST_F(SparseModelTest, CompactsAFilterButNoMatrixThatIsLookedUp) {
  folder().Write("c.pbtxt", R"(
var { name: "ids" dtype: INT64 shape: [1] }
var { name: "image" shape: [1, 8, 5, 5] param {} }
var { name: "filter" shape: [64, 8, 5, 5] param { hook { type: "pruning" sparsity_ratio: 0.92 } } }
var { name: "rows" shape: [4, 4] param { hook { type: "pruning" sparsity_ratio: 0.75 } } }
op { type: "conv2d" input: ["image", "filter"] output: "y" }
op { type: "lookup_table" input: ["rows", "ids"] output: "row" })");
  const std::string output = Ok(Step("1", "--fetch=y --out=m", "c.pbtxt")).out;
  const nlohmann::json params = JsonOf("prune m --compact --out=c")["params"];
  EXPECT_EQ(params["filter"]["compact"], true);
  EXPECT_EQ(params["rows"]["compact"], false);
  EXPECT_EQ(params["image"]["compact"], false);
  EXPECT_GT(JsonOf("export m --out=large")["bytes"].get<int>(),
            6 * JsonOf("export c --out=small")["bytes"].get<int>());
  EXPECT_EQ(Ok(Step("1", "--fetch=y --load=c --set='filter.param={sparse {}}'", "c.pbtxt")).out,
            output);
}

TEST_F(SparseModelTest, RowsAreThoseOfTheWholeMatrix) {
  folder().Write("w.pbtxt", R"(var { name: "w" shape: [2, 3] param {
      initializer { type: "values" values: [0, 1, 2, 3, 0, 0] } sparse { format: CSC } } })");
  Ok("hedgerow run w.pbtxt --out=m");
  Ok(R"(printf '0\t0\t5\t0\n' | hedgerow import_rows m --table=w --from=-)");
  EXPECT_EQ(RowsOf("m --table=w"), "0\t0\t5\t0\n1\t3\t0\t0\n");
  ExpectRefusal(R"(printf '1\t1\t4\t0\n' | hedgerow import_rows m --table=w --from=-)",
                {"weight 2 of row 1", "must stay 0"});
}

}  // namespace
}  // namespace hedgerow::testing

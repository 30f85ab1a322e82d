#include <gmock/gmock.h>

#include "tests/support/model_command.h"

namespace hedgerow::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

// In the model `m`, key 1 has two shows, two clicks and a vector. Key 2 has one show and no more.
class CtrModel : public ModelCommandTest {
 protected:
  CtrModel() {
    folder().Write("ctr.pbtxt", R"(
var { name: "ids" dtype: INT64 shape: [-1] }
var { name: "label" shape: [-1, 1] }
var { name: "emb" type: SELECTED_ROWS param {} table { ctr { embedx_dim: 2 embedx_threshold: 2 show_click_decay_rate: 0.5 } } }
op { type: "ctr_lookup" input: ["emb", "ids", "label"] output: "rows" }
op { type: "reduce_sum" input: "rows" output: "loss" }
train { loss: "loss" optimizer { type: "sgd" } }
)");
    folder().Write("first.jsonl", R"({"ids": [1, 1, 2], "label": [[1], [1], [0]]})");
    folder().Write("second.jsonl", R"({"ids": [3], "label": [[0]]})");
    Ok("hedgerow run ctr.pbtxt --feed=first.jsonl --out=m");
  }
};

TEST_F(CtrModel, PartsAreShownUnderTheirHeadAndGoWithIt) {
  const json tables = JsonOf("inspect m")["tables"];
  EXPECT_EQ(tables.size(), 1);
  EXPECT_EQ(tables["emb"]["keys"], 2);
  EXPECT_EQ(tables["emb"]["parts"]["emb.vector2"]["keys"], 1);

  EXPECT_EQ(JsonOf("shrink m")["removed_keys"], 1);
  const json key = JsonOf("inspect m --key=1")["tables"]["emb"];
  EXPECT_FLOAT_EQ(key["show"], 1);
  EXPECT_EQ(key["parts"]["emb.vector2"]["weights"].size(), 2);

  ExpectRefusal("hedgerow import_rows m --table=emb.vector2 --from=- <<<'2 1 1'", {"no row"});
  Ok("hedgerow erase m --keys=1");
  EXPECT_EQ(RowsOf("m --table=emb.vector2"), "");
}

TEST_F(CtrModel, AWarmStartNeverLeavesAVectorWithoutItsRow) {
  const std::string run = "hedgerow run ctr.pbtxt --feed=second.jsonl --warm_start=m --out=n";
  EXPECT_THAT(Ok(run).err, HasSubstr("loaded emb.vector2\n"));
  EXPECT_EQ(RowsOf("n --table=emb.vector2"), RowsOf("m --table=emb.vector2"));

  EXPECT_THAT(Ok(run + " --set=emb.table.ctr.embedx_dim=4").err,
              HasSubstr("initialised emb.vector4\nWarm start ignored emb.vector2\n"));
  EXPECT_EQ(JsonOf("inspect n --key=1")["tables"]["emb"]["click"], 2);

  EXPECT_THAT(Ok(Step("1", "--warm_start=m --set=emb.shape=[-1,1]")).err,
              HasSubstr("saved as a CTR table"));
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include <cmath>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

// Models that never learn, and whose predictions are the numbers in their data.
class Scoring : public CommandTest {
 protected:
  void SaveEcho(const std::string& data, const std::string& columns) const {
    folder().Write("d.csv", data);
    folder().Write("p.pbtxt", StrCat(R"(
      data { label: "label" dense: "x" sparse: "ids" weight: "weight" schema { )",
                                     columns, R"( } }
      var { name: "zero" shape: [1] param { } }
      op { type: "add" input: ["x", "zero"] output: "p" }
      op { type: "squared_loss" input: ["p", "label", "weight"] output: "loss" }
      train { loss: "loss" optimizer { type: "sgd" learning_rate: 0 } }
      predict { output: "p" })"));
    Ok("hedgerow train p.pbtxt --train=d.csv --out=m");
  }
  static std::string Column(const char* name, const char* settings) {
    return StrCat(R"(column { name: ")", name, R"(" )", settings, " } ");
  }
  static std::string Binary() {
    return Column("y", "role: LABEL kind: BINARY") + Column("p", "role: NUMBER");
  }
  nlohmann::json Eval(const char* flags = "") const {
    return Ok(StrCat("hedgerow eval m --data=d.csv --json ", flags)).Json();
  }
};

TEST_F(Scoring, WeightsCountAndBadOnesNameTheirLine) {
  const std::string data = "y,p,w\n1,0.8,3\n0,0.4,1\n";
  SaveEcho(data, Binary() + Column("w", "role: WEIGHT"));
  const nlohmann::json result = Eval();
  EXPECT_NEAR(result["logloss"], 0.295064, 1e-6);
  folder().Write("d.csv", data + "0,0.99,0\n");
  EXPECT_EQ(Eval(), result);
  for (const char* weight : {"-1", "NaN"}) {
    folder().Write("d.csv", StrCat(data, "0,0.99,", weight, "\n"));
    ExpectRefusal("hedgerow eval m --data=d.csv", {"d.csv:4", weight});
  }
}

TEST_F(Scoring, TheTestsAucOwesNothingToTraining) {
  SaveEcho("y,p\n1,0.9\n0,0.1\n1,0.8\n0,0.2\n", Binary());
  folder().Write("test.csv", "y,p\n1,0.3\n0,0.7\n");
  const nlohmann::json result =
      Ok("hedgerow train p.pbtxt --train=d.csv --eval=test.csv --json").Json();
  EXPECT_EQ(result["progressive"]["auc"], 1);
  EXPECT_EQ(result["eval"]["auc"], 0);
  EXPECT_EQ(result["eval"]["examples"], 2);
}

TEST_F(Scoring, GroupsCountByTheirWeightIfTheyHaveBothLabels) {
  SaveEcho("y,p,user\n1,0.2,a\n1,0.8,b\n0,0.1,a\n0,0.9,b\n1,0.5,c\n0,0.1,a\n1,0.9,\n0,0.1,\n",
           Binary() + Column("user", "role: IGNORE"));
  EXPECT_EQ(Eval()["grouped_auc"], nullptr);
  EXPECT_EQ(Eval("--group_by=user --batch_size=2")["grouped_auc"], 0.6);
  ExpectRefusal("hedgerow eval m --data=d.csv --group_by=usr", {"usr"});
  ExpectRefusal("hedgerow train p.pbtxt --train=d.csv --eval=d.csv --group_by=usr", {"usr"});
}

TEST_F(Scoring, EachTaskHasTheMetricsOfItsKindOnTheExamplesThatLabelIt) {
  SaveEcho("y,stars,p,q\n1,,0.75,9\n0,4,0.5,1\n,2,0.9,6\n",
           Column("y", "role: LABEL kind: BINARY") + Column("stars", "role: LABEL kind: VALUE") +
               Column("p", "role: NUMBER") + Column("q", "role: NUMBER"));
  const nlohmann::json result = Eval();
  const nlohmann::json& stars = result["tasks"]["stars"];
  EXPECT_EQ(result["examples"], 3);
  EXPECT_EQ(stars["examples"], 2);
  EXPECT_EQ(stars["rmse"], std::sqrt(12.5));
  for (const char* key : {"auc", "logloss", "accuracy"}) EXPECT_EQ(stars.at(key), nullptr);
  EXPECT_EQ(result["auc"], 1);
  EXPECT_NEAR(result["loss"], (12.5 - std::log(0.75 * 0.5) / 2) / 2, 1e-9);
  EXPECT_THAT(Ok("hedgerow eval m --data=d.csv").out, HasSubstr("stars (2): RMSE 3.53553"));
}

TEST_F(Scoring, AProgramWithoutALabelReportsItsLoss) {
  folder().Write("d.csv", "x\n1\n2\n6\n");
  folder().Write("p.pbtxt", R"(
    data { dense: "x" schema { column { name: "x" role: NUMBER } } }
    var { name: "guess" shape: [1] param { } }
    op { type: "fill_like" input: "x" output: "zeros" }
    op { type: "add" input: ["zeros", "guess"] output: "p" }
    op { type: "squared_loss" input: ["p", "x"] output: "loss" attr { name: "reduction" s: "sum" } }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 0 } })");
  const nlohmann::json trained = Ok("hedgerow train p.pbtxt --train=d.csv --out=m --json").Json();
  const nlohmann::json result = Eval("--batch_size=2");
  EXPECT_NEAR(result["loss"], trained["loss"], 1e-9);
  EXPECT_EQ(result.at("logloss"), nullptr);
}

TEST_F(Scoring, PredictCarriesCellsAndKeepsFormulasAsText) {
  SaveEcho(
      "y,p,id,note\n1,0.5,18446744073709551615,\"a\tb\"\n0,0.25,007,\"say \"\"hi\"\"\nK\u00f6ln\"\n"
      "1,1,-9007199254740993,=1+1\n0,0,-,\"@a\"\"\"\n0,0,,\n",
      Binary() + Column("id", "role: IGNORE") + Column("note", "role: IGNORE"));
  const Outcome outcome = Ok("hedgerow predict m --data=d.csv --ids=note,id,y --batch_size=3");
  EXPECT_EQ(outcome.out,
            "\"a\tb\"\t18446744073709551615\t1\t0.5\n\"say \"\"hi\"\"\nK\u00f6ln\"\t007\t0\t0.25\n"
            "'=1+1\t-9007199254740993\t1\t1\n\"'@a\"\"\"\t-\t0\t0\n\t\t0\t0\n");
  EXPECT_THAT(outcome.err, HasSubstr("--raw_ids"));
  EXPECT_THAT(Ok("hedgerow predict m --data=d.csv --ids=note --raw_ids").out,
              HasSubstr("\n=1+1\t"));
  ExpectRefusal("hedgerow predict m --data=d.csv --ids=idd", {"idd"});
}

TEST_F(Scoring, AColumnThatNoExampleHasIsWarnedOf) {
  folder().Write("d.vw", "1 first|user ann\n-1 second|user bob\n");
  Ok("hedgerow train models/lr.pbtxt --train=d.vw --out=m");
  const Outcome outcome = Ok("hedgerow predict m --data=d.vw --ids=tag,usr | cut -f1,2");
  EXPECT_EQ(outcome.out, "first\t\nsecond\t\n");
  EXPECT_THAT(outcome.err, HasSubstr("'usr' of --ids"));
  EXPECT_THAT(Ok("hedgerow eval m --data=d.vw --group_by=usr").err, HasSubstr("no value of 'usr'"));
}

TEST_F(Scoring, TheSourceOfAllOthersReadsATableAndKeepsItsCarriedColumns) {
  folder().Write("d.csv", "y,user,item\n1,ann,a\n0,bob,b\n");
  folder().Write("schema", Column("y", "role: LABEL") + Column("all", R"(source: "*" list: true)"));
  EXPECT_EQ(Ok("hedgerow train models/lr.pbtxt --train=d.csv --schema=schema --out=m --json")
                .Json()["keys"],
            4);
  const std::vector<std::string> plain = Split(Ok("hedgerow predict m --data=d.csv").out, '\n');
  EXPECT_EQ(Ok("hedgerow predict m --data=d.csv --ids=User").out,
            StrCat("ann\t", plain.at(0), "\nbob\t", plain.at(1), "\n"));
}

TEST_F(Scoring, PredictFetchesATowerFromItsOwnColumns) {
  folder().Write("d.csv", "y,user,item,age\n1,u,7,0.5\n0,v,9007199254740993,2\n");
  folder().Write("p.pbtxt", StrCat(R"(
    data { label: "label" dense: "age" group { name: "user" sparse: "u" } group { name: "item" sparse: "i" }
           schema { )",
                                   Column("y", "role: LABEL"), Column("user", "group: \"user\""),
                                   Column("item", "role: ID group: \"item\""),
                                   Column("age", "role: NUMBER"), R"( } }
    var { name: "t" type: SELECTED_ROWS shape: [-1, 2] param { initializer { type: "fill_constant" value: 1 } } }
    op { type: "lookup_sparse_table" input: ["t", "u"] output: "user_vector" }
    op { type: "lookup_sparse_table" input: ["t", "i"] output: "item_vector" }
    op { type: "concat" input: ["user_vector", "item_vector", "age"] output: "all" }
    op { name: "top" type: "fc" input: "all" output: "logit" attr { name: "size" i: 1 } }
    op { type: "log_loss" input: ["logit", "label"] output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 0 } })"));
  folder().Write("items.csv", "item\n9007199254740993\n8\n");
  const std::string predict = "hedgerow predict m --data=items.csv --fetch=";
  EXPECT_EQ(
      Ok("hedgerow train p.pbtxt --train=d.csv --out=m >&2; " + predict + "i,item_vector").out,
      "9007199254740993\t1\t1\n8\t0\t0\n");
  ExpectRefusal(predict + "logit", {"user"});
  ExpectRefusal(predict + "item_vectr", {"'item_vector'"});
  ExpectRefusal(predict + "top.w", {"'top.w'", "row for each example"});
  ExpectRefusal("hedgerow predict m --data=d.csv --fetch=loss", {"'loss'", "row for each"});
}

}  // namespace
}  // namespace hedgerow::testing

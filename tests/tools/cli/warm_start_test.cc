#include <gmock/gmock.h>

#include "tests/support/model_command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using WarmStartCommand = ModelCommandTest;

TEST_F(WarmStartCommand, LoadsWhatMatchesAndListsTheRest) {
  Ok(Step("1, 2, 3", "--out=m"));
  folder().Write("q.pbtxt", Program("v"));
  EXPECT_EQ(Ok(Step("3, 4", "--warm_start=m --out=m", "q.pbtxt")).err,
            "Warm start loaded emb\nWarm start initialised v\nWarm start ignored w\n");
  EXPECT_EQ(RowsOf("m"), "1\t0.75\t0.75\n2\t0.75\t0.75\n3\t0.5\t0.5\n4\t0.75\t0.75\n");
  EXPECT_EQ(RowsOf("m --table=v"), "0\t0.75\t3.75\n");
  EXPECT_EQ(JsonOf("inspect m")["step"], 1);
}

TEST_F(WarmStartCommand, AnotherShapeStartsAfresh) {
  Ok(Step("1", "--out=m"));
  EXPECT_THAT(Ok(Step("2", "--warm_start=m --out=n --set=emb.shape=[-1,3]")).err,
              HasSubstr("initialised emb (a table of width 3, saved as a table of width 2)"));
  EXPECT_EQ(RowsOf("n"), "2\t0.75\t0.75\t0.75\n");
  EXPECT_EQ(RowsOf("n --table=w"), "0\t0.5\t3.5\n");
}

TEST_F(WarmStartCommand, KeepsSharedStateAndMasksAndDropsOtherState) {
  const std::string flags =
      " --set=train.optimizer.type=adagrad --set=w.param.hook.type=pruning"
      " --set=w.param.hook.sparsity_ratio=0.5";
  Ok(Step("1", "--out=m" + flags));
  Ok(Step("1", "--load=m --out=resumed" + flags));
  Ok(Step("1", "--warm_start=m --out=warm" + flags));
  EXPECT_EQ(Ok("hedgerow diff resumed warm").out, "The models differ\nNot the same: step\n");

  EXPECT_THAT(Ok(Step("1", "--warm_start=m --out=plain")).err, HasSubstr("emb (dropped state: "));
  const nlohmann::json plain = JsonOf("inspect plain");
  EXPECT_TRUE(plain["tables"]["emb"]["state"].empty());
  EXPECT_EQ(plain["params"]["w"]["nonzeros"], 2);
}

TEST_F(WarmStartCommand, KeepsAgesAndWaitingKeys) {
  TrainThreeDays();
  Ok(Step("9", "--warm_start=m --out=n --set=emb.table.entry.count_filter=2"));
  EXPECT_EQ(JsonOf("inspect n --key=9")["tables"]["emb"]["status"], "admitted");
  EXPECT_EQ(JsonOf("inspect n --key=1")["tables"]["emb"]["days_unseen"], 2);
}

TEST_F(WarmStartCommand, RowsKeepTheDecayThatTheyHaveMissed) {
  const std::string decay = " --set=train.optimizer.l2=2";
  Ok(Step("1", "--out=m" + decay) + "; " + Step("2", "--load=m --out=m" + decay));
  EXPECT_EQ(JsonOf("inspect m --key=1")["tables"]["emb"]["weights"][0], 0.125);
  Ok(Step("3", "--warm_start=m --out=decayed" + decay));
  EXPECT_THAT(RowsOf("decayed"), ::testing::StartsWith("1\t0.0625\t0.0625\n"));
  Ok(Step("2", "--warm_start=m --out=plain"));
  EXPECT_EQ(RowsOf("plain"), "1\t0.125\t0.125\n2\t0\t0\n");
  Ok("hedgerow export_rows m --out=- | hedgerow import_rows m --from=- --out=n");
  EXPECT_EQ(JsonOf("diff m n")["equal"], true);
}

TEST_F(WarmStartCommand, AServingExportGivesItsWeights) {
  const std::string adagrad = " --set=train.optimizer.type=adagrad";
  Ok(Step("1", "--out=m" + adagrad) + "; hedgerow export m --out=served");
  EXPECT_EQ(JsonOf("inspect served")["serving"], true);
  EXPECT_THAT(Ok(Step("1", "--warm_start=served --out=n" + adagrad)).err,
              HasSubstr("emb (new state: "));
  EXPECT_EQ(RowsOf("n"), "1\t0.5\t0.5\n");
  EXPECT_EQ(JsonOf("inspect n")["serving"], false);
}

TEST_F(WarmStartCommand, IsRefusedBesideLoadOrWithoutAModel) {
  Ok(Step("1", "--out=m"));
  ExpectRefusal(Step("1", "--warm_start=m --load=m"), {"--warm_start", "--load"});
  ExpectRefusal(Step("1", "--warm_start=nowhere"), {"nowhere"});
}

}  // namespace
}  // namespace hedgerow::testing

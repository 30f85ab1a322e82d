#include <gmock/gmock.h>

#include "tests/support/model_command.h"

namespace hedgerow::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using InspectCommand = ModelCommandTest;
using DiffCommand = ModelCommandTest;

TEST_F(InspectCommand, ShowsCountsAgesAndShards) {
  TrainThreeDays("--set=emb.table.shards=1");
  const json table = JsonOf("inspect m")["tables"]["emb"];
  EXPECT_EQ(table["keys"], 3);
  EXPECT_EQ(table["waiting"], 2);
  EXPECT_EQ(table["day"], 3);
  EXPECT_EQ(table["largest_shard"], 5);
  EXPECT_EQ(table["counts"], json::parse(R"([{"from": 1, "to": 1, "keys": 0, "waiting": 2},
      {"from": 2, "to": 3, "keys": 2, "waiting": 0}, {"from": 4, "to": 7, "keys": 1, "waiting": 0}])"));
  EXPECT_EQ(table["days_unseen"], json::parse(R"([{"from": 0, "to": 0, "keys": 1, "waiting": 1},
      {"from": 1, "to": 1, "keys": 1, "waiting": 0}, {"from": 2, "to": 3, "keys": 1, "waiting": 1}])"));
  EXPECT_THAT(Ok("hedgerow inspect m").out, AllOf(HasSubstr("day 3;"), HasSubstr("4-7")));
}

TEST_F(InspectCommand, ShowsAKeyAsAbsentWaitingOrAdmitted) {
  TrainThreeDays("--set=train.optimizer.type=adagrad");
  const auto key = [&](int id) { return JsonOf(StrCat("inspect m --key=", id))["tables"]["emb"]; };
  EXPECT_EQ(key(7), json::parse(R"({"status": "absent"})"));
  EXPECT_EQ(key(8), json::parse(R"({"status": "waiting", "count": 1, "days_unseen": 2})"));
  const json row = key(3);
  EXPECT_EQ(row["count"], 4);
  EXPECT_EQ(row["weights"], json({0.75, 0.75}));
  EXPECT_EQ(row["state"].front(), json({16, 16}));
  EXPECT_THAT(Ok("hedgerow inspect m --key=3 --table=emb").out, HasSubstr("0.75 0.75"));
  ExpectRefusal("hedgerow inspect m --key=3 --table=emv", {"did you mean 'emb'"});
}

TEST_F(InspectCommand, AKeyKeepsItsDigits) {
  Ok(Step("-1, 9007199254740993", "--out=m"));
  const json last = JsonOf("inspect m --key=-1");
  EXPECT_EQ(last["key_string"], "18446744073709551615");
  EXPECT_EQ(last["key"].get<uint64_t>(), UINT64_MAX);
  EXPECT_EQ(last["tables"]["emb"]["status"], "admitted");
  EXPECT_EQ(JsonOf("inspect m --key=9007199254740992")["tables"]["emb"]["status"], "absent");
  ExpectRefusal("hedgerow inspect m --key=18446744073709551616", {"--key", "64 bits"});
  ExpectRefusal("hedgerow inspect m --text=C1:a", {"no text columns"});
}

TEST_F(InspectCommand, TextNamesTheKeyThatTheReaderMade) {
  Ok("hedgerow synth --rows=1 | awk -F'\\t' -v OFS='\\t' '{ $15 = \"Köln:1\"; $16 = \"\" } 1' "
     ">a.tsv;"
     "hedgerow train models/lr.pbtxt --train=a.tsv --out=m");
  const auto status = [&](const char* text) {
    return JsonOf(StrCat("inspect m --text=", text))["tables"].front()["status"];
  };
  EXPECT_EQ(status("C1:Köln:1"), "admitted");
  EXPECT_EQ(status("C2:"), "admitted");
  EXPECT_EQ(status("C2:Köln:1"), "absent");
  EXPECT_EQ(JsonOf("erase m --text=C1:Köln:1")["removed_keys"], 1);
  EXPECT_EQ(status("C1:Köln:1"), "absent");
  EXPECT_EQ(status("c2:"), "admitted");
  ExpectRefusal("hedgerow inspect m --text=CC1:a", {"'CC1'", "did you mean 'C1'"});
  ExpectRefusal("hedgerow inspect m --text=C1", {"COLUMN:TEXT"});
}

TEST_F(InspectCommand, TextNamesAKeyOfASlotThatHasNoField) {
  Ok("seq 300 | awk '{ print $1 % 2, \"|n\" $1, \"a\" }' >a.vw;"
     "hedgerow train lr --train=a.vw --out=m");
  EXPECT_EQ(JsonOf("erase m --text=n299:a")["removed_keys"], 1);
  ExpectRefusal("hedgerow inspect m --text=other:a", {"several columns"});
}

TEST_F(DiffCommand, ShardsAndDeltasDoNotMatter) {
  Ok(Step("1, 2, 3", "--out=a"));
  Ok(Step("1, 2, 3", "--out=b --set=emb.table.shards=3"));
  Ok("hedgerow erase a --keys=2; hedgerow erase b --keys=2 --deltas=1");
  EXPECT_EQ(JsonOf("inspect b")["generations"][1]["delta"], true);
  EXPECT_EQ(JsonOf("diff a b")["equal"], true);
  EXPECT_EQ(Ok("hedgerow diff a b").out, "The models are equal\n");
}

TEST_F(DiffCommand, CountsWhatChanged) {
  const std::string filter = " --set=emb.table.entry.count_filter=2";
  Ok(Step("1, 1, 2, 2, 3, 3, 4", "--out=a" + filter));
  Ok(Step("2, 2, 4, 5, 5", "--load=a --out=b" + filter) + "; hedgerow erase b --keys=1");
  const json diff = JsonOf("diff a b");
  EXPECT_EQ(diff["equal"], false);
  EXPECT_EQ(diff["differing"], json::array({"step"}));
  const json& table = diff["tables"]["emb"];
  EXPECT_EQ(table["keys"], json::parse(R"({"added": 2, "removed": 1, "changed": 1})"));
  EXPECT_EQ(table["waiting"], json::parse(R"({"added": 0, "removed": 1, "changed": 0})"));
  EXPECT_EQ(table["weights"]["largest_difference"], 0.5);
  EXPECT_EQ(table["counts_differing"], 1);
  EXPECT_EQ(diff["params"]["w"]["weights"]["differing"], 2);
  EXPECT_THAT(Ok("hedgerow diff a b").out, HasSubstr("keys: 2 added, 1 removed, 1 changed"));
}

TEST_F(DiffCommand, SeesStateAgesAndVariablesOnOneSide) {
  const std::string adagrad = " --set=train.optimizer.type=adagrad";
  Ok(Step("1", "--out=a" + adagrad) + "; " + Step("1, 1", "--out=b" + adagrad));
  const json state = JsonOf("diff a b")["tables"]["emb"];
  EXPECT_EQ(state["weights"]["differing"], 0);
  EXPECT_EQ(state["state"]["largest_difference"], 3);

  TrainThreeDays();
  const json aged = JsonOf("diff a m")["tables"]["emb"];
  EXPECT_EQ(aged["ages_differing"], 1);
  EXPECT_EQ(aged["clock_differs"], true);
  EXPECT_EQ(aged["state_on_one_side"].size(), 1);

  folder().Write("q.pbtxt", Program("v"));
  Ok(Step("1", "--out=c --set=emb.shape=[-1,3]", "q.pbtxt"));
  EXPECT_EQ(Ok("hedgerow diff a c").out,
            "The models differ\nNot the same: program\nOnly in A: w\nOnly in B: v\n"
            "Of another kind or shape: emb\n");
}

}  // namespace
}  // namespace hedgerow::testing

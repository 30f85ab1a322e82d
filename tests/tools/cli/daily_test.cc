#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/day_logs.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

using DailyCommand = DayLogsTest;

TEST_F(DailyCommand, TrainsEachFileOnceHoweverOftenItIsRun) {
  const std::string flags = " models/lr.pbtxt --set=weights.table.shrink_days=1 --json ";
  EXPECT_EQ(Ok("hedgerow daily" + flags + "--train=logs/0.tsv --out=m").Json()["examples"], 300);
  const nlohmann::json rest =
      Ok("mv logs/0.tsv logs/0-renamed.tsv; hedgerow daily" + flags + "--train=logs --out=m")
          .Json();
  EXPECT_EQ(rest["examples"], 600);
  EXPECT_GT(rest["shrunk"]["keys"], 0);
  EXPECT_EQ(Ok("hedgerow daily" + flags + "--train=logs --out=m").Json()["examples"], 0);
  Ok("hedgerow train" + flags + "--train=logs --day_per_file --out=at_once");
  Ok("resume=; for f in logs/*; do hedgerow train" + flags +
     "--train=$f --end_day --out=by_flag $resume; resume=--resume=by_flag; done");
  EXPECT_EQ(Predictions("at_once"), Predictions("m"));
  EXPECT_TRUE(Equal("by_flag", "at_once"));
  ExpectRefusal("hedgerow daily" + flags + "--train=- --out=m", {"stream"});
}

TEST_F(DailyCommand, AnUnfinishedRunCarriesOnFromItsPosition) {
  const std::string train = "hedgerow train models/lr.pbtxt --json ";
  Ok(train +
     "--train=logs --batch_size=100 --epochs=2 --out=whole --save_every=4 --keep=9 --deltas=2");
  Ok("cp -r whole cut; hedgerow rollback cut --to=1; cp -r cut other");
  EXPECT_EQ(Ok("hedgerow inspect cut --json").Json()["position"]["examples"], 100);
  const Outcome resumed = Ok(train + "--train=logs --resume=cut --out=cut --threads=3");
  EXPECT_EQ(resumed.Json()["examples"], 1400);
  EXPECT_THAT(resumed.err, HasSubstr("after 100 examples of file 2"));
  EXPECT_TRUE(Equal("cut", "whole"));
  EXPECT_EQ(Ok(train + "--train=logs --resume=cut").Json()["examples"], 900)
      << "a finished run starts again";
  EXPECT_EQ(Ok(train + "--train=logs/1.tsv --resume=other").Json()["examples"], 300);
}

TEST_F(DailyCommand, SignalsSaveAndStopEvenWhileAPipeIsSilent) {
  for (const char* signal : {"INT", "TERM"}) {
    const Outcome outcome =
        Shell(StrCat("rm -rf m pipe; mkfifo pipe; exec 3<>pipe; hedgerow train models/lr.pbtxt "
                     "--train=- --out=m --batch_size=2 --save_every=2 <pipe & ",
                     "head -5 logs/0.tsv >&3; until [ -e m/hedgerow-current ]; do kill -0 $!; "
                     "sleep 0.02; done; ",
                     "hedgerow train models/lr.pbtxt --train=logs --out=m && exit 9; kill -",
                     signal, " $!; wait $!"));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("another run is already saving"));
    EXPECT_THAT(outcome.err, HasSubstr("stopped by a signal after step 2"));
    Ok("head -4 logs/0.tsv | hedgerow train models/lr.pbtxt --train=- --batch_size=2 --out=four");
    EXPECT_TRUE(Equal("m", "four")) << "the line that was read ahead counts for nothing";
  }
}

TEST_F(DailyCommand, SavesByTimeAndRefusesOtherIntervals) {
  const std::string train = "hedgerow train models/lr.pbtxt --train=logs --batch_size=300 ";
  const auto saves = [&](const char* interval) {
    return Ok(StrCat("rm -rf m; ", train, "--out=m --keep=9 --save_every=", interval,
                     " >&2; ls -d m/hedgerow-0* | wc -l"))
        .out;
  };
  EXPECT_EQ(saves("1e-9s"), "4\n");
  EXPECT_EQ(saves("2h"), "1\n");
  for (const char* wrong : {"0", "-1s", "5d", "s", "nans", "1.5"}) {
    ExpectRefusal(StrCat(train, "--out=m --save_every=", wrong), {"--save_every", "30s"});
  }
  ExpectRefusal(train + "--save_every=5", {"needs --out"});
}

TEST_F(DailyCommand, AnExportScoresAsItsModelAndItsDeltasHoldOnlyWhatChanged) {
  const std::string flags =
      " models/fm.pbtxt --set=embeddings.table.shrink_days=2 "
      "--set=embeddings.param.optimizer.l2=0.5 --out=m ";
  std::vector<nlohmann::json> exports;
  for (const char* day : {"0", "1", "2", "2"}) {
    Ok(StrCat("hedgerow daily", flags, "--train=logs/", day, ".tsv"));
    exports.push_back(Ok("hedgerow export m --out=serving --deltas=9 --json").Json());
    EXPECT_EQ(Predictions("serving"), Predictions("m"));
  }
  EXPECT_EQ(exports[0]["delta"], false);
  EXPECT_EQ(exports[1]["delta"], true);
  EXPECT_LT(exports[1]["written"], exports[1]["keys"]) << "decay travels as a clock";
  EXPECT_GT(exports[2]["removed"], 0);
  EXPECT_EQ(exports[3]["written"], 0);
  Ok("hedgerow export m --out=full; hedgerow daily" + flags + "--train=logs --export=unused");
  EXPECT_TRUE(Equal("serving", "full"));
  ExpectRefusal("hedgerow train models/fm.pbtxt --train=logs --resume=serving", {"serving export"});
  ExpectRefusal("cp -r m other; hedgerow export m --out=other", {"training state"});
}

TEST_F(DailyCommand, ACtrExportFiltersRowsAndItsModelKeepsTheReset) {
  const auto exported = [&](const char* flags) {
    return Ok(StrCat("hedgerow export m --json ", flags)).Json();
  };
  const nlohmann::json keys =
      Ok("hedgerow train models/ctr_dnn.pbtxt --train=logs/0.tsv --out=m --json; cp -r m before")
          .Json()["keys"];
  const nlohmann::json base = exported("--out=serving --deltas=9");
  EXPECT_GT(base["keys"], 0);
  EXPECT_LT(base["keys"], keys.get<int>() / 2);
  EXPECT_FALSE(Equal("m", "before"));
  // One more show without a click adds 0.1 to the delta scores of its keys; the third reaches 0.25.
  Ok("grep -m1 ^0 logs/0.tsv >one.tsv");
  for (const bool due : {false, false, true, false}) {
    Ok("hedgerow train models/ctr_dnn.pbtxt --train=- --resume=m --out=m <one.tsv");
    const nlohmann::json delta = exported("--out=serving --deltas=9");
    EXPECT_EQ(delta["delta"], true);
    EXPECT_EQ(delta["written"] > 10, due) << delta;
  }
}

TEST_F(DailyCommand, ReportsEvictions) {
  const nlohmann::json result =
      Ok("hedgerow train models/lr.pbtxt --train=logs --set=weights.table.max_keys=1000 --json")
          .Json();
  EXPECT_EQ(result["keys"], 950);
  EXPECT_EQ(
      result["evicted"]["keys"],
      Ok("hedgerow train models/lr.pbtxt --train=logs --json").Json()["keys"].get<int>() - 950);
}

TEST_F(DailyCommand, SurvivesBeingKilled) {
  EXPECT_THAT(
      Ok(StrCat("'", SourcePath("tools/kill_test.sh"), "' 6 '", BuildPath("hedgerow"), "'")).out,
      HasSubstr("6 kills"));
}

TEST_F(DailyCommand, ACountFilterKeepsTheAucOnCriteoWithFarFewerKeys) {
  const std::optional<std::string> data = FindData("criteo");
  if (!data) GTEST_SKIP() << "the Criteo sample is absent; see docs/development.md";
  Ok(StrCat("mkdir days; split -l 5000 '", *data, "/train.tsv' days/"));
  const auto run = [&](int filter) {
    nlohmann::json result = Ok(StrCat("hedgerow daily models/lr.pbtxt --train=days --eval='", *data,
                                      "/test.tsv' --json --out=m", filter,
                                      " --set=weights.table.entry.count_filter=", filter))
                                .Json();
    std::printf("count_filter %d: %d keys, AUC %.4f\n", filter, result["keys"].get<int>(),
                result["eval"]["auc"].get<double>());
    return result;
  };
  const nlohmann::json all = run(1);
  const nlohmann::json filtered = run(3);
  EXPECT_EQ(filtered["examples"], 30000);
  EXPECT_LT(filtered["keys"], all["keys"].get<int>() / 4);
  EXPECT_GT(filtered["eval"]["auc"], all["eval"]["auc"].get<double>() - 0.003);
}

}  // namespace
}  // namespace hedgerow::testing

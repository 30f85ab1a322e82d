#include <gmock/gmock.h>

#include "tests/support/mpi_command.h"

namespace hedgerow::testing {
namespace {

using RanksCommand = MpiCommandTest;

TEST_F(RanksCommand, LearnTheModelOfOneProcess) {
  // The last batch has two examples, and so empty shares.
  const std::string train =
      "train models/fm.pbtxt --train=train.tsv --eval=test.tsv --batch_size=499 --json --out=";
  const nlohmann::json plain = Ok("hedgerow " + train + "plain").Json();
  EXPECT_FALSE(plain.contains("ranks"));
  const std::string expected = Predictions("plain");
  for (int ranks = 1; ranks <= 4; ++ranks) {
    SCOPED_TRACE(ranks);
    const Outcome outcome = Ok(On(ranks, StrCat(train, "m", ranks)));
    EXPECT_EQ(std::ranges::count(outcome.out, '\n'), 1) << "only one rank prints";
    const nlohmann::json result = outcome.Json();
    EXPECT_EQ(result["ranks"], ranks);
    EXPECT_EQ(result["examples"], 1000);
    EXPECT_EQ(result["keys"], plain["keys"]);
    EXPECT_NEAR(result["loss"], plain["loss"], 1e-5);
    for (const char* report : {"eval", "progressive"}) {
      EXPECT_EQ(result[report]["examples"], plain[report]["examples"]);
      EXPECT_NEAR(result[report]["logloss"], plain[report]["logloss"], 1e-5);
    }
    for (const nlohmann::json& load : result["by_rank"]) {
      EXPECT_LT(load["keys"], 1.1 * plain["keys"].get<double>() / ranks);
    }
    ExpectClose(Predictions(StrCat("m", ranks)), expected);
  }
  Ok(On(3, train + "again --threads=2"));
  EXPECT_EQ(Predictions("again"), Predictions("m3"));
}

TEST_F(RanksCommand, AnUnfinishedRunMovesFromTwoRanksToThree) {
  const std::string train = "train models/deepfm.pbtxt --train=train.tsv --json ";
  const std::string reading = "--batch_size=200 --shuffle_buffer=300 ";
  const nlohmann::json plain = Ok("hedgerow " + train + reading + "--out=plain").Json();
  Ok(On(2, train + reading + "--out=m --save_every=1 --keep=9 --deltas=3"));
  Ok("hedgerow rollback m --to=2");
  const nlohmann::json rest = Ok(On(3, train + "--resume=m --out=m --deltas=3")).Json();
  EXPECT_EQ(rest["examples"], 600);
  EXPECT_EQ(rest["keys"], plain["keys"]);
  Ok("hedgerow verify m");
  ExpectClose(Predictions("m"), Predictions("plain"));
}

TEST_F(RanksCommand, ScoreInTheOrderOfTheInput) {
  Ok("hedgerow train models/fm.pbtxt --train=train.tsv --out=m");
  const std::string predict = "predict m --data=test.tsv --batch_size=100 --ids=C1,C2";
  EXPECT_EQ(Ok(On(3, predict)).out, Ok("hedgerow " + predict).out);
  const std::string eval = "eval m --data=test.tsv --batch_size=100 --group_by=C1 --json";
  EXPECT_EQ(Ok(On(3, eval + " --report=r.html")).out, Ok("hedgerow " + eval).out);
  Ok("test -s r.html");
}

TEST_F(RanksCommand, DaysAgeTheTablesAndExportDeltasAsInOneProcess) {
  Ok("mkdir logs; split -l 250 -d train.tsv logs/");
  const std::string daily =
      "daily models/ctr_dnn.pbtxt --train=logs --batch_size=100 --deltas=2 --json ";
  const nlohmann::json plain = Ok("hedgerow " + daily + "--out=a --export=a.serving").Json();
  const Outcome first = Ok("mv logs/03 .; " + On(2, daily + "--out=b --export=b.serving"));
  EXPECT_THAT(first.err, ::testing::HasSubstr("delta"));
  const nlohmann::json last =
      Ok("mv 03 logs; " + On(3, daily + "--out=b --export=b.serving")).Json();
  EXPECT_EQ(last["examples"], 250);
  EXPECT_EQ(last["keys"], plain["keys"]);
  EXPECT_EQ(last["shrunk"]["keys"].get<int>() + first.Json()["shrunk"]["keys"].get<int>(),
            plain["shrunk"]["keys"]);
  ExpectClose(Predictions("b"), Predictions("a"));
  ExpectClose(Predictions("b.serving"), Predictions("a.serving"));
}

TEST_F(RanksCommand, KeepTheSameBestEpochAndLogItOnce) {
  const std::string train =
      "train models/lr.pbtxt --train=train.tsv --holdout=0.3 --epochs=9 --patience=1 --json "
      "--batch_size=100 ";
  const nlohmann::json plain = Ok("hedgerow " + train + "--out=a --log=a.log").Json();
  const nlohmann::json result = Ok(On(2, train + "--out=b --log=b.log")).Json();
  EXPECT_LT(plain["epochs"], 9);
  EXPECT_EQ(result["epochs"], plain["epochs"]);
  EXPECT_EQ(result["best_epoch"], plain["best_epoch"]);
  ExpectClose(Predictions("b"), Predictions("a"));
  const std::string sizes = R"(grep -o '"tables": {[^}]*}' )";
  EXPECT_EQ(Ok(sizes + "b.log").out, Ok(sizes + "a.log").out);
}

TEST_F(RanksCommand, ADrawnSeedIsThatOfAllRanks) {
  const std::string train = "train models/fm.pbtxt --train=train.tsv --json --batch_size=250 ";
  const nlohmann::json seed = Ok(On(2, train + "--seed=0 --out=b")).Json()["seed"];
  Ok("hedgerow " + train + "--out=a --seed=" + seed.dump());
  ExpectClose(Predictions("b"), Predictions("a"));
}

}  // namespace
}  // namespace hedgerow::testing

// How `daily` knows which rows are new, whatever has happened to their files.
#include <gmock/gmock.h>

#include "tests/support/click_rows.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kDailyJob = "hedgerow daily lr --train=logs --out=m --json ";

// Its parameter is the rows of a day. Short logs and long ones are known in different ways.
class DailyLogs : public CommandTest, public ::testing::WithParamInterface<int> {
 protected:
  static int Rows() { return GetParam(); }
  void WriteDay(const std::string& name, int day) const {
    folder().Write("logs/" + name, ClickLog(day * int64_t{1000000}, Rows()));
  }
  int64_t Trained(const std::string& before = ":", const std::string& flags = "") const {
    return Ok(StrCat(before, "; ", kDailyJob, flags)).Json()["examples"];
  }
  int64_t Day() const { return Ok("hedgerow inspect m --json").Json()["tables"]["weights"]["day"]; }
  std::string Scores(const char* model) const {
    folder().Write("test.csv", ClickLog(-50, 50));
    return Ok(StrCat("hedgerow predict --data=test.csv ", model)).out;
  }
  // Fails unless `m` is what these files give, a day each.
  void ExpectDays(const char* files) const {
    Ok(StrCat("hedgerow train lr --day_per_file --out=plain --train=", files));
    EXPECT_EQ(Scores("m"), Scores("plain"));
  }
};

INSTANTIATE_TEST_SUITE_P(Sizes, DailyLogs, ::testing::Values(20, 20000));

TEST_P(DailyLogs, AFileThatIsCompressedRenamedOrCopiedIsNotTrainedAgain) {
  WriteDay("d1.csv", 1);
  EXPECT_EQ(Trained("gzip -k logs/d1.csv"), Rows());
  EXPECT_EQ(Trained("rm logs/d1.csv; mv logs/d1.csv.gz logs/old.gz"), 0);
  EXPECT_EQ(Trained("gunzip logs/old.gz; cp logs/old logs/copy; rm m/hedgerow.stamps"), 0);
}

TEST_P(DailyLogs, AFileThatHasGrownIsTrainedFromWhereItEndedAndEndsNoDay) {
  WriteDay("d1.csv", 1);
  folder().Write("more.csv", ClickRows(0, 10));
  const std::string ageing = "--set=weights.table.shrink_days=1";
  Trained("cp logs/d1.csv first.csv", ageing);
  EXPECT_EQ(Trained("cat more.csv >>logs/d1.csv; gzip logs/d1.csv"), 10);
  EXPECT_EQ(Trained(), 0);
  EXPECT_EQ(Day(), 0);
  Ok("(head -1 first.csv; cat more.csv) >second.csv");
  ExpectDays("first.csv,second.csv");
  ExpectRefusal(StrCat("gunzip logs/*; sed -i '$d' logs/d1.csv; ", kDailyJob), {"rollback"});
}

using KilledDaily = CommandTest;

TEST_F(KilledDaily, StillKnowsAnEditOfADayThatItFinished) {
  folder().Write("logs/d1.csv", ClickLog(0, 10));
  folder().Write("logs/d2.csv", ClickLog(1000, 200'000));
  Ok(StrCat(kDailyJob, "--batch_size=1 &\n",
            "until [ -e m/hedgerow.stamps ]; do kill -0 $!; sleep 0.01; done\n"
            "kill -KILL $!; if wait $!; then exit 9; fi"));
  ExpectRefusal(StrCat("sed -i '$d' logs/d1.csv; ", kDailyJob), {"d1.csv is an edit"});
}

TEST_P(DailyLogs, HalfALineWaitsUntilItIsWhole) {
  WriteDay("d1.csv", 1);
  EXPECT_EQ(Trained("printf 1,u >>logs/d1.csv", "--max_bad_lines=5"), Rows());
  EXPECT_EQ(Trained(), 0);
  EXPECT_EQ(Trained("printf 7,12,3 >>logs/d1.csv"), 1) << "a last line may lack its end";
  EXPECT_EQ(Trained("printf '\\n0,u1,12,4\\n' >>logs/d1.csv"), 1);
}

TEST_P(DailyLogs, AnEditedFileIsRefusedUntilItsDayIsUndone) {
  WriteDay("d0.csv", 0);
  WriteDay("d1.csv", 1);
  Trained("cp logs/d1.csv original");
  for (const std::string edit :
       {"sed 's/^0/x/; s/^1/0/; s/^x/1/'", "sed '$s/^0/x/; $s/^1/0/; $s/^x/1/'", "sed 3d",
        "(read -r header; echo $header; sort)", "sed '$d'", "sed 's/$/\\r/'",
        "awk 'NR == 1 || NR > 2 * n / 3' n=$(wc -l <original)"}) {
    ExpectRefusal(
        StrCat(edit, " <original >logs/d1.csv; touch -r original logs/d1.csv; ", kDailyJob),
        {"logs/d1.csv", "rollback"});
  }
  ExpectRefusal(
      StrCat("sed 's/^0/x/; s/^1/0/; s/^x/1/' original | gzip >logs/d1.csv.gz; rm logs/d1.csv; ",
             kDailyJob),
      {"logs/d1.csv.gz", "rollback"});
  EXPECT_EQ(Trained("rm logs/d1.csv.gz; cp original logs/d1.csv"), 0);
  EXPECT_EQ(Trained("sed -i 3d logs/d1.csv; hedgerow shrink m --days=9; hedgerow rollback m --day"),
            Rows() - 1);
}

TEST_P(DailyLogs, OneNameMayHaveNewRowsEachDay) {
  WriteDay("today.csv", 1);
  Trained();
  folder().Write("logs/today.csv", ClickLog(0, Rows() + 1));
  EXPECT_EQ(Trained(), Rows() + 1);
  for (const char* rows : {"1,u1,10,1\n0,u2,10,2\n", "0,u3,10,3\n1,u4,10,4\n"}) {
    folder().Write("logs/today.csv", StrCat(kClickHeader, rows));
    EXPECT_EQ(Trained(), 2) << "its size tells nothing";
  }
}

TEST_P(DailyLogs, WhatTrainHasReadIsNotTrainedAgain) {
  WriteDay("d1.csv", 1);
  WriteDay("d2.csv", 2);
  Ok("gzip logs/d2.csv; hedgerow train lr --train=logs --out=m --holdout=0.2");
  folder().Write("more.csv", ClickRows(0, 10));
  EXPECT_EQ(Trained("cat more.csv >>logs/d1.csv; gzip logs/d1.csv"), 10);
  EXPECT_EQ(Trained("gunzip logs/*"), 0);
}

TEST_P(DailyLogs, AnInterruptedDayCarriesOnInItsFileWhereverThatHasGone) {
  WriteDay("a.log", 1);
  const std::string flags = StrCat("--batch_size=", Rows() / 10, " --shuffle_buffer=", Rows());
  Ok(StrCat("hedgerow daily lr --train=logs --out=whole ", flags));
  Trained(":", flags + " --save_every=3 --keep=9");
  folder().Write("more.csv", ClickRows(0, 10));
  Ok("hedgerow rollback m --to=1; cat more.csv >>logs/a.log; mv logs/a.log away");
  ExpectRefusal(StrCat("touch logs/a.log; ", kDailyJob), {"rollback --day", "--keep_partial_day"});
  ExpectRefusal("hedgerow train lr --train=away --resume=m --out=m", {"middle of a day"});
  EXPECT_EQ(Trained("gzip <away >logs/a.log.1.gz"), Rows() * 7 / 10 + 10);
  Ok("hedgerow daily lr --train=logs --out=whole");
  EXPECT_EQ(Ok("hedgerow diff m whole --json").Json()["equal"], true);
}

class DailyFolders : public DailyLogs {};
INSTANTIATE_TEST_SUITE_P(Sizes, DailyFolders, ::testing::Values(50));

TEST_P(DailyFolders, ALogThatIsCopiedAndEmptiedWhileItIsReadGoesOnInItsCopy) {
  folder().Write("logs/a.log", ClickLog(0, 40000));
  Ok("hedgerow daily lr --train=logs --out=whole --batch_size=100");
  ExpectRefusal(StrCat(kDailyJob, "--batch_size=100 --save_every=1 & ",
                       "until [ -e m/hedgerow-current ]; do kill -0 $!; sleep 0.01; done; ",
                       "cp logs/a.log logs/a.log.1; : >logs/a.log; wait $!"),
                {"logs/a.log was cut", "run again"});
  Trained();
  EXPECT_EQ(Ok("hedgerow diff m whole --json").Json()["equal"], true);
}

TEST_P(DailyFolders, DaysGoOldestFirst) {
  for (const int day : {10, 2, 1}) WriteDay(StrCat("day", day), day);
  Trained();
  ExpectDays("logs/day1,logs/day2,logs/day10");
  Ok("rm -r m; cd logs; mv day1 a.log.10; gzip <day2 >a.log.2.gz; rm day2; mv day10 a.log");
  Trained();
  EXPECT_EQ(Scores("m"), Scores("plain"));
}

TEST_P(DailyFolders, ThePartsOfADateAreOneDayEvenIfSomeComeLate) {
  for (int part = 0; part < 40; ++part) WriteDay(StrCat("dt=2024-03-01/part-", part), part);
  const Outcome first = Ok(StrCat(kDailyJob, "--set=weights.table.shrink_days=1"));
  EXPECT_EQ(first.Json()["examples"], 40 * Rows());
  WriteDay("dt=2024-03-01/part-40", 40);
  EXPECT_EQ(Ok(kDailyJob).Json()["shrunk"]["keys"], 0);
  EXPECT_EQ(Day(), 0);
  WriteDay("dt=2024-03-02/part-0", 41);
  EXPECT_GT(Ok(kDailyJob).Json()["shrunk"]["keys"], 40 * Rows());
}

TEST_P(DailyFolders, APartitionThatIsWrittenAgainIsRefused) {
  WriteDay("dt=2024-03-01/part-00000-a", 1);
  Trained();
  ExpectRefusal(
      StrCat("cd logs/*; (head -1 *a; tail -n +2 *a | tac) >part-00000-b; rm *a; cd ../..; ",
             kDailyJob),
      {"part-00000-b", "rollback"});
}

TEST_P(DailyFolders, DaysThatStartAlikeByChanceAreAllTrained) {
  folder().Write("logs/d1.csv", "click,user\n0,a\n");
  folder().Write("logs/d2.csv", "click,user\n0,a\n1,b\n1,c\n");
  EXPECT_EQ(Trained(), 4);
  Ok("(echo click,user; yes 0,a | head -3000 || :; echo 1,d) >logs/d3.csv; sed '$s/d/e/' "
     "logs/d3.csv >logs/d4.csv");
  EXPECT_EQ(Trained(":", "--accept_day"), 6002);
}

TEST_P(DailyFolders, ParquetFilesAreKnownToo) {
  const std::optional<std::string> formats = FindData("formats");
  if (!formats || !std::filesystem::exists(BuildPath("hedgerow-parquet"))) {
    GTEST_SKIP() << "the real files or the Parquet helper are absent; see docs/development.md";
  }
  EXPECT_GT(Trained(StrCat("mkdir logs; cp '", *formats, "/taobao_encoded.parquet' logs/a")), 0);
  EXPECT_EQ(Trained("mv logs/a logs/b"), 0);
}

TEST_P(DailyFolders, EmptyDaysAreSkippedWithANote) {
  WriteDay("3.csv", 1);
  WriteDay("7.csv", 2);
  Ok("cd logs; gzip </dev/null >1.gz; head -1 3.csv >2.csv; cp 1.gz 4.gz; cp 2.csv 5.csv; : "
     ">6.csv");
  const Outcome outcome = Ok(kDailyJob);
  EXPECT_THAT(outcome.err, HasSubstr("Skipped 'logs/4.gz', which holds no examples"));
  EXPECT_THAT(outcome.err, HasSubstr("Skipped 'logs/5.csv', which holds no examples"));
  ExpectDays("logs/3.csv,logs/7.csv");
  EXPECT_EQ(Day(), 1);
  EXPECT_EQ(Trained(), 0);
  EXPECT_EQ(Trained("echo 1,u1,10,5 >>logs/5.csv"), 1);
}

TEST_P(DailyFolders, TheDaysOfTheFirstReleaseStayKnown) {
  Ok(StrCat("cp -r '", SourcePath("tests/compatibility/0.1.0"), "' old; cp -r old/models/ctr m; ",
            "mkdir logs; cp old/data/day2.csv logs"));
  const auto trained = [&](const char* before) {
    return Ok(StrCat(before, "; hedgerow daily ctr_dnn --train=logs --out=m --json"))
        .Json()["examples"];
  };
  EXPECT_EQ(trained("tail -3 old/data/day3.csv >>logs/day2.csv"), 3);
  EXPECT_EQ(trained("gzip <old/data/day1.csv >logs/day1.gz"), 0);
  EXPECT_EQ(trained("tail -10 old/data/test.csv >>logs/day2.csv; cp old/data/day3.csv logs"), 110);
  ExpectRefusal("hedgerow train lr --train=logs --out=m", {"3 days", "--overwrite"});
}

class DailyGuard : public DailyLogs {
 protected:
  static constexpr const char* kFlags =
      "--export=serving --standardise=price --ignore=row --batch_size=100";
};
INSTANTIATE_TEST_SUITE_P(Sizes, DailyGuard, ::testing::Values(3000));

TEST_P(DailyGuard, ABrokenDayIsNeitherKeptNorExportedUnlessItIsAccepted) {
  for (const int day : {1, 2, 3}) WriteDay(StrCat("d", day, ".csv"), day);
  Trained("mv logs/d3.csv good.csv", kFlags);
  const std::string before = Scores("m");
  for (const char* fault : {"$1 = 0", "$1 = 1 - $1"}) {
    ExpectRefusal(StrCat("awk -F, -v OFS=, 'NR > 1 { ", fault, " } 1' good.csv >logs/d3.csv; ",
                         kDailyJob, kFlags, " --save_every=7 --keep=1"),
                  {"logs/d3.csv", "loss", "the days before", "--accept_day"});
    EXPECT_EQ(Scores("m"), before) << fault;
    EXPECT_EQ(Scores("serving"), before) << fault;
  }
  EXPECT_EQ(Trained(":", StrCat(kFlags, " --accept_day")), Rows());
  EXPECT_NE(Scores("serving"), before);
}

TEST_P(DailyGuard, TheDriftOfRealLogsPasses) {
  const std::optional<std::string> news = FindData("news");
  const std::optional<std::string> criteo = FindData("criteo");
  if (!news || !criteo) GTEST_SKIP() << "the real logs are absent; see docs/development.md";
  EXPECT_EQ(Trained(StrCat("mkdir logs; split -d -l 500 '", *criteo, "/train.tsv' logs/")), 30000);
  Ok(StrCat("rm -r logs m; mkdir logs; zcat '", *news, "/clicks.csv.gz' >all.csv; ",
            "tail -n +2 all.csv | split -d -l 20000 - logs/; ",
            "for f in logs/*; do sed -i \"1i $(head -1 all.csv)\" $f; done"));
  EXPECT_EQ(Trained(), 278139);
}

}  // namespace
}  // namespace hedgerow::testing

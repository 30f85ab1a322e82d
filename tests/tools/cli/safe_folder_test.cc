// What a model's folder remembers, and what it refuses to lose.
#include <gmock/gmock.h>

#include "tests/support/click_rows.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class SafeFolder : public CommandTest {
 protected:
  SafeFolder() {
    for (int day = 1; day <= 4; ++day) {
      folder().Write(StrCat("logs/d", day, ".csv"), ClickLog(day * int64_t{1000}, 300));
    }
  }

  nlohmann::json JsonOf(const std::string& command) const { return Ok(command + " --json").Json(); }
  size_t States(const char* model) const {
    return JsonOf(StrCat("hedgerow verify ", model))["generations"].size();
  }
  std::string Scores(const char* model) const {
    return Ok(StrCat("hedgerow predict --data=logs/d1.csv ", model)).out;
  }
  // A run into `m` that saves along the way and then meets a bad line.
  void CutShort(const std::string& flags) const {
    const Outcome outcome = Shell(
        "(cat logs/d2.csv; echo bad) >cut.csv; "
        "hedgerow train fm --train=cut.csv --out=m --batch_size=50 --save_every=2 " +
        flags);
    EXPECT_THAT(outcome.err, HasSubstr("cut.csv:302"));
  }
};

TEST_F(SafeFolder, NothingReplacesADailyModelOrAnExportUnasked) {
  Ok("hedgerow daily lr --train=logs --out=m --export=serving --keep=7; "
     "hedgerow train lr --train=logs/d1.csv --out=other; cp -r m m0; cp -r serving serving0");
  for (const char* out : {"m", "serving"}) {
    for (const char* command :
         {"train lr --train=logs --out=", "train lr --train=logs --resume=other --out=",
          "merge other --out=", "erase other --keys=1 --out=", "export other --out=",
          "prune other --max_rows=1 --out=", "train lr --train=logs --export="}) {
      ExpectRefusal(StrCat("hedgerow ", command, out), {out, "--overwrite"});
    }
    ExpectRefusal(StrCat("hedgerow apply ", out, " other/hedgerow-000001"), {"--overwrite"});
  }
  ExpectRefusal("hedgerow daily lr --train=logs --out=serving", {"export", "--overwrite"});
  ExpectRefusal("hedgerow daily lr --train=logs/d4.csv --out=typo --export=serving",
                {"another model"});
  ExpectRefusal(
      "hedgerow daily lr --train=logs/d4.csv --out=typo >&2; hedgerow apply m typo/hedgerow-0*",
      {"`daily` model"});
  Ok("diff -r m m0; diff -r serving serving0");
  Ok("hedgerow export m --out=serving; hedgerow train lr --train=logs --resume=m --out=m; "
     "hedgerow train fm --train=logs --warm_start=m --out=m --export=serving");
  const std::string before = Scores("m");
  Ok("hedgerow train lr --train=logs --out=m --overwrite; hedgerow rollback m");
  EXPECT_EQ(Scores("m"), before);
}

TEST_F(SafeFolder, TrainingAgainCanBeRolledBackHoweverOftenItSaves) {
  Ok("hedgerow train lr --train=logs/d1.csv --out=m");
  const std::string first = Scores("m");
  for (const char* flags : {"", "--save_every=1", "--save_every=1 --resume=m",
                            "--eval=logs/d3.csv --patience=5 --epochs=4"}) {
    Ok(StrCat("hedgerow train lr --train=logs/d2.csv --out=m --batch_size=50 ", flags));
    EXPECT_NE(Scores("m"), first) << flags;
    Ok("hedgerow rollback m");
    EXPECT_EQ(Scores("m"), first) << flags;
  }
}

TEST_F(SafeFolder, ARunThatIsCutShortWaitsBesideTheFinishedModel) {
  Ok("hedgerow train lr --train=logs/d1.csv --out=m --keep=1");
  const std::string finished = Scores("m");
  CutShort("--deltas=1");
  EXPECT_EQ(Scores("m"), finished);
  Ok("cp -r m given_up; cp -r m other_files; hedgerow rollback given_up");
  EXPECT_EQ(Scores("given_up"), finished);
  EXPECT_EQ(Ok("ls given_up").out, "hedgerow-000001\nhedgerow-current\n");
  EXPECT_THAT(
      Ok("hedgerow train lr --train=logs/d3.csv --resume=other_files --out=other_files").err,
      HasSubstr("Resuming the finished model"));

  const std::string train = "hedgerow train fm --train=cut.csv --max_bad_lines=1 ";
  EXPECT_LT(JsonOf(train + "--resume=m --out=m")["examples"], 300);
  Ok(train + "--batch_size=50 --out=unbroken");
  EXPECT_EQ(JsonOf("hedgerow diff m unbroken")["equal"], true);
  EXPECT_EQ(Ok("ls -d m/hedgerow-0* | wc -l").out, "1\n");
}

TEST_F(SafeFolder, AFolderRemembersHowManyStatesToKeep) {
  Ok("hedgerow daily lr --train=logs/d1.csv --out=m --keep=3; hedgerow daily lr --train=logs "
     "--out=m");
  EXPECT_EQ(States("m"), 3);
  Ok("hedgerow merge m; hedgerow rollback m; hedgerow shrink m --days=9; hedgerow shrink m "
     "--days=8");
  EXPECT_EQ(States("m"), 4) << "the end of the day before stays too";
  Ok("hedgerow daily lr --train=logs --out=m; hedgerow daily lr --train=logs --out=m --keep=1");
  EXPECT_EQ(States("m"), 1);
  // A folder of the first release states no number, and shows it only by what it holds.
  Ok(StrCat("cp -r '", SourcePath("tests/compatibility/0.1.0"),
            "/models/chain' old; "
            "for i in 1 2; do hedgerow shrink old --days=9; done"));
  EXPECT_EQ(States("old"), 2);
}

TEST_F(SafeFolder, AModelRemembersItsOverridesAndShowsEachChange) {
  const std::string budget = "weights.table.max_keys";
  for (const char* program : {"lr", "models/lr.pbtxt"}) {
    const auto run = [&](int day, const std::string& flags) {
      return Ok(StrCat("hedgerow train ", program, " --out=m --json --train=logs/d", day, ".csv ",
                       flags));
    };
    run(1, StrCat("--set=", budget, "=100"));
    const Outcome kept = run(2, "--resume=m");
    EXPECT_EQ(kept.Json()["keys"], 95);
    EXPECT_THAT(kept.err, HasSubstr("Kept from the model: --set=" + budget));
    EXPECT_THAT(kept.err, Not(HasSubstr("changed")));
    EXPECT_EQ(run(3, "--warm_start=m").Json()["keys"], 95);
    EXPECT_THAT(
        run(3, StrCat("--resume=m --set=", budget, "=200")).err,
        ::testing::ContainsRegex("has changed:\n  - .*max_keys: 100.*\n  \\+ .*max_keys: 200"));
    EXPECT_GT(run(4, "--resume=m --unset=" + budget).Json()["keys"], 300);
    EXPECT_THAT(run(4, "--resume=m").err, Not(HasSubstr("Kept")));
  }
}

TEST_F(SafeFolder, AShippedNameMeansTheStoredProgramUntilAWarmStart) {
  Ok("sed 's/-1, 17/-1, 9/; s/1, 16/1, 8/' models/fm.pbtxt >older.pbtxt; "
     "hedgerow daily older.pbtxt --train=logs/d1.csv --out=m");
  const auto width = [&] { return JsonOf("hedgerow inspect m")["tables"]["embeddings"]["width"]; };
  Ok("hedgerow daily fm --train=logs/d2.csv --out=m; hedgerow train fm --train=logs/d3.csv "
     "--resume=m --out=m");
  EXPECT_EQ(width(), 9);
  ExpectRefusal("hedgerow daily lr --train=logs --out=m", {"which the model lacks"});
  Ok("hedgerow train fm --train=logs/d4.csv --warm_start=m --out=m");
  EXPECT_EQ(width(), 17);
}

TEST_F(SafeFolder, ChangingTheProgramKeepsTheDaysTheHistoryAndTheColumns) {
  Ok("mv logs/d4.csv .; hedgerow daily lr --train=logs --out=m --export=serving --keep=7 "
     "--dense=price "
     "--precision=fp16; mv d4.csv logs");
  const std::string schema = Ok("hedgerow schema m").out;
  Ok("hedgerow train fm --warm_start=m --out=m --end_day --train=logs/d4.csv");
  EXPECT_EQ(JsonOf("hedgerow daily fm --train=logs --out=m --export=serving")["examples"], 0);
  EXPECT_EQ(Ok("hedgerow schema m").out, schema);
  EXPECT_EQ(States("m"), 4);
  EXPECT_EQ(JsonOf("hedgerow inspect serving")["tables"]["embeddings"]["precision"], "fp16");
}

TEST_F(SafeFolder, HeldOutRowsStayHeldOut) {
  const std::string train = "hedgerow train lr --train=logs/d1.csv --out=m ";
  const nlohmann::json examples = JsonOf(train + "--holdout=0.2")["examples"];
  for (const char* flags : {"--resume=m", "--warm_start=m", "--resume=m --eval=logs/d2.csv"}) {
    EXPECT_EQ(JsonOf(train + flags)["examples"], examples) << flags;
  }
  const std::string eval = "hedgerow eval m --data=logs/d1.csv --holdout=";
  EXPECT_EQ(JsonOf(eval + "0.2")["examples"], 300 - examples.get<int>());
  ExpectRefusal(eval + "0.3", {"all but 0.2 of 'logs/d1.csv'"});
  ExpectRefusal(train + "--resume=m --holdout=0.3", {"all but 0.2"});
  ExpectRefusal(
      "sed 2d logs/d1.csv >edit.csv; hedgerow train lr --train=edit.csv --resume=m --out=m",
      {"edit.csv", "other rows"});
  EXPECT_EQ(JsonOf(train + "--resume=m --holdout=0")["examples"], 300);
  EXPECT_THAT(Ok(eval + "0.2").err, HasSubstr("a sample of its training data"));
  ExpectRefusal(train + "--resume=m --holdout=0.2", {"trained on all of"});
  ExpectRefusal("hedgerow train lr --train=logs --eval=logs/d4.csv", {"logs/d4.csv", "--eval"});
}

TEST_F(SafeFolder, TheRowsOfAnUnfinishedRunAreNotHeldOutLater) {
  CutShort("");
  ExpectRefusal("hedgerow train fm --train=cut.csv --max_bad_lines=1 --warm_start=m --holdout=0.2",
                {"trained on all of 'cut.csv'"});
}

TEST_F(SafeFolder, UnderPatienceTheResumedModelIsTheOneToBeat) {
  Ok("hedgerow train lr --train=logs/d1.csv --out=m --ignore=row; "
     "awk -F, -v OFS=, 'NR > 1 { $1 = 1 - $1 } 1' logs/d1.csv >worse.csv");
  const std::string before = Scores("m");
  const std::string resume =
      "hedgerow train lr --resume=m --eval=logs/d1.csv --patience=2 --stop_on=loss ";
  for (const char* flags : {"--out=m --epochs=9", "--out=new"}) {
    EXPECT_EQ(JsonOf(StrCat(resume, "--train=worse.csv --batch_size=10 ", flags))["best_epoch"], 0);
  }
  EXPECT_EQ(Scores("m"), before);
  EXPECT_EQ(Scores("new"), before);
  EXPECT_GT(JsonOf(resume + "--train=logs/d1.csv --epochs=9")["best_epoch"], 0);
}

TEST_F(SafeFolder, CountsThatHoldARowsLabelAreNotReadByItAgain) {
  const std::string train =
      "hedgerow train ctr_dnn --set=fc1.size=4 --set=fc2.size=4 --train=logs/d";
  Ok(StrCat(train, "1.csv --epochs=2 --out=twice; ", train, "1.csv --out=m; ", train,
            "1.csv --resume=m --out=m"));
  EXPECT_EQ(Scores("m"), Scores("twice"));
  ExpectRefusal(StrCat("head -200 logs/d1.csv >logs/d9.csv; ", train, "9.csv --resume=m"),
                {"their own"});
  ExpectRefusal(StrCat(train, "2.csv --resume=m --out=m >&2; ", train, "2.csv --resume=m --out=m"),
                {"logs/d2.csv", "their own"});
}

TEST_F(SafeFolder, AnErasedKeyIsGoneFromEveryStateAndFromTheNextExport) {
  const std::string daily =
      "hedgerow daily ctr_dnn --train=logs --out=m --export=serving --keep=9 --deltas=2";
  Ok(daily + " --set=fc1.size=4 --set=fc2.size=4 --set=embeddings.table.ctr.embedx_threshold=1");
  const auto has_user = [&](const char* model) {
    return Ok(StrCat("hedgerow inspect --text=user:u39 ", model)).out.contains("admitted");
  };
  ASSERT_TRUE(has_user("serving"));
  CutShort("--overwrite");
  EXPECT_EQ(JsonOf("hedgerow erase m --text=user:u39")["removed_keys"], 1);
  Ok("cp -r m draft; hedgerow train fm --train=cut.csv --max_bad_lines=1 --resume=draft "
     "--out=draft");
  Ok(daily);
  EXPECT_FALSE(has_user("serving"));
  for (size_t states = States("m"); states > 1; states = States("m")) {
    Ok("hedgerow rollback m");
    EXPECT_FALSE(has_user("m"));
  }
  EXPECT_EQ(JsonOf("hedgerow inspect m")["step"], 1);
}

TEST_F(SafeFolder, AnErasingDeltaStillFeedsACopy) {
  Ok("hedgerow daily lr --train=logs --out=m --deltas=9; hedgerow apply copy m/hedgerow-0*; "
     "hedgerow erase m --text=user:u39 --deltas=9; hedgerow apply copy $(ls -d m/hedgerow-0* | "
     "tail -1); "
     "hedgerow erase copy --text=user:u39; hedgerow shrink m --days=2 --deltas=9; "
     "hedgerow apply copy m/hedgerow-0*; hedgerow verify copy");
  EXPECT_EQ(JsonOf("hedgerow diff m copy")["equal"], true);
}

TEST_F(SafeFolder, AServerCatchesUpWithAnExportThatHasBeenErasedIn) {
  const std::string daily = "hedgerow daily lr --train=logs --out=m --export=s --deltas=9; ";
  Ok(StrCat("mv logs/d4.csv .; ", daily, "hedgerow apply srv s/hedgerow-0*; ",
            "for f in m s; do hedgerow erase $f --text=user:u39; done; mv d4.csv logs; ", daily,
            "hedgerow apply srv s/hedgerow-0*"));
  EXPECT_EQ(JsonOf("hedgerow diff srv s")["equal"], true);
}

TEST_F(SafeFolder, ApplyRefusesAnOlderExportButTakesOneThatUndoesADay) {
  Ok("hedgerow daily lr --train=logs --out=m --export=s --keep=9; hedgerow apply srv "
     "s/hedgerow-000003");
  ExpectRefusal("hedgerow apply srv s/hedgerow-000001", {"older", "--overwrite"});
  ExpectRefusal("hedgerow apply srv s/hedgerow-000004 s/hedgerow-000002", {"000002", "older"});
  Ok("hedgerow rollback m --to=1; hedgerow export m --out=s; hedgerow apply srv s/hedgerow-000005");
  EXPECT_EQ(Scores("srv"), Scores("m"));
  ExpectRefusal("hedgerow apply srv s/hedgerow-000004", {"older"});
  Ok("hedgerow apply srv s/hedgerow-000004 --overwrite; hedgerow export m --out=elsewhere "
     "--precision=fp16");
  ExpectRefusal("hedgerow apply srv elsewhere/hedgerow-000001", {"older"});
}

TEST_F(SafeFolder, ShrinkingTwiceDecaysOnce) {
  Ok("hedgerow train ctr_dnn --set=fc1.size=4 --set=fc2.size=4 --train=logs/d1.csv --out=m; "
     "cp -r m trained; hedgerow shrink m; cp -r m once; hedgerow shrink m");
  EXPECT_EQ(JsonOf("hedgerow diff m once")["equal"], true);
  EXPECT_NE(Scores("m"), Scores("trained"));
}

TEST_F(SafeFolder, RollingBackNeedsNoRoomOnTheDisk) {
  Ok("hedgerow daily lr --train=logs/d1.csv --out=m");
  const std::string first = Scores("m");
  Ok("hedgerow daily lr --train=logs --out=m --keep=9; "
     "(trap '' XFSZ; ulimit -f 0; hedgerow rollback m --to=1 2>&1) | cat");
  EXPECT_EQ(Scores("m"), first);
  EXPECT_EQ(JsonOf("hedgerow daily lr --train=logs --out=m")["examples"], 900);
  EXPECT_EQ(States("m"), 4);
  EXPECT_THAT(Ok("ls m").out, Not(HasSubstr("undo")));
}

TEST_F(SafeFolder, NothingIsMoreReadableThanWhatItIsMadeFrom) {
  const auto open_to_others = [&](const char* paths) {
    return Ok(StrCat("find ", paths, " -perm /044")).out;
  };
  Ok("umask 022; chmod 600 logs/d1.csv; chmod 644 logs/d2.csv; "
     "hedgerow daily lr --train=logs --out=m --export=s; hedgerow merge m --out=merged; "
     "hedgerow apply srv s/hedgerow-0*; hedgerow export m --out=s2; "
     "hedgerow train lr --train=logs/d2.csv --warm_start=m --out=warm; "
     "hedgerow predict m --data=logs/d1.csv --ids=user --cache=cache");
  EXPECT_EQ(open_to_others("m s merged srv s2 warm cache/*"), "");
  Ok("umask 022; chmod -R a+rX s; hedgerow export m --out=s; hedgerow train lr --train=logs/d2.csv "
     "--out=open");
  EXPECT_EQ(Ok("find s open ! -perm -044").out, "");
  Ok("umask 022; chmod -R go= open; hedgerow train lr --train=logs/d2.csv --resume=open "
     "--out=open");
  EXPECT_EQ(open_to_others("open"), "");
}

}  // namespace
}  // namespace hedgerow::testing

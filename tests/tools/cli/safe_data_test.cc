#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/idx_files.h"
#include "tests/support/mpi_command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Labels that say nothing of their users and items.
std::string RandomClicks(int rows, int users, uint32_t seed) {
  std::mt19937 random(seed);
  std::string text = "click,user,item\n";
  for (int i = 0; i < rows; ++i) {
    text += StrCat(random() % 2);
    text += StrCat(",u", random() % users);
    text += StrCat(",i", random() % 20, "\n");
  }
  return text;
}

class SafeData : public CommandTest {
 protected:
  static std::string Ctr(const std::string& flags) {
    return StrCat("hedgerow train models/ctr_dnn.pbtxt --set=fc1.size=8 --set=fc2.size=8 --json ",
                  flags, ";");
  }
  static std::string Lr(const std::string& flags) {
    return StrCat("hedgerow train models/lr.pbtxt --json ", flags, ";");
  }
  bool Equal(const char* a, const char* b) const {
    return Ok(StrCat("hedgerow diff --json ", a, " ", b)).Json()["equal"];
  }
};

TEST_F(SafeData, LaterEpochsLearnNothingFromRandomLabels) {
  folder().Write("log.csv", RandomClicks(10000, 2500, 1));
  const nlohmann::json result = Ok("hedgerow train models/ctr_dnn.pbtxt --train=log.csv --json "
                                   "--holdout=0.2 --epochs=3 --batch_size=128")
                                    .Json();
  EXPECT_NEAR(result["loss"].get<double>(), std::log(2), 0.01);
  EXPECT_NEAR(result["eval"]["logloss"].get<double>(), std::log(2), 0.01);
}

// The model `old` has been trained on old.csv, and has decayed once since.
class LaterEpochs : public SafeData {
 protected:
  LaterEpochs() {
    folder().Write("old.csv", RandomClicks(300, 40, 1));
    folder().Write("new.csv", RandomClicks(300, 60, 2));
    Ok(Ctr("--train=old.csv --end_day --out=old"));
  }

  static std::string Resume(const std::string& flags) {
    return Ctr("--train=new.csv --batch_size=100 " + flags);
  }
  nlohmann::json Table(const char* model, const char* flags = "") const {
    return Ok(StrCat("hedgerow inspect --json ", model, " ", flags)).Json()["tables"]["embeddings"];
  }
};

TEST_F(LaterEpochs, CountEachRowOnceOnTopOfTheHistory) {
  Ok(Resume("--resume=old --out=once") + Resume("--resume=old --epochs=3 --out=thrice"));
  for (const char* key : {"--text=item:i3", "--text=user:u7", "--text=user:u50"}) {
    const nlohmann::json once = Table("once", key);
    const nlohmann::json thrice = Table("thrice", key);
    EXPECT_GT(once.at("show"), 0);
    EXPECT_EQ(thrice["show"], once["show"]) << key;
    EXPECT_EQ(thrice["click"], once["click"]) << key;
    EXPECT_EQ(thrice["state"]["ctr.delta_score"], once["state"].at("ctr.delta_score")) << key;
  }
  EXPECT_EQ(Table("thrice")["state"], Table("once")["state"]) << "nothing more is saved";
}

TEST_F(LaterEpochs, EachBeginWithTheRowsOfTheFirst) {
  // With a network that stands still, every epoch must be the same.
  std::string flags = "--resume=old --set=embeddings.table.entry.count_filter=3";
  for (const char* optimizer : {"train", "linear.w.param", "linear.b.param"}) {
    flags += StrCat(" --set=", optimizer, ".optimizer.learning_rate=0");
  }
  EXPECT_EQ(Ok(Resume(flags + " --out=once")).Json()["loss"],
            Ok(Resume(flags + " --out=twice --epochs=2")).Json()["loss"]);
  for (const char* table : {"embeddings", "embeddings.vector8"}) {
    const std::string rows = StrCat("hedgerow export_rows --out=- --table=", table);
    EXPECT_EQ(Ok(rows + " twice").out, Ok(rows + " once").out);
  }
}

TEST_F(LaterEpochs, ResumeFromAnySaveToTheSameBits) {
  Ok("cp -r old whole;" +
     Resume("--resume=whole --out=whole --epochs=2 --save_every=1 --keep=9 --deltas=9"));
  for (int generation = 2; generation <= 7; ++generation) {
    Ok(StrCat("rm -rf m; cp -r whole m; hedgerow rollback m --to=", generation, ";",
              Resume("--resume=m --out=m")));
    EXPECT_TRUE(Equal("m", "whole")) << generation;
  }
  Ok("cp -r old delta;" + Resume("--resume=delta --out=delta --epochs=2 --deltas=9"));
  EXPECT_TRUE(Equal("delta", "whole"));
  Ok("hedgerow rollback whole --to=3; hedgerow export whole --out=served");
  EXPECT_THAT(Table("whole")["state"].dump(), HasSubstr("start."));
  EXPECT_THAT(Table("served")["state"].dump(), Not(HasSubstr("start.")));
}

TEST_F(LaterEpochs, OnOtherFilesStartFromWhereAnUnfinishedRunStopped) {
  folder().Write("other.csv", RandomClicks(300, 40, 3));
  const std::string other = "--train=other.csv --batch_size=10 --epochs=2 --resume=m ";
  Ok(Resume("--resume=old --out=m --epochs=2 --save_every=2 --keep=9") +
     "hedgerow rollback m --to=1;" + Ctr(other + "--out=whole") +
     Ctr(other + "--out=m --save_every=4 --keep=99 --deltas=99"));
  const nlohmann::json generations = Ok("hedgerow inspect m --json").Json()["generations"];
  ASSERT_EQ(generations[1]["delta"], true);
  Ok(StrCat("hedgerow rollback m --to=", generations[1]["generation"].dump(), ";",
            Ctr(other + "--out=m")));
  EXPECT_TRUE(Equal("m", "whole"));
}

TEST_F(LaterEpochs, CannotBeAddedToAnUnfinishedRunThatKeptNoRows) {
  Ok(Resume("--resume=old --out=m --save_every=2 --keep=2") + "hedgerow rollback m");
  ExpectRefusal(Resume("--resume=m --epochs=2"), {"own labels", "--epochs=1"});
}

TEST_F(LaterEpochs, LeaveTheBestEpochAsARunOfThatLengthDoes) {
  const std::string flags = "--set=embeddings.table.max_bytes=5000 --eval=old.csv ";
  const int best = Ok(Resume(flags + "--epochs=50 --patience=1 --out=best")).Json()["best_epoch"];
  ASSERT_LT(best, 49);
  Ok(Resume(StrCat(flags, "--out=short --epochs=", best)));
  EXPECT_TRUE(Equal("best", "short"));
}

TEST_F(LaterEpochs, EndNoDayAgain) {
  const std::string days =
      "--train=new.csv,old.csv --day_per_file "
      "--set=embeddings.table.ctr.delete_after_unseen_days=2 ";
  Ok("(echo click,user,item; echo 1,early,i1; echo 1,early,i1) > early.csv;" +
     Ctr("--train=early.csv --end_day --out=m") + Ctr(days + "--resume=m --out=m --epochs=3"));
  const nlohmann::json early = Table("m", "--text=user:early");
  EXPECT_NEAR(early.at("click").get<double>(), 2 * 0.98 * 0.98 * 0.98, 1e-5);
}

using SafeDataOnRanks = MpiCommandTest;

TEST_F(SafeDataOnRanks, LaterEpochsCountEachRowOnce) {
  const std::string train = "train models/ctr_dnn.pbtxt --train=train.tsv --batch_size=500 ";
  Ok("hedgerow " + train + "--out=once; " + On(2, train + "--epochs=2 --out=twice"));
  const auto row = [&](const char* model) {
    return Ok(StrCat("hedgerow inspect --json --text=C9:$(head -1 train.tsv | cut -f23) ", model))
        .Json()["tables"]["embeddings"];
  };
  EXPECT_EQ(row("twice").at("show"), row("once").at("show"));
}

TEST_F(SafeData, ALoneLeapInTimeIsABadLine) {
  folder().Write("clean.csv", "click,t,u\n1,2026-03-01,a\n1,2026-03-01,b\n");
  Ok("(cat clean.csv; echo 1,2062-03-01,c) > log.csv");
  ExpectRefusal(Ctr("--train=log.csv --time=t"), {"log.csv:4", "2062-03-01"});
  const Outcome skipped = Ok(Ctr("--train=log.csv --time=t --max_bad_lines=1 --out=skipped"));
  EXPECT_THAT(skipped.err, HasSubstr("Skipped 1 bad line"));
  Ok(Ctr("--train=clean.csv --time=t --out=clean"));
  EXPECT_TRUE(Equal("skipped", "clean"));
}

TEST_F(SafeData, APauseInTheLogAgesTheTables) {
  folder().Write("log.csv",
                 "click,t,u\n1,2026-03-01,a\n1,2026-03-01,b\n1,2026-06-01,c\n1,2026-06-01,d\n");
  EXPECT_EQ(Ok(Ctr("--train=log.csv --time=t")).Json()["shrunk"]["keys"], 2);
}

TEST_F(SafeData, LinesSkippedForTheirTimeShiftNoHeldOutRow) {
  Ok("(echo click,t,u; for i in $(seq 200); do echo 1,2026-03-01,u$i; echo 0,2026-03-01,v$i; done) "
     "| sed -e '20i 1,2062-03-01,x' -e '40i 1,soon,x' > log.csv");
  const nlohmann::json result =
      Ok(Lr("--train=log.csv --time=t --max_bad_lines=2 --holdout=0.2")).Json();
  EXPECT_EQ(result["eval"]["auc"], 0.5) << "no held-out user is known";
}

// 200 files of 3 rows, each row with a user of its own.
class ShortFiles : public SafeData {
 protected:
  ShortFiles() {
    for (int file = 0; file < 200; ++file) {
      std::string text = "click,user\n";
      for (int row = 3 * file; row < 3 * file + 3; ++row) text += StrCat(row % 2, ",u", row, "\n");
      folder().Write(StrCat("logs/", file, ".csv"), text);
    }
  }
};

TEST_F(ShortFiles, GiveTheirShareToAHoldout) {
  for (const double share : {0.1, 0.9}) {
    const nlohmann::json result = Ok(Lr(StrCat("--train=logs --holdout=", share))).Json();
    EXPECT_NEAR(result["eval"]["examples"].get<double>(), 600 * share, 20);
    EXPECT_EQ(result["examples"].get<int>() + result["eval"]["examples"].get<int>(), 600);
    EXPECT_EQ(result["eval"]["auc"], 0.5) << "no held-out user is known";
  }
}

TEST_F(ShortFiles, HoldOutTheSameRowsHoweverTheyAreStored) {
  const nlohmann::json held = Ok(Lr("--train=logs --holdout=0.1 --out=m")).Json()["eval"];
  Ok("mkdir moved; for i in $(seq 0 199); do cp logs/$i.csv moved/$((999 - i)); done\n"
     "sed -i 1d moved/8[0-4]*; sed -i 's/$/\\r/' moved/8[4-9]*; gzip moved/9[0-4]*");
  for (const char* cache : {"", "--cache=c", "--cache=c"}) {
    const nlohmann::json result =
        Ok(Lr(StrCat("--train=moved --resume=m --holdout=0.1 --seed=7 ", cache))).Json()["eval"];
    EXPECT_EQ(result["examples"], held["examples"]) << cache;
    EXPECT_EQ(result["auc"], 0.5) << cache;
  }
}

TEST_F(SafeData, AFolderWithATestSetIsRefusedForTraining) {
  WriteImages(folder(), "mnist/train", 20, 28);
  WriteImages(folder(), "mnist/t10k", 10, 28);
  ExpectRefusal("hedgerow train models/lenet_300_100.pbtxt --train=mnist",
                {"mnist/train-images-idx3-ubyte", "mnist/t10k-images-idx3-ubyte"});
  for (const char* name : {"a/train.csv", "a/test.csv", "b/Training/0.csv", "b/val/0.csv",
                           "ab_test/train1.csv", "ab_test/train2.csv", "ab_test/latest.csv"}) {
    folder().Write(name, RandomClicks(10, 5, 1));
  }
  ExpectRefusal(Lr("--train='a/*.csv'"), {"a/train.csv", "a/test.csv"});
  ExpectRefusal(Lr("--train=b"), {"b/Training/0.csv", "b/val/0.csv"});
  ExpectRefusal("hedgerow daily models/lr.pbtxt --train=a --out=d", {"a/test.csv"});
  EXPECT_EQ(Ok(Lr("--train=ab_test")).Json()["examples"], 30);
  EXPECT_EQ(Ok(Lr("--train=a/train.csv,a/test.csv --out=m")).Json()["examples"], 20);
  EXPECT_EQ(Ok("hedgerow eval m --data=a --json").Json()["examples"], 20);
}

TEST_F(SafeData, CopiesInAFolderAreReadOnce) {
  folder().Write("logs/d1.csv", RandomClicks(10, 5, 1));
  Ok("gzip -k logs/d1.csv; ln -s d1.csv logs/latest.csv");
  const auto examples = [&](const char* files) {
    return Ok(Lr(StrCat("--train=", files))).Json()["examples"];
  };
  EXPECT_EQ(examples("logs"), 10);
  EXPECT_EQ(examples("./logs/d1.csv,logs,'logs/*.gz'"), 10);
  EXPECT_EQ(examples("logs/d1.csv,logs/d1.csv"), 20);
  folder().Write("logs/d1.csv", RandomClicks(10, 5, 2));
  EXPECT_EQ(examples("logs"), 20) << "an archive with other content is no copy";
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

// A model whose AUC on test.csv peaks in the third epoch. The weight of `slow` passes those of `c`,
// `a` and `b` in the epochs 2, 3 and 4, and the last of those moves is wrong.
class PatienceFlag : public CommandTest {
 protected:
  PatienceFlag() {
    folder().Write("p.pbtxt", R"(
      data { label: "label" sparse: "ids" shuffle_buffer: 50 }
      var { name: "w" type: SELECTED_ROWS shape: [-1, 1] table { shards: 1 shrink_days: 1 }
            param { initializer { type: "fill_constant" value: 0 } } }
      op { type: "lookup_sparse_table" input: ["w", "ids"] output: "rows" }
      op { type: "sequence_pool" input: "rows" output: "logit" attr { name: "level" i: 0 } }
      op { type: "sigmoid" input: "logit" output: "p" }
      op { type: "log_loss" input: ["logit", "label"] output: "loss" attr { name: "reduction" s: "sum" } }
      train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.4 } }
      predict { output: "p" })");
    folder().Write("train.csv", Table({{"1,slow", 1},
                                       {"1,a", 5},
                                       {"0,a", 3},
                                       {"1,b", 7},
                                       {"0,b", 4},
                                       {"1,c", 4},
                                       {"0,c", 3}}));
    folder().Write("test.csv",
                   Table({{"1,slow", 1}, {"0,a", 1}, {"1,b", 1}, {"0,c", 1}, {"0,slow", 1}}));
  }

  static std::string Table(const std::vector<std::pair<const char*, int>>& lines) {
    std::string text = "label,key\n";
    for (const auto& [line, times] : lines) {
      for (int i = 0; i < times; ++i) text += StrCat(line, "\n");
    }
    return text;
  }
  static std::string Command(const std::string& flags) {
    return "hedgerow train p.pbtxt --train=train.csv --json " + flags;
  }
  nlohmann::json Train(const std::string& flags) const {
    return Ok(Command("--eval=test.csv " + flags)).Json();
  }
  // Of the head's files.
  std::string Bytes(const char* model) const {
    return Ok(StrCat("cat $(ls -d ", model, "/hedgerow-[0-9]* | tail -1)/* | cksum")).out;
  }
};

TEST_F(PatienceFlag, SavesExportsAndReportsWhatAShorterRunWould) {
  const nlohmann::json shorter = Train("--epochs=3 --out=short --export=short.s");
  EXPECT_EQ(shorter["best_epoch"], nullptr);
  const std::pair<const char*, int> runs[] = {{"--epochs=40 --patience=2 --save_every=1", 5},
                                              {"--epochs=4 --patience=9 --deltas=5 --keep=9", 4},
                                              {"--epochs=3 --patience=1", 3}};
  const std::string model = Bytes("short");
  const std::string served = Bytes("short.s");
  for (const auto& [flags, epochs] : runs) {
    const nlohmann::json result = Train(StrCat(flags, " --out=m --export=s"));
    EXPECT_EQ(result["epochs"], epochs) << flags;
    EXPECT_EQ(result["best_epoch"], 3) << flags;
    for (const char* key : {"eval", "loss", "keys", "progressive"}) {
      EXPECT_EQ(result[key], shorter[key]) << flags;
    }
    EXPECT_EQ(Bytes("m"), model) << flags;
    EXPECT_EQ(Bytes("s"), served) << flags;
    Ok("rm -r s");
  }
}

TEST_F(PatienceFlag, NeedsNoOutAndEndsTheBestEpochsDay) {
  const nlohmann::json shorter = Train("--epochs=3 --end_day --out=short --export=short.s");
  EXPECT_EQ(Train("--epochs=40 --patience=2")["eval"], shorter["eval"]);
  Train("--epochs=40 --patience=2 --end_day --out=m");
  EXPECT_EQ(Bytes("m"), Bytes("short"));
  Ok("mkdir tmp; TMPDIR=tmp " +
     Command("--eval=test.csv --epochs=40 --patience=2 --end_day --export=s; rmdir tmp"));
  EXPECT_EQ(Bytes("s"), Bytes("short.s"));
}

TEST_F(PatienceFlag, ARunThatDiedAfterAnySaveResumesToTheSameEnd) {
  const nlohmann::json unbroken =
      Train("--epochs=40 --patience=2 --out=whole --keep=9 --save_every=1");
  const std::string model = Bytes("whole");
  // Within the first epoch, at its end, and at the end of the best.
  for (const int generation : {1, 2, 4}) {
    Ok(StrCat("rm -rf m; cp -r whole m; hedgerow rollback m --to=", generation));
    const nlohmann::json resumed = Train("--resume=m --out=m");
    for (const char* key : {"eval", "epochs", "best_epoch"}) EXPECT_EQ(resumed[key], unbroken[key]);
    EXPECT_EQ(Bytes("m"), model) << generation;
  }
  ExpectRefusal("hedgerow rollback whole; " + Command("--resume=whole"), {"resumed run", "--eval"});
}

TEST_F(PatienceFlag, ASignalLeavesTheBestEpoch) {
  const Outcome stopped =
      Shell(Command("--eval=test.csv --epochs=1000000 --patience=1000000 --out=m 2>notes & ") +
            "until grep -qs 'Epoch 5' notes; do kill -0 $!; sleep 0.02; done; kill $!; wait $!");
  EXPECT_EQ(stopped.status, 1);
  EXPECT_THAT(Ok("tail -1 notes").out, HasSubstr("number 3, is saved in m"));
  EXPECT_EQ(Ok("hedgerow eval m --data=test.csv --json").Json(), Train("--epochs=3")["eval"]);
}

TEST_F(PatienceFlag, GoesByTheLossWithoutAnAuc) {
  folder().Write("ones.csv", Table({{"1,slow", 2}}));
  const Outcome outcome = Ok(Command("--eval=ones.csv --epochs=6 --patience=1"));
  EXPECT_THAT(outcome.err, HasSubstr("goes by the loss"));
  EXPECT_EQ(outcome.Json()["best_epoch"], 6);
}

TEST_F(PatienceFlag, ABrokenLineOfTheEvaluationDoesNotCostTheEpoch) {
  folder().Write("broken.csv", Table({{"1,a", 1100}, {"maybe,a", 1}}));
  ExpectRefusal(Command("--eval=broken.csv --epochs=40 --patience=2 --out=m"),
                {"epoch 1", "broken.csv:1102"});
  EXPECT_EQ(Train("--resume=m")["eval"], Train("--epochs=3")["eval"]);
}

TEST_F(PatienceFlag, ARunThatDivergesSaysWhereTheBestEpochIs) {
  const Outcome outcome = Shell(Command(
      "--eval=test.csv --epochs=9 --patience=9 --out=m --set=train.optimizer.learning_rate=1e38"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("number 1, is saved in m"));
}

TEST_F(PatienceFlag, RefusesWhatItCannotCompare) {
  ExpectRefusal(Command("--epochs=3 --patience=2"), {"--patience", "--holdout"});
  ExpectRefusal(Command("--epochs=3 --patience=2 --eval=- <test.csv"), {"stream"});
  ExpectRefusal(Command("--patience=0 --eval=test.csv"), {"--patience", "from 1"});
  const Outcome once = Ok(Command("--patience=2 --eval=- <test.csv"));
  EXPECT_EQ(once.Json()["best_epoch"], 1);
  EXPECT_THAT(once.err, HasSubstr("with --epochs"));
  EXPECT_LT(Ok(Command("--epochs=99 --patience=2 --holdout=0.4")).Json()["epochs"], 99);
}

}  // namespace
}  // namespace hedgerow::testing

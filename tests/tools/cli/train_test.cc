#include <gmock/gmock.h>

#include <cmath>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class TrainCommand : public CommandTest {
 protected:
  TrainCommand() {
    Ok("hedgerow synth --rows=2048 --out=a.tsv; hedgerow synth --rows=700 --first_row=2048 "
       "--out=b.tsv");
  }

  std::string Predictions(const char* model) const {
    return Ok(StrCat("hedgerow predict ", model, " --data=b.tsv")).out;
  }
  std::string Fingerprint(const char* model) const {
    return Ok(StrCat("cat ", model, "/hedgerow-[0-9]*/* | cksum")).out;
  }
};

TEST_F(TrainCommand, ASavedModelScoresAsTheTrainedOneDid) {
  const nlohmann::json trained =
      Ok("hedgerow train models/fm.pbtxt --train=a.tsv --eval=b.tsv --out=m --epochs=2 --json")
          .Json();
  EXPECT_EQ(trained["examples"], 4096);
  EXPECT_GT(trained["examples_per_second"], 0);
  EXPECT_EQ(trained["eval"]["examples"], 700);
  EXPECT_EQ(Ok("hedgerow eval m --data=b.tsv --json").Json(), trained["eval"]);
  int64_t keys = 0;
  const nlohmann::json inspected = Ok("hedgerow inspect m --json").Json();
  for (const nlohmann::json& table : inspected["tables"]) keys += table["keys"].get<int64_t>();
  EXPECT_EQ(trained["keys"], keys);
}

TEST_F(TrainCommand, PredictionsAgreeWithTheMetricsAndNeedNoLabel) {
  const double logloss =
      Ok("hedgerow train models/lr.pbtxt --train=a.tsv --eval=b.tsv --out=m --json")
          .Json()["eval"]["logloss"];
  const std::string before = Fingerprint("m");
  const std::string predictions = Predictions("m");
  const std::vector<std::string> lines = Split(Trim(predictions), '\n');
  const std::vector<std::string> labels = Split(Trim(Ok("cut -f1 b.tsv").out), '\n');
  ASSERT_EQ(lines.size(), 700);
  double total = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    total -= std::log(labels[i] == "1" ? std::stod(lines[i]) : 1 - std::stod(lines[i]));
  }
  EXPECT_NEAR(total / 700, logloss, 1e-6);
  EXPECT_EQ(Ok("cut -f2- b.tsv | hedgerow predict m --data=-").out, predictions);
  EXPECT_EQ(Fingerprint("m"), before);
}

TEST_F(TrainCommand, ResumingEqualsAnUnbrokenRun) {
  Ok("hedgerow train models/fm.pbtxt --train=a.tsv,b.tsv --out=whole --seed=5;"
     "hedgerow train models/fm.pbtxt --train=a.tsv --out=parts --seed=5;"
     "hedgerow train models/fm.pbtxt --train=- --resume=parts --out=parts <b.tsv");
  EXPECT_EQ(Predictions("parts"), Predictions("whole"));
  ExpectRefusal("hedgerow train models/deepfm.pbtxt --train=a.tsv --resume=parts", {"fc1"});
}

TEST_F(TrainCommand, AnExpandedProgramTrainsTheSameModel) {
  Ok("hedgerow check models/deepfm.pbtxt --expand --set=fc1.size=8 --set=fc2.size=8 >plain.pbtxt;"
     "hedgerow train plain.pbtxt --train=b.tsv --out=plain;"
     "hedgerow train models/deepfm.pbtxt --set=fc1.size=8 --set=fc2.size=8 --train=b.tsv "
     "--out=short");
  EXPECT_EQ(Predictions("plain"), Predictions("short"));
}

TEST_F(TrainCommand, AFailedRunLeavesTheOldModel) {
  const std::string train = "hedgerow train models/lr.pbtxt --out=m ";
  Ok(train + "--train=a.tsv; (cat a.tsv; printf '1\\tbroken\\n') >broken.tsv; touch empty.tsv");
  const std::string before = Fingerprint("m");
  ExpectRefusal(train + "--train=broken.tsv", {"broken.tsv:2049"});
  ExpectRefusal(train + "--train=empty.tsv", {"no examples"});
  ExpectRefusal(train + "--train=b.tsv --eval=absent.tsv", {"--eval", "absent.tsv"});
  ExpectRefusal(train + "--train=b.tsv --eval=empty.tsv", {"--eval", "no examples"});
  ExpectRefusal(train + "--train=- --epochs=2 <b.tsv", {"only once"});
  const Outcome diverged =
      Shell(train + "--train=a.tsv --set='train.optimizer={type: \"sgd\" learning_rate: 1e38}'");
  EXPECT_EQ(diverged.status, 1);
  EXPECT_THAT(diverged.err, HasSubstr("'loss'"));
  EXPECT_EQ(Shell("ulimit -f 8; " + train + "--train=b.tsv").status, 1);
  EXPECT_EQ(Fingerprint("m"), before);
}

TEST_F(TrainCommand, WarnsOfAnEmptyFileAmongOthers) {
  EXPECT_THAT(Ok("touch e.tsv; hedgerow train models/lr.pbtxt --train=b.tsv,e.tsv").err,
              HasSubstr("'e.tsv' holds no examples"));
}

TEST_F(TrainCommand, RefusesWhatItCannotUse) {
  Ok("mkdir mine; touch mine/notes.txt");
  ExpectRefusal("hedgerow train models/lr.pbtxt --train=a.tsv --out=mine", {"notes.txt"});
  ExpectRefusal("hedgerow eval mine --data=a.tsv", {"mine"});
  ExpectRefusal("hedgerow train models/lr.pbtxt --train=a.tsv --set=train=", {"no `train`"});
  ExpectRefusal("hedgerow train models/lr.pbtxt --train=a.tsv --eval=b.tsv --set=predict=",
                {"no `predict`"});
  ExpectRefusal(
      "(cat models/lr.pbtxt; echo 'var { name: \"label\" shape: [-1, 1] }') >p.pbtxt;"
      "hedgerow train p.pbtxt --train=a.tsv --set=data.label=",
      {"'label'", "nothing gives it"});
}

TEST_F(TrainCommand, TrainsThroughAPlugIn) {
  const std::string plugin = StrCat(" --plugin='", BuildPath("swish_plugin.so"), "'");
  Ok("sed 's/\"wide\", \"bias\"/\"smooth\", \"bias\"/; "
     "/name: \"linear\" type/i op { type: \"swish\" input: \"wide\" output: \"smooth\" }' "
     "models/lr.pbtxt >p.pbtxt");
  const std::string train =
      "hedgerow train p.pbtxt --train=a.tsv --eval=a.tsv --epochs=5 --batch_size=64 --out=m --json";
  ExpectRefusal(train, {"'swish'"});
  // Only the table, behind the plug-in, can learn these rows by heart.
  EXPECT_GT(Ok(train + plugin).Json()["eval"]["auc"], 0.8);
  ExpectRefusal("hedgerow eval m --data=b.tsv", {"'swish'", "--plugin"});
  Ok("hedgerow eval m --data=b.tsv" + plugin);
}

TEST_F(TrainCommand, DrawsABarOnATerminalOnly) {
  const std::string train = "hedgerow train models/lr.pbtxt --train=a.tsv";
  EXPECT_THAT(Ok(train).err, Not(HasSubstr("\r")));
  EXPECT_THAT(
      Ok("TERM=xterm script -qec '" + train + "' /dev/null").out,
      ::testing::ContainsRegex(R"(\[=+ +\] .*/s  loss 0\.[0-9]+  AUC 0\.[0-9]+  [0-9]+s left)"));
}

}  // namespace
}  // namespace hedgerow::testing

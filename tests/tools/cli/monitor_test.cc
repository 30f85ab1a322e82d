#include <gmock/gmock.h>

#include <cstring>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// Commands in a folder that holds three narrow tables of 300 examples: logs/0.tsv to logs/2.tsv.
class Monitoring : public CommandTest {
 protected:
  Monitoring() {
    Ok("mkdir logs");
    for (int file = 0; file < 3; ++file) {
      std::string text = "label\tuser\titem\n";
      for (int i = file * 300; i < (file + 1) * 300; ++i) {
        text += StrCat(i % 7 + i % 5 > 6 ? 1 : 0, "\tu", i % 7, "\ti", i % 11, "\n");
      }
      folder().Write(StrCat("logs/", file, ".tsv"), text);
    }
  }

  std::string Weights(const char* model) const {
    return Ok(StrCat("cat ", model, "/*/{table,par}* | cksum")).out;
  }
  static std::string Train(const std::string& flags) {
    return "hedgerow train models/lr.pbtxt --train=logs/0.tsv --batch_size=100 --json " + flags;
  }
  std::string Read(const std::string& name) const { return ReadFile(folder().Path(name)); }
  std::vector<nlohmann::json> Events(const char* kind) const {
    std::vector<nlohmann::json> events;
    for (const std::string& line : Split(Trim(Read("log")), '\n')) {
      nlohmann::json event = nlohmann::json::parse(line);
      if (event["event"] == kind) events.push_back(std::move(event));
    }
    return events;
  }
};

TEST_F(Monitoring, ProgressiveValidationScoresEachBatchBeforeTrainingOnIt) {
  const std::string train =
      "hedgerow train models/lr.pbtxt --set=weights.param.optimizer.learning_rate=1 "
      "--batch_size=300 --json --train=logs/0.tsv";
  const nlohmann::json second = Ok(train + " --eval=logs/1.tsv").Json()["eval"];
  const nlohmann::json both = Ok(train + ",logs/1.tsv --log=log").Json();
  const nlohmann::json recent = Events("train").at(1)["progressive"];
  EXPECT_NEAR(recent["logloss"], second["logloss"], 1e-6);
  EXPECT_NEAR(recent["auc"], second["auc"], 1e-2);
  EXPECT_EQ(both["progressive"]["examples"], 600);
  EXPECT_NEAR(both["progressive"]["logloss"], both["loss"], 1e-6);
}

TEST_F(Monitoring, ChangesNoBitOfTheModel) {
  Ok(Train("--epochs=2 --out=blind --set=predict="));
  Ok(Train("--epochs=2 --out=seen --eval=logs/1.tsv --log=log --report=r.html --tensorboard=tb"));
  EXPECT_EQ(Weights("seen"), Weights("blind"));
}

TEST_F(Monitoring, AnOutputThatIsNoProbabilityStillTrains) {
  EXPECT_EQ(Ok(Train("--set=predict.output=logit")).Json()["progressive"], nullptr);
}

TEST_F(Monitoring, TheLogHasEachEpochAndGoesOnWithAResumedRun) {
  const nlohmann::json result = Ok(Train("--epochs=2 --eval=logs/1.tsv --log=log --out=m")).Json();
  const std::vector<nlohmann::json> evaluations = Events("eval");
  ASSERT_EQ(evaluations.size(), 2);
  EXPECT_EQ(evaluations[0]["eval"], Ok(Train("--eval=logs/1.tsv")).Json()["eval"]);
  EXPECT_EQ(evaluations[1]["eval"], result["eval"]);
  EXPECT_EQ(Events("train").back()["tables"]["weights"]["keys"], result["keys"]);
  EXPECT_EQ(Events("end").at(0)["result"], result);
  Ok("printf '{\"torn' >>log; " + Train("--resume=m --log=log"));
  EXPECT_EQ(Events("train").size(), 9);
  EXPECT_EQ(Events("train").back()["step"], 9);
  Ok(Train("--epochs=2 --eval=- --log=log <logs/1.tsv"));
  EXPECT_EQ(Events("eval").at(0)["eval"], result["eval"]);
}

TEST_F(Monitoring, ALongRunHasFewPoints) {
  Ok("hedgerow train models/lr.pbtxt --train=logs --batch_size=1 --log=log --report=r.html");
  EXPECT_LT(Events("train").size(), 200);
  EXPECT_EQ(Events("train").back()["examples"], 900);
  EXPECT_LT(Read("r.html").size(), 20000);
}

TEST_F(Monitoring, AnEventFileIsWholeRecordsWithTheirTags) {
  Ok(Train("--eval=logs/1.tsv --tensorboard=runs/a; cp runs/a/events.out.tfevents.* events"));
  const std::string bytes = Read("events");
  // The length 24 and its checksum, as TensorBoard's own writer begins a file.
  EXPECT_EQ(bytes.substr(0, 12), std::string("\x18\0\0\0\0\0\0\0\xa3\x7f\x4b\x22", 12));
  size_t at = 0;
  for (uint64_t length = 0; at + 16 <= bytes.size(); at += length + 16) {
    std::memcpy(&length, &bytes[at], sizeof(length));
  }
  EXPECT_EQ(at, bytes.size());
  EXPECT_THAT(bytes, AllOf(HasSubstr("brain.Event:2"), HasSubstr("train/loss"),
                           HasSubstr("eval/auc"), HasSubstr("keys/weights")));
}

TEST_F(Monitoring, TheReportHasItsChartsAndEscapesNames) {
  Ok("cp logs/1.tsv '<i>&'$'\\xff'; " +
     Train("--eval='<i>&'$'\\xff' --out=m --report=r.html --set='name=\"<script>\"'"));
  EXPECT_THAT(Read("r.html"),
              AllOf(HasSubstr("Log loss"), HasSubstr("ROC curve"), HasSubstr("Calibration"),
                    HasSubstr("Table growth"), HasSubstr("&#60;script&#62;"),
                    HasSubstr("&#60;i&#62;&#38;\\xff"), Not(HasSubstr("<script")),
                    Not(HasSubstr("<i>")), Not(HasSubstr("://")), Not(HasSubstr("nan"))));
  Ok("hedgerow eval m --data=logs/2.tsv --report=r.html");
  EXPECT_THAT(Read("r.html"), AllOf(HasSubstr("ROC curve"), Not(HasSubstr("Table growth"))));
}

TEST_F(Monitoring, RefusesABadPathBeforeAnyWorkAndChangesNothing) {
  Ok(
      Train("--out=m --log=log; cp models/lr.pbtxt p.pbtxt; ln logs/1.tsv hard; head -c9 /dev/zero "
            ">idx"));
  const std::string checksum = "cat log logs/* p.pbtxt idx m/*/* | cksum";
  const std::string before = Ok(checksum).out;
  for (const char* path :
       {"./logs/../logs/0.tsv", "hard", "p.pbtxt", "idx", "m/x", "logs", "absent/x", "-"}) {
    ExpectRefusal(
        StrCat("hedgerow train p.pbtxt --train=logs/0.tsv --eval=logs/1.tsv --out=m --log=", path),
        {"--log"});
  }
  ExpectRefusal(Train("--out=m --tensorboard=m/tb"), {"--tensorboard", "nothing else"});
  ExpectRefusal(Train("--tensorboard=log"), {"--tensorboard"});
  ExpectRefusal(Train("--log=log --report=log"), {"--report"});
  ExpectRefusal(Train("--log=log --patience=1"), {"--patience"});
  ExpectRefusal("hedgerow train p.pbtxt --train=- --log=hard <logs/1.tsv", {"--log"});
  ExpectRefusal("hedgerow eval m --data=logs --report=hard", {"--report"});
  EXPECT_EQ(Ok(checksum).out, before);
}

TEST_F(Monitoring, AFailureToWriteOrToEvaluateDoesNotCostTheModel) {
  Ok(Train("--epochs=2 --out=plain; cat logs/* logs/* >broken.tsv; echo junk >>broken.tsv"));
  for (const char* flags :
       {"--log=/dev/full", "--report=/dev/full", "--log=log --eval=broken.tsv"}) {
    EXPECT_NE(Shell("rm -rf m; " + Train(StrCat("--epochs=2 --out=m ", flags))).status, 0) << flags;
    EXPECT_EQ(Weights("m"), Weights("plain")) << flags;
  }
}

}  // namespace
}  // namespace hedgerow::testing

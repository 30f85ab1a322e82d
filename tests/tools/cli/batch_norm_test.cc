#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

class BatchNormCommands : public CommandTest {
 protected:
  BatchNormCommands() {
    folder().Write("p.pbtxt", R"(
      data { label: "label" dense: "x" schema {
        column { name: "label" role: LABEL } column { name: "x" role: NUMBER } } }
      op { name: "bn" type: "batch_norm" input: "x" output: "logit" }
      op { type: "sigmoid" input: "logit" output: "p" }
      op { type: "log_loss" input: ["logit", "label"] output: "loss" }
      train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.1 } }
      predict { output: "p" })");
    folder().Write("train.csv", "label,x\n0,100\n1,102\n");
    folder().Write("later.csv", "label,x\n0,90\n1,96\n1,99\n");
    folder().Write("alone.csv", "label,x\n1,101\n");
    folder().Write("beside.csv", "label,x\n1,101\n0,1000000\n");
  }

  std::string Score(const char* model, const char* file = "alone.csv") const {
    return Ok(StrCat("hedgerow predict ", model, " --data=", file)).out;
  }
};

TEST_F(BatchNormCommands, ScoreARowAloneAsBesideOthersAndAsBeforeSaving) {
  const nlohmann::json trained =
      Ok("hedgerow train p.pbtxt --train=train.csv --eval=beside.csv --out=m --json").Json();
  EXPECT_EQ(Ok("hedgerow eval m --data=beside.csv --json").Json()["logloss"],
            trained["eval"]["logloss"]);
  const std::string alone = Score("m");
  EXPECT_NEAR(std::stod(alone), 0.5, 1e-6);
  EXPECT_THAT(Score("m", "beside.csv"), ::testing::StartsWith(alone));
}

TEST_F(BatchNormCommands, CarryTheAveragesThroughResumesWarmStartsAndExports) {
  const std::string train = "hedgerow train p.pbtxt --batch_size=2 ";
  Ok(train + "--train=train.csv --out=m; hedgerow export m --out=served --deltas=2");
  const std::string first = Score("served");
  Ok(train + "--train=later.csv --warm_start=m --out=warm");
  Ok(train + "--train=later.csv --resume=m --out=m");
  Ok(train + "--train=train.csv,later.csv --out=whole");
  EXPECT_EQ(Ok("hedgerow export m --out=served --deltas=2 --json").Json()["delta"], true);
  const std::string expected = Score("whole");
  EXPECT_NE(expected, first);
  for (const char* model : {"m", "warm", "served"}) EXPECT_EQ(Score(model), expected) << model;
}

}  // namespace
}  // namespace hedgerow::testing

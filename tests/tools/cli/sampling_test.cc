#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/day_logs.h"

namespace hedgerow::testing {
namespace {

// The logs are three files of 300 examples.
class SampledTraining : public DayLogsTest {
 protected:
  static std::string Train(const std::string& flags) {
    return StrCat("hedgerow train models/lr.pbtxt --train=logs --batch_size=200 ", flags, ";");
  }
};

TEST_F(SampledTraining, ShufflesOnlyWhenAskedAndByTheSeed) {
  // The model starts from zeros, so only the order depends on the seed.
  const std::string asked = " --set=data.shuffle_buffer=500";
  Ok(Train("--out=plain") + Train("--out=plain2 --seed=2") +
     Train("--out=flag --shuffle_buffer=500") + Train("--out=field" + asked) +
     Train("--out=seeded --seed=2" + asked) + Train("--out=off --shuffle_buffer=0" + asked));
  EXPECT_EQ(Predictions("plain2"), Predictions("plain"));
  EXPECT_EQ(Predictions("off"), Predictions("plain"));
  EXPECT_NE(Predictions("flag"), Predictions("plain"));
  EXPECT_EQ(Predictions("flag"), Predictions("field"));
  EXPECT_NE(Predictions("seeded"), Predictions("field"));
  ExpectRefusal(Train("--set=data.shuffle_buffer=-1"), {"shuffle_buffer is -1"});
}

TEST_F(SampledTraining, AFinishedModelGoesOnToTheNextEpochsOrder) {
  const std::string flags = "--shuffle_buffer=900 --out=";
  Ok(Train(flags + "two --epochs=2") + Train(flags + "m") + Train(flags + "m --resume=m"));
  EXPECT_TRUE(Equal("m", "two"));
}

TEST_F(SampledTraining, AnUnfinishedRunKeepsItsOrderAndItsSplit) {
  for (const std::string order : {"--shuffle_buffer=250", "--shuffle_buffer=0"}) {
    Ok("rm -rf m whole;" +
       Train(order + " --holdout=0.2 --epochs=2 --out=m --save_every=3 --keep=9") +
       "cp -r m whole; hedgerow rollback m; hedgerow rollback m");
    ExpectRefusal(Train("--resume=m --shuffle_buffer=9"), {"buffer is 9", "unfinished"});
    ExpectRefusal(Train("--resume=m --holdout=0.5"), {"is 0.5", "all but 0.2"});
    EXPECT_THAT(Ok(Train("--resume=m --out=m")).err, ::testing::HasSubstr("Carrying on"));
    EXPECT_TRUE(Equal("m", "whole")) << order;
  }
}

TEST_F(SampledTraining, EvaluatesOnWhatItHeldOut) {
  const nlohmann::json result = Ok(Train("--holdout=0.1 --out=m --json")).Json();
  EXPECT_NEAR(result["examples"].get<int>(), 810, 3);
  EXPECT_EQ(result["examples"].get<int>() + result["eval"]["examples"].get<int>(), 900);
  EXPECT_EQ(Ok("hedgerow eval m --data=logs --holdout=0.1 --json").Json(), result["eval"]);
  ExpectRefusal(Train("--holdout=1"), {"--holdout is '1'", "below 1"});
  ExpectRefusal(Train("--holdout=10%"), {"--holdout is '10%'"});
  ExpectRefusal(Train("--holdout=0.1 --eval=logs"), {"give one"});
  ExpectRefusal("cat logs/* | hedgerow train models/lr.pbtxt --train=- --holdout=0.1", {"stream"});
}

}  // namespace
}  // namespace hedgerow::testing

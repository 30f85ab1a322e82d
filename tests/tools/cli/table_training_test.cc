#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

// Six days of 500 visits each. The users of a day come on no other, and one visit in ten is a
// click.
class TableTraining : public CommandTest {
 protected:
  TableTraining() {
    std::string all = "label,user,page,time\n";
    for (int day = 0; day < 6; ++day) {
      std::string rows;
      for (int i = 0; i < 500; ++i) {
        rows += StrCat(i % 10 == 0 ? 1 : 0, ",u", day, "-", i % 3, ",p", i % 7, ",2024-01-0",
                       day + 1, "\n");
      }
      folder().Write(StrCat("day", day, ".csv"), "label,user,page,time\n" + rows);
      all += rows;
    }
    folder().Write("all.csv", all);
  }

  static std::string Train(const std::string& flags) {
    return StrCat("hedgerow train models/lr.pbtxt --batch_size=64 --json ", flags, ";");
  }
  std::string Predictions(const std::string& model) const {
    return Ok(StrCat("hedgerow predict ", model, " --data=all.csv")).out;
  }
};

TEST_F(TableTraining, ATimeColumnEndsTheDaysAsFilesDo) {
  const std::string ageing = " --set=weights.table.shrink_days=2";
  const nlohmann::json timed = Ok(Train("--train=all.csv --time=time --out=timed" + ageing)).Json();
  EXPECT_EQ(timed["shrunk"]["keys"], 9) << "five days have ended, and the users of three are gone";
  Ok(Train("--train=day0.csv,day1.csv,day2.csv,day3.csv,day4.csv --ignore=time --day_per_file "
           "--out=files" +
           ageing) +
     Train("--train=day5.csv --resume=files --out=files" + ageing));
  EXPECT_EQ(Predictions("timed"), Predictions("files"));
  Ok(Train("--train=day0.csv,day1.csv --time=time --out=parts" + ageing) +
     Train("--train=day2.csv,day3.csv,day4.csv,day5.csv --resume=parts --out=parts" + ageing));
  EXPECT_EQ(Predictions("timed"), Predictions("parts")) << "the model keeps its latest day";
  ExpectRefusal(Train("--train=all.csv --time=time --day_per_file"), {"time column"});
}

TEST_F(TableTraining, DownSamplingLeavesThePredictionsCalibrated) {
  const nlohmann::json result =
      Ok(Train("--train=all.csv --ignore=time --negative_rate=0.2 --epochs=60 --eval=all.csv"))
          .Json();
  EXPECT_NEAR(result["examples"].get<double>(), 60 * (300 + 540), 600);
  EXPECT_NEAR(result["eval"]["calibration"].get<double>(), 1, 0.15);
}

TEST_F(TableTraining, AnUnfinishedRunResumesToTheSameBits) {
  for (const std::string flags : {"--ignore=time --negative_rate=0.5 --epochs=2",
                                  "--time=time --set=weights.table.shrink_days=1"}) {
    Ok("rm -rf m whole;" + Train("--train=all.csv --out=whole " + flags) +
       Train("--train=all.csv --out=m --save_every=8 --keep=3 " + flags) +
       "hedgerow rollback m; hedgerow rollback m");
    EXPECT_THAT(Ok(Train("--train=all.csv --out=m --resume=m " + flags)).err,
                ::testing::HasSubstr("Carrying on"));
    EXPECT_EQ(Predictions("m"), Predictions("whole")) << flags;
  }
}

TEST_F(TableTraining, AStreamAndAFileWithSkippedLinesGiveTheCleanFilesModel) {
  Ok(Train("--train=all.csv --out=clean") + "cat day?.csv | gzip | " +
     Train("--train=- --out=piped") + "sed '3i 7,u,p,t' all.csv > dirty.csv");
  ExpectRefusal(Train("--train=dirty.csv"), {"dirty.csv:3: column 1 (label) is '7'"});
  EXPECT_THAT(Ok(Train("--train=dirty.csv --max_bad_lines=1 --out=skipped")).err,
              ::testing::HasSubstr("Skipped 1 bad line"));
  EXPECT_EQ(Predictions("piped"), Predictions("clean"));
  EXPECT_EQ(Predictions("skipped"), Predictions("clean"));
  EXPECT_EQ(Ok("tr , ';' < all.csv | hedgerow predict clean --data=-").out, Predictions("clean"));
}

}  // namespace
}  // namespace hedgerow::testing

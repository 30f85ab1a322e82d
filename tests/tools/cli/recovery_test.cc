#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/day_logs.h"

namespace hedgerow::testing {
namespace {

using Recovery = DayLogsTest;

std::string CtrJob(const char* rest) {
  return StrCat("hedgerow daily models/ctr_dnn.pbtxt --keep=9 --deltas=2 ", rest);
}

TEST_F(Recovery, AModelThatLostItsPointerIsNeverStartedAfresh) {
  Ok("hedgerow daily models/lr.pbtxt --train=logs --out=m; cp -r m before; rm m/hedgerow-current");
  ExpectRefusal("hedgerow daily models/lr.pbtxt --train=logs --out=m",
                {"m/hedgerow-current", "apply"});
  Ok("hedgerow apply mended m/hedgerow-0*");
  EXPECT_TRUE(Equal("mended", "before"));
}

TEST_F(Recovery, AMendedLogIsNotCountedTwice) {
  const std::string job =
      "hedgerow daily models/lr.pbtxt --train=logs --batch_size=100 --save_every=1 --keep=9 --out=";
  Ok(job + "clean; cp logs/2.tsv good.tsv; echo junk >>logs/2.tsv");
  ExpectRefusal(job + "m", {"2.tsv:301"});
  ExpectRefusal("mv good.tsv logs/2.tsv; " + job + "m", {"rollback --day"});
  Ok("cp -r m partial; " + job + "partial --keep_partial_day; hedgerow rollback m --day; " + job +
     "m");
  EXPECT_TRUE(Equal("m", "clean"));
  EXPECT_FALSE(Equal("partial", "clean"));
  EXPECT_EQ(Ok("hedgerow rollback m --day; hedgerow inspect m --json").Json()["step"], 6);
}

TEST_F(Recovery, ACtrDeltaThatFollowsAnotherExportHoldsAllThatDiffers) {
  Ok(CtrJob("--train=logs/0.tsv,logs/1.tsv --out=m --export=s; hedgerow rollback m --day"));
  Ok(CtrJob("--train=logs/2.tsv --out=m --export=s; hedgerow export m --out=full"));
  EXPECT_TRUE(Equal("s", "full"));
}

TEST_F(Recovery, DyingBetweenAnExportAndItsSaveChangesNoBitOfTheModel) {
  Ok(CtrJob("--train=logs --out=unbroken --export=unbroken.s"));
  Ok(CtrJob("--train=logs --out=m --export=s; hedgerow rollback m"));
  Ok(CtrJob("--train=logs --out=m --export=s"));
  EXPECT_TRUE(Equal("m", "unbroken"));
}

TEST_F(Recovery, AnExportThatIsBehindOrDamagedIsWrittenAgain) {
  const std::string job = "hedgerow daily models/lr.pbtxt --train=logs --out=m --deltas=5";
  Ok(job + "; " + job + " --export=s; truncate -s 100 s/hedgerow-000001/table-0; " + job +
     " --export=s");
  EXPECT_EQ(Predictions("s"), Predictions("m"));
  ExpectRefusal(job + " --export=m/s", {"apart"});
}

TEST_F(Recovery, NoCommandPutsAnExportInPlaceOfAModelOrMovesAServerBack) {
  Ok(CtrJob("--train=logs --out=m --export=s; hedgerow apply server s/hedgerow-00000[123]"));
  ExpectRefusal("hedgerow apply m s/hedgerow-000001", {"training state"});
  ExpectRefusal("hedgerow merge s --out=m", {"training state"});
  ExpectRefusal("hedgerow erase s --keys=1 --out=m", {"training state"});
  Ok("hedgerow apply server s/hedgerow-00000[12]");
  EXPECT_TRUE(Equal("server", "s"));
}

}  // namespace
}  // namespace hedgerow::testing

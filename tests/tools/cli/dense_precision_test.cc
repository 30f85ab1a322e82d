#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/day_logs.h"

namespace hedgerow::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class DensePrecision : public DayLogsTest {
 protected:
  static constexpr const char* kTrain =
      "hedgerow train deepfm --train=logs/0.tsv --batch_size=100 --out=m --set=fc1.size=32 "
      "--set=fc2.size=16 --set=fc3.size=16 ";

  DensePrecision() { Ok(kTrain); }

  void ExpectCloseScores(const char* model, const char* exact) const {
    const auto scores = [&](const char* name) {
      std::istringstream lines(Predictions(name));
      return std::vector<double>(std::istream_iterator<double>(lines), {});
    };
    const std::vector<double> rounded = scores(model);
    const std::vector<double> expected = scores(exact);
    EXPECT_NE(rounded, expected);
    EXPECT_THAT(rounded, ::testing::Pointwise(::testing::DoubleNear(0.005), expected));
  }

  bool ScoresInIntegers(const char* model) const {
    const Outcome scored = Ok(StrCat("hedgerow predict --data=logs/0.tsv --profile ", model));
    return scored.err.contains("integer_fc");
  }
};

TEST_F(DensePrecision, ScoresInIntegersWhateverTheBatch) {
  const nlohmann::json small = Ok("hedgerow export m --out=s --dense_precision=int8 --json").Json();
  const nlohmann::json exact = Ok("hedgerow export m --out=exact --json").Json();
  EXPECT_EQ(small["dense_precision"], "int8");
  EXPECT_GT(exact["bytes"].get<int>() - small["bytes"].get<int>(), 429 * 32 * 3);
  EXPECT_TRUE(ScoresInIntegers("s"));
  ExpectCloseScores("s", "exact");
  EXPECT_EQ(Predictions("s --batch_size=7 --threads=1"), Predictions("s"));
  ExpectRefusal("hedgerow export m --out=s --dense_precision=fp16", {"--dense_precision", "int8"});
  ExpectRefusal("hedgerow train fm --train=logs --dense_precision=int8", {"--export"});
}

TEST_F(DensePrecision, StaysWithTheFolderThroughDeltasAndMerging) {
  Ok("hedgerow export m --out=s --dense_precision=int8");
  EXPECT_THAT(Ok(StrCat(kTrain, "--resume=m --export=s --deltas=3")).err,
              AllOf(HasSubstr("a delta"), HasSubstr("'fc1.w': int8")));
  Ok("hedgerow export m --out=whole --dense_precision=int8; hedgerow verify s");
  EXPECT_EQ(Predictions("s"), Predictions("whole"));
  Ok("hedgerow merge s");
  EXPECT_TRUE(Equal("s", "whole"));
  EXPECT_TRUE(ScoresInIntegers("s"));
  Ok("hedgerow export m --out=s --deltas=3 --dense_precision=fp32");
  EXPECT_EQ(Predictions("s"), Predictions("m"));
}

TEST_F(DensePrecision, LeavesSparseLayersAsTheyAre) {
  Ok("hedgerow prune m --ratio=0.9 --params=fc1.w --compact --out=m; "
     "hedgerow prune m --ratio=0.3 --params=fc2.w --out=m");
  EXPECT_THAT(Ok("hedgerow export m --out=s --dense_precision=int8").out,
              AllOf(HasSubstr("'fc1.w': stays fp32"), HasSubstr("'fc2.w': int8")));
  ExpectCloseScores("s", "m");
  Ok("hedgerow prune s --ratio=0.9 --params=fc3.w --compact --out=s; hedgerow verify s");
  EXPECT_TRUE(ScoresInIntegers("s"));
}

}  // namespace
}  // namespace hedgerow::testing

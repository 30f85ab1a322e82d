#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

class ShippedModel : public CommandTest, public ::testing::WithParamInterface<std::string> {
 protected:
  static std::string Train() { return StrCat("hedgerow train models/", GetParam(), ".pbtxt"); }
};
using ShippedModelOnThreads = ShippedModel;

const auto kModels = ::testing::Values("lr", "fm", "deepfm", "ctr_dnn");
const auto kName = [](const auto& test) { return test.param; };
INSTANTIATE_TEST_SUITE_P(Each, ShippedModel, kModels, kName);
INSTANTIATE_TEST_SUITE_P(Each, ShippedModelOnThreads, kModels, kName);

TEST_P(ShippedModel, IsUnder40Lines) {
  EXPECT_LT(std::ranges::count(ReadFile(SourcePath("models/" + GetParam() + ".pbtxt")), '\n'), 40);
}

TEST_P(ShippedModel, LearnsTheCriteoSampleInOneEpoch) {
  const std::optional<std::string> data = FindData("criteo");
  if (!data) GTEST_SKIP() << "the Criteo sample is absent; see docs/development.md";
  const nlohmann::json result =
      Ok(StrCat(Train(), " --train='", *data, "/train.tsv' --eval='", *data, "/test.tsv' --json"))
          .Json();
  EXPECT_GE(result["eval"]["auc"], 0.745);
}

TEST_P(ShippedModel, TakesATableWithNoNumericOrNoCategoricalColumn) {
  folder().Write("t.csv", "label,a\n1,4\n0,1\n1,4\n0,\n");
  for (const char* flag : {"", " --dense=a"}) {
    SCOPED_TRACE(flag);
    const std::string train = StrCat(Train(), flag, " --train=t.csv --batch_size=3 --json");
    EXPECT_EQ(Ok(train + " --out=m").Json()["keys"] == 0, *flag != '\0');
    Ok(StrCat(train, " --resume=m --out=m && ", train, " --epochs=2 --out=whole"));
    Ok("hedgerow inspect m && hedgerow export m --out=served");
    EXPECT_EQ(Ok("hedgerow predict m --data=t.csv").out,
              Ok("hedgerow predict whole --data=t.csv").out);
    EXPECT_EQ(Ok("hedgerow eval served --data=t.csv --json").Json()["examples"], 4);
  }
}

TEST_P(ShippedModelOnThreads, GivesTheSameBitsForAnyCountAndAnyPasses) {
  Ok("hedgerow synth --rows=2500 --out=log.tsv");
  const auto result = [&](const std::string& flags) {
    return Ok(StrCat(Train(), " --train=log.tsv --out=m --keep=1 ", flags,
                     " >/dev/null; cat m/hedgerow-[0-9]*/* | cksum;",
                     "hedgerow predict m --data=log.tsv ", flags))
        .out;
  };
  const std::string expected = result("--threads=1");
  EXPECT_EQ(std::ranges::count(expected, '\n'), 2501);
  EXPECT_TRUE(result("--threads=2") == expected);
  EXPECT_TRUE(result("--threads=7") == expected);
  EXPECT_TRUE(
      result("--disable_passes=dead_code,dedup_keys,fusion,read_ahead,overlap,memory_plan") ==
      expected);
}

}  // namespace
}  // namespace hedgerow::testing

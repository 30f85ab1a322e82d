#include <gmock/gmock.h>

#include "framework/text.h"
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

TEST_P(ShippedModelOnThreads, GivesTheSameBitsForAnyCountAndAnyPasses) {
  Ok("hedgerow synth --rows=2500 --out=log.tsv");
  const auto result = [&](const std::string& flags) {
    return Ok(StrCat(Train(), " --train=log.tsv --out=m ", flags,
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

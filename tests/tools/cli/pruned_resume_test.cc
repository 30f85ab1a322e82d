#include <gmock/gmock.h>

#include "tests/support/model_command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

class PrunedResume : public ModelCommandTest {
 protected:
  static std::string Hook(const char* ratio) {
    return StrCat(" --set=w.param.hook.type=pruning --set=w.param.hook.sparsity_ratio=", ratio);
  }
};

TEST_F(PrunedResume, StoredVelocityNeverMovesAPrunedWeight) {
  folder().Write("v.pbtxt", R"(
    var { name: "w" shape: [2] param { initializer { type: "values" values: [-0.49, 1] } } }
    op { type: "sgd" input: ["w", "w@GRAD"]
         attr { name: "learning_rate" f: 1 } attr { name: "momentum" f: 0.9 } })");
  const auto step = [&](const char* gradient, const std::string& flags) {
    return Ok(StrCat(R"(hedgerow run v.pbtxt --feed=- --fetch=w --out=m <<<'{"w@GRAD": )", gradient,
                     "}' ", flags))
        .out;
  };
  // This leaves w = [0.01, 1] with the velocity [0.5, 0].
  EXPECT_THAT(step("[-0.5, 0]", ""), HasSubstr("[0.00999"));
  EXPECT_EQ(step("[1, 0]", "--load=m" + Hook("0.5")), "{\"w\": [0, 1]}\n");
  EXPECT_EQ(step("[1, 2]", "--load=m" + Hook("0.5")), "{\"w\": [0, -1]}\n");
}

TEST_F(PrunedResume, TheMaskHoldsInAProgramWithoutTheHook) {
  Ok(Step("1", "--out=m" + Hook("0.5")));
  for (const char* weights : {"[0,3.5]", "[0,3.25]"}) {
    EXPECT_EQ(Ok(Step("1", "--load=m --out=m --fetch=w")).Json()["w"].dump(), weights);
  }
  EXPECT_THAT(Ok(Step("1", "--warm_start=m")).err, HasSubstr("dropped state: pruning.mask"));
}

TEST_F(PrunedResume, AGradualScheduleGivesTheBitsOfAnUnbrokenRun) {
  const std::string flags = Hook("0.9") +
                            " --set=w.shape=5,7 --set=w.param.initializer= --fetch=w"
                            " --set=w.param.hook.ramp_steps=3 --set=w.param.hook.interval_steps=1";
  const std::string unbroken =
      Ok(R"(yes '{"ids": [1]}' | head -4 >feed || true; hedgerow run p.pbtxt --feed=feed)" + flags)
          .out;
  std::string broken = Ok(Step("1", "--out=m" + flags)).out;
  for (int step = 1; step < 4; ++step) broken += Ok(Step("1", "--load=m --out=m" + flags)).out;
  EXPECT_EQ(broken, unbroken);
}

TEST_F(PrunedResume, ASavedMaskCostsABitForEachWeight) {
  const std::string wide = " --set=w.shape=80000 --set=w.param.initializer=";
  Ok(Step("1", "--out=dense" + wide) + "; " + Step("1", "--out=pruned" + wide + Hook("0.5")));
  const auto bytes = [&](const char* model) {
    return std::stoi(Ok(StrCat("cat ", model, "/*/* | wc -c")).out);
  };
  EXPECT_NEAR(bytes("pruned") - bytes("dense"), 10100, 100);
}

TEST_F(PrunedResume, RefusesAnUnknownHookAndAWrongRatio) {
  ExpectRefusal(Step("1", "--set=w.param.hook.type=prunning"), {"'w'", "'prunning'", "'pruning'"});
  ExpectRefusal(Step("1", Hook("1.5")), {"'w'", "1.5", "1"});
  ExpectRefusal(Step("1", Hook("nan")), {"'w'", "nan"});
}

}  // namespace
}  // namespace hedgerow::testing

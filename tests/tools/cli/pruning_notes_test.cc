#include <gmock/gmock.h>

#include "tests/support/model_command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Each weight of `w` has the gradient 1. In `dense` they are 1 to 8, and `pruned` keeps 7 and 8.
class MaskedMatrix : public ModelCommandTest {
 protected:
  MaskedMatrix() {
    folder().Write("w.pbtxt", R"(
var { name: "w" shape: [2, 4] param { initializer { type: "values" values: [2, 3, 4, 5, 6, 7, 8, 9] } } }
var { name: "b" shape: [2, 4] param { initializer { type: "fill_constant" value: 20 } } }
op { type: "add" input: ["w", "b"] output: "both" }
op { type: "reduce_sum" input: "both" output: "loss" }
train { loss: "loss" optimizer { type: "sgd" learning_rate: 1 } })");
    Ok("hedgerow run w.pbtxt --out=dense; hedgerow prune dense --ratio=w=0.75 --out=pruned");
  }

  Outcome RunStep(const std::string& flags) const {
    return Ok("hedgerow run w.pbtxt --fetch=w " + flags);
  }
  std::string AfterAStep(const std::string& model) const {
    return RunStep("--load=" + model).Json()["w"].dump();
  }
  std::string Compact(const std::string& model) const {
    return Ok("hedgerow prune --compact --out=compact " + model).err;
  }

  static constexpr const char* kStillPruned = "[[0,0,0,0],[0,0,6,7]]";
};

TEST_F(MaskedMatrix, AMaskOrAPatternOutlastsFrozenRuns) {
  Compact("pruned");
  for (const char* source : {"pruned", "compact"}) {
    RunStep(StrCat("--out=frozen --set=w.param.is_static=true --load=", source));
    RunStep("--out=frozen --set=w.param.is_static=true --load=frozen");
    EXPECT_EQ(AfterAStep("frozen"), kStillPruned) << source;
  }
}

TEST_F(MaskedMatrix, ASparseLegacyFileGivesAMaskAndADenseOneTakesItAway) {
  Ok("hedgerow export_legacy pruned --out=csr --layout=csr; hedgerow export_legacy pruned "
     "--out=all");
  EXPECT_THAT(Ok("hedgerow import_legacy w.pbtxt csr --layout=csr --out=m").err,
              ::testing::AllOf(HasSubstr("'w' takes the pattern"), Not(HasSubstr("'b'"))));
  EXPECT_EQ(AfterAStep("m"), kStillPruned);
  EXPECT_THAT(Ok("hedgerow import_legacy m all").err, HasSubstr("'w' loses its pruning mask"));
  EXPECT_EQ(AfterAStep("m"), "[[-1,-1,-1,-1],[-1,-1,6,7]]");
}

TEST_F(MaskedMatrix, AnUnfinishedRampIsReportedAndIsNotCompacted) {
  const std::string ramp =
      " --out=m --set='w.param.hook={type: \"pruning\" sparsity_ratio: 0.75 ramp_steps: 2 "
      "interval_steps: 1}'";
  EXPECT_THAT(RunStep(ramp).err, HasSubstr("0.0% of the weights, and needs 2 more steps"));
  EXPECT_THAT(RunStep("--load=m" + ramp).err, HasSubstr("'w' has reached 62.5%"));
  EXPECT_THAT(Compact("m"), HasSubstr("'w' stays dense, as its pruning schedule"));
  Ok("hedgerow export m --out=served");
  EXPECT_EQ(JsonOf("prune served --compact --out=served")["params"]["w"]["compact"], true);
  EXPECT_THAT(RunStep("--load=compact" + ramp).err, Not(HasSubstr("has reached")));
  EXPECT_EQ(JsonOf("prune m --compact --out=m")["params"]["w"]["nonzeros"], 2);
  EXPECT_EQ(JsonOf("inspect m")["params"]["w"]["form"], "CSR");
}

TEST_F(MaskedMatrix, CompactingSaysWhenItPrunesZerosThatCouldTrain) {
  EXPECT_THAT(Compact("pruned"), Not(HasSubstr("never pruned")));
  RunStep("--warm_start=pruned --set=w.param.is_static=true --out=unmasked");
  EXPECT_THAT(Compact("unmasked"), HasSubstr("'w' had 6 zeros that were never pruned"));
  Ok("hedgerow export pruned --out=served");
  EXPECT_THAT(Ok("hedgerow prune served --compact --out=served").err,
              Not(HasSubstr("never pruned")));
}

TEST_F(MaskedMatrix, CompactingSaysWhyAMatrixStaysDense) {
  EXPECT_THAT(Compact("dense --ratio=w=0.25"), HasSubstr("'w' stays dense, as less than half"));
  Ok(R"(sed -i '1i op { type: "prune" input: "w" attr { name: "sparsity_ratio" f: 0.5 } }' w.pbtxt)");
  RunStep("--load=pruned --out=m");
  EXPECT_THAT(Compact("m"), HasSubstr("only an optimizer may change it"));
}

TEST_F(MaskedMatrix, LoadingSaysWhenItExpandsOrIgnoresADensity) {
  Compact("pruned");
  EXPECT_THAT(RunStep("--load=compact").err, HasSubstr("Expanded 'w'"));
  const std::string density = " --set=w.param.sparse.density=0.5";
  EXPECT_EQ(RunStep("--load=compact" + density).err, "");
  for (const char* source : {"--load=dense", "--warm_start=dense"}) {
    EXPECT_THAT(RunStep(source + density).err, HasSubstr("`density` of 'w' is not used"));
  }
}

using UnfinishedRamp = CommandTest;

TEST_F(UnfinishedRamp, EndsTrainingWithANote) {
  EXPECT_THAT(Ok("hedgerow synth --rows=20 --out=log; hedgerow train models/lr.pbtxt --train=log "
                 "--set='linear.w.param.hook={type: \"pruning\" sparsity_ratio: 0.5 "
                 "delay_steps: 9}'")
                  .err,
              HasSubstr("needs 9 more steps to reach 50.0%"));
}

}  // namespace
}  // namespace hedgerow::testing

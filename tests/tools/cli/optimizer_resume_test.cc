#include <gmock/gmock.h>

#include "framework/update/optimizer.h"
#include "tests/operators/optimizer_programs.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

class OptimizerResume : public CommandTest {
 protected:
  // Key 1 misses the steps on both sides of the save.
  OptimizerResume() {
    folder().Write("before", "{\"ids\": [1, 2]}\n{\"ids\": [2, 3]}\n");
    folder().Write("after", "{\"ids\": [2, 4]}\n{\"ids\": [1, 3]}\n");
  }

  // Trains a table and a dense parameter, each with the other's weights in its gradient.
  void ExpectUnbrokenBits(const std::string& optimizer) const {
    folder().Write("p.pbtxt", StrCat(R"(
      var { name: "ids" dtype: INT64 shape: [-1] }
      var { name: "table" type: SELECTED_ROWS shape: [-1, 3] param {} }
      var { name: "w" shape: [2, 3] param {} }
      op { type: "lookup_sparse_table" input: ["table", "ids"] output: "rows" }
      op { type: "mul" input: ["rows", "w"] output: "terms" }
      op { type: "reduce_sum" input: "terms" output: "loss" }
      train { loss: "loss" optimizer { )",
                                     optimizer, " } }"));
    const std::string run = "hedgerow run p.pbtxt --fetch=table,w ";
    const std::string unbroken = Ok("cat before after | " + run + "--feed=-").out;
    EXPECT_EQ(std::ranges::count(unbroken, '\n'), 4);
    EXPECT_EQ(Ok(run + "--feed=before --out=m; " + run + "--feed=after --load=m").out, unbroken)
        << optimizer;
  }
};

TEST_F(OptimizerResume, AdagradKeepsItsAccumulator) {
  folder().Write("p.pbtxt", TableProgram(R"(type: "adagrad" learning_rate: 0.1)", 1, 0));
  folder().Write("step", R"({"ids": [1], "g": [[1]]})");
  Ok("hedgerow run p.pbtxt --feed=step --out=m");
  const nlohmann::json result =
      Ok("hedgerow run p.pbtxt --feed=step --load=m --fetch=table").Json();
  EXPECT_NEAR(Flatten(result["table"]["values"]).at(0), -0.170711, 1e-6);
}

TEST_F(OptimizerResume, EveryOptimizerGivesTheBitsOfAnUnbrokenRun) {
  for (const std::string& type : Optimizers().Names())
    ExpectUnbrokenBits(StrCat("type: \"", type, "\""));
}

TEST_F(OptimizerResume, SoItDoesWithDecayAndASchedule) {
  for (const std::string& type : Optimizers().Names()) {
    ExpectUnbrokenBits(
        StrCat("type: \"", type, R"(" learning_rate: 0.1 l1: 0.1 l2: 0.3 warmup_steps: 2
                              schedule: "cosine" schedule_steps: 3)"));
  }
}

TEST_F(OptimizerResume, DecayCanBeTurnedOnAndOffBetweenRuns) {
  folder().Write("p.pbtxt", TableProgram(R"(type: "sgd" learning_rate: 0.5)", 1, 8));
  folder().Write("first", R"({"ids": [1], "g": [[0]]})");
  folder().Write("other", R"({"ids": [2], "g": [[0]]})");
  const std::string run = "hedgerow run p.pbtxt --fetch=table --out=m ";
  const auto weights_after = [&](const char* flags) {
    return Ok(run + "--load=m --feed=other " + flags).Json()["table"]["values"].dump();
  };
  Ok(run + "--feed=first");
  EXPECT_EQ(weights_after("--set=train.optimizer.l2=1"), "[[4],[4]]");
  EXPECT_EQ(weights_after(""), "[[4],[4]]");
  EXPECT_EQ(weights_after("--set=train.optimizer.l1=2"), "[[3],[3]]");
}

// Scoring drops the optimizer, and must still catch up.
TEST_F(OptimizerResume, TheSettingsSurviveSavingAndExpanding) {
  Ok("hedgerow synth --rows=3000 --out=log.tsv");
  const std::string settings =
      " --set=weights.param.optimizer.l2=2 --set=train.clip_global_norm=50"
      " --set=train.optimizer.schedule=step --set=train.optimizer.schedule_steps=5";
  const std::string flags = " --train=log.tsv --eval=log.tsv --batch_size=100 --out=m --json";
  const nlohmann::json trained = Ok("hedgerow train models/lr.pbtxt" + settings + flags).Json();
  EXPECT_EQ(Ok("hedgerow eval m --data=log.tsv --json").Json()["logloss"],
            trained["eval"]["logloss"]);
  Ok("hedgerow check models/lr.pbtxt --expand" + settings + " >plain.pbtxt");
  EXPECT_EQ(Ok("hedgerow train plain.pbtxt --threads=3" + flags).Json()["eval"]["logloss"],
            trained["eval"]["logloss"]);
}

}  // namespace
}  // namespace hedgerow::testing

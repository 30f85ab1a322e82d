#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/toy_program.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

class RunCommand : public CommandTest {
 protected:
  RunCommand() {
    folder().Write("toy.pbtxt", kToyProgram);
    folder().Write("step.jsonl", StrCat(kToyFeed, "\n"));
  }
};

TEST_F(RunCommand, PrintsALineForEachStepOfAProgramOrItsExpansion) {
  const std::string line = StrCat(kToyOutput, "\n");
  EXPECT_EQ(Ok("hedgerow run toy.pbtxt --feed=step.jsonl --fetch=bags,loss,w").out, line);
  EXPECT_EQ(Ok("hedgerow check toy.pbtxt --expand >plain.pbtxt; "
               "hedgerow run plain.pbtxt --feed=- --fetch=bags,loss,w <step.jsonl")
                .out,
            line);
}

TEST_F(RunCommand, SavingAndLoadingEqualsAnUnbrokenRun) {
  for (const char* optimizer : {"sgd", "adagrad", "adam"}) {
    const std::string run =
        StrCat("hedgerow run toy.pbtxt --fetch=loss,w,emb --set=train.optimizer.type=", optimizer);
    const std::string unbroken =
        Ok(StrCat("cat step.jsonl step.jsonl step.jsonl | ", run, " --feed=-")).out;
    const std::string step = run + " --feed=step.jsonl --out=model";
    EXPECT_EQ(Ok(StrCat(step, "; ", step, " --load=model; ", step, " --load=model")).out, unbroken);
  }
  const nlohmann::json model = Ok("hedgerow inspect model --json").Json();
  EXPECT_EQ(model["tables"]["emb"]["keys"], 1);
  EXPECT_EQ(model["params"]["w"]["size"], 2);
  EXPECT_EQ(model["params"]["w"]["nonzeros"], 1);
  EXPECT_EQ(model["step"], 3);
}

TEST_F(RunCommand, AHigherRatioPrunesALoadedModelFurther) {
  const std::string run = "hedgerow run toy.pbtxt --feed=step.jsonl --fetch=w ";
  Ok(run + "--set=w.param.hook= --out=model");
  EXPECT_EQ(Ok(run + "--load=model --out=model").Json()["w"][0], 0);
  EXPECT_EQ(Ok(run + "--load=model --set=w.param.hook.sparsity_ratio=1").out, "{\"w\": [0, 0]}\n");
}

TEST_F(RunCommand, ABadStepIsNamedAndSavesNothing) {
  folder().Write("bad.jsonl", R"({"ids": {"data": [1], "lod": [[0, 2]]}})");
  ExpectRefusal("hedgerow run toy.pbtxt --feed=bad.jsonl --out=model",
                {"bad.jsonl:1", "'ids'", "ends at 2"});
  EXPECT_FALSE(std::filesystem::exists(folder().Path("model")));
  ExpectRefusal("hedgerow run toy.pbtxt", {"'ids'", "--feed"});
  ExpectRefusal("hedgerow run toy.pbtxt --feed=/dev/null", {"no steps"});
}

TEST_F(RunCommand, ASeedFromTheSystemIsLoggedAndSaved) {
  folder().Write("p.pbtxt", R"(var { name: "w" shape: [2, 2] param {} })");
  const Outcome drawn = Ok("hedgerow run p.pbtxt --fetch=w --seed=0 --out=model");
  const std::string flag = "--seed=" + Ok("hedgerow inspect model --json").Json()["seed"].dump();
  EXPECT_THAT(drawn.err, HasSubstr(flag));
  EXPECT_EQ(Ok("hedgerow run p.pbtxt --fetch=w " + flag).out, drawn.out);
  EXPECT_NE(Ok("hedgerow run p.pbtxt --fetch=w").out, drawn.out);
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include "tests/support/model_command.h"

namespace hedgerow::testing {
namespace {

constexpr const char* kStrategy = " --load_missing_parameter_strategy=";

class MissingParameters : public ModelCommandTest {
 protected:
  // more.pbtxt has a parameter and a table that `m` lacks.
  MissingParameters() {
    Ok(Step("1", "--out=m"));
    folder().Write("more.pbtxt", Program("w") + R"(
      var { name: "extra" shape: [2] param { initializer { type: "values" values: [5, 6] } } }
      var { name: "words" type: SELECTED_ROWS shape: [-1, 1] param {} })");
  }

  static std::string Load(const std::string& flags) {
    return Step("1", "--fetch=w,extra,words " + flags, "more.pbtxt");
  }
};

TEST_F(MissingParameters, GetWhatTheStrategySays) {
  const auto expected = [](const char* extra) {
    return StrCat(R"({"extra":)", extra, R"(,"w":[0.5,3.5],"words":{"keys":[],"values":[]}})");
  };
  for (const char* source : {"--load=m", "--warm_start=m"}) {
    EXPECT_EQ(Ok(Load(StrCat(source, kStrategy, "rand"))).Json().dump(), expected("[5,6]"));
    EXPECT_EQ(Ok(Load(StrCat(source, kStrategy, "zero"))).Json().dump(), expected("[0,0]"));
    ExpectRefusal(Load(StrCat(source, kStrategy, "fail")), {"'extra'"});
  }
  ExpectRefusal(Load("--load=m"), {"'extra'", "--load_missing_parameter_strategy"});
  ExpectRefusal(Load(StrCat("--load=m", kStrategy, "ones")), {"'ones'", "fail, rand and zero"});
}

TEST_F(MissingParameters, AreAlwaysAnErrorIfStatic) {
  ExpectRefusal(Load(StrCat("--load=m --set=extra.param.is_static=true", kStrategy, "zero")),
                {"'extra'", "static"});
  ExpectRefusal(Load(StrCat("--load=m --set=words.param.is_static=true", kStrategy, "rand")),
                {"'words'", "static"});
  ExpectRefusal(Load("--warm_start=m --set=extra.param.is_static=true"), {"'extra'", "static"});
}

using Parameters = CommandTest;

TEST_F(Parameters, ScoringAndResumingTakeTheStrategy) {
  Ok("hedgerow synth --rows=100 --out=log;"
     "hedgerow train models/lr.pbtxt --train=log --out=m --set=linear.bias=false");
  const std::string biased = "hedgerow predict m --data=log --set=linear.bias=true";
  ExpectRefusal(biased, {"'linear.b'"});
  EXPECT_EQ(Ok(biased + kStrategy + "zero").out, Ok("hedgerow predict m --data=log").out);
  Ok(
      StrCat("hedgerow train models/lr.pbtxt --train=log --resume=m --out=m --deltas=2 "
             "--unset=linear.bias",
             kStrategy, "rand"));
  EXPECT_EQ(Ok("hedgerow inspect m --json").Json()["params"]["linear.b"]["nonzeros"], 1);
}

TEST_F(Parameters, OwnSettingsSurviveExpanding) {
  const std::string program =
      " models/lr.pbtxt --set=weights.param.rate_multiplier=3 --set=weights.param.l2=0.1"
      " --set=linear.w.param.is_static=true --set=linear.b.param.l1=0.5";
  Ok("hedgerow synth --rows=300 --out=log; hedgerow check --expand" + program + " >plain.pbtxt");
  const std::string train = "hedgerow train --train=log --batch_size=50 ";
  Ok(train + "--out=a" + program + ";" + train + "--out=b plain.pbtxt");
  EXPECT_EQ(Ok("hedgerow predict a --data=log").out, Ok("hedgerow predict b --data=log").out);
  EXPECT_THAT(ReadFile(folder().Path("plain.pbtxt")), ::testing::HasSubstr("is_static: true"));
}

TEST_F(Parameters, AFrozenCtrModelKeepsItsRowsAndDropsOptimizerState) {
  const std::string train =
      "hedgerow train models/ctr_dnn.pbtxt --set=fc1.size=4 --set=fc2.size=4 ";
  Ok("hedgerow synth --rows=200 --out=old; hedgerow synth --rows=200 --first_row=200 --out=new;" +
     train + "--train=old --out=a;" + train +
     "--train=new --resume=a --out=b --end_day --set=embeddings.param.is_static=true "
     "--set=fc1.w.param.is_static=true");
  const auto rows = [&](const char* model, const char* name) {
    return Ok(StrCat("hedgerow export_rows --out=- ", model, " --table=", name)).out;
  };
  EXPECT_EQ(rows("a", "embeddings"), rows("b", "embeddings"));
  EXPECT_EQ(rows("a", "fc1.w"), rows("b", "fc1.w"));
  EXPECT_NE(rows("a", "top.w"), rows("b", "top.w"));
  EXPECT_EQ(Ok("hedgerow inspect b --json").Json()["params"]["fc1.w"]["state"].dump(), "[]");
}

TEST_F(Parameters, APrunedParameterCanBeFrozen) {
  folder().Write("p.pbtxt", R"(
    var { name: "w" shape: [2] param { initializer { type: "values" values: [1, 4] }
                                       hook { type: "pruning" sparsity_ratio: 0.5 } } }
    var { name: "b" shape: [2] param {} }
    op { type: "add" input: ["w", "b"] output: "terms" }
    op { type: "reduce_sum" input: "terms" output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 1 } })");
  Ok("hedgerow run p.pbtxt --out=m");
  EXPECT_EQ(Ok("hedgerow run p.pbtxt --load=m --fetch=w,b --set=w.param.is_static=true "
               "--set=w.param.hook=")
                .Json()
                .dump(),
            R"({"b":[-2,-2],"w":[0,3]})");
}

class LazyParameter : public CommandTest {
 protected:
  // Row 0 misses the steps on both sides of the save, and row 3 all of them.
  LazyParameter() {
    folder().Write("before", "{\"ids\": [0, 1]}\n{\"ids\": [1, 2]}\n");
    folder().Write("after", "{\"ids\": [1]}\n{\"ids\": [0, 2]}\n");
    folder().Write("p.pbtxt", kProgram);
  }

  static constexpr const char* kProgram = R"(
    var { name: "ids" dtype: INT64 shape: [-1] }
    var { name: "w" shape: [4, 1] param { initializer { type: "values" values: [3, 5, 7, 0.01] } } }
    op { type: "lookup_table" input: ["w", "ids"] output: "rows" }
    op { type: "mul" input: ["rows", "rows"] output: "terms" }
    op { type: "reduce_sum" input: "terms" output: "loss" }
    train { loss: "loss" optimizer { type: "adam" learning_rate: 0.1 l1: 0.1 l2: 0.3 warmup_steps: 3 } })";
};

TEST_F(LazyParameter, ResumesWithTheBitsOfAnUnbrokenRun) {
  const std::string run = "hedgerow run p.pbtxt --fetch=w,rows ";
  EXPECT_EQ(Ok(run + "--feed=before --out=m;" + run + "--feed=after --load=m --out=m").out,
            Ok("cat before after | " + run + "--feed=- --out=whole").out);
  Ok("cat before after | hedgerow run p.pbtxt --feed=- --out=unfetched");
  EXPECT_EQ(Ok("hedgerow diff m unfetched --json").Json()["equal"], true);
}

TEST_F(LazyParameter, IsCaughtUpForWhateverReadsASave) {
  const nlohmann::json w = Ok("hedgerow run p.pbtxt --feed=before --fetch=w --out=m").Json()["w"];
  EXPECT_EQ(Ok("hedgerow inspect m --json").Json()["params"]["w"]["nonzeros"], 3);
  folder().Write("dense.pbtxt", R"(var { name: "w" shape: [4, 1] param {} }
                                   op { type: "relu" input: "w" output: "y" })");
  Ok("hedgerow export m --out=served; hedgerow export_legacy m --out=files;"
     "hedgerow import_legacy dense.pbtxt files --out=legacy;"
     "hedgerow export_rows m --table=w --out=w.npy;"
     "hedgerow import_rows m --table=w --from=w.npy --out=edited");
  for (const char* source :
       {"--load=m", "--warm_start=m", "--load=served", "--load=legacy", "--load=edited"}) {
    EXPECT_EQ(Ok(StrCat("hedgerow run dense.pbtxt --fetch=y ", source)).Json()["y"], w) << source;
  }
}

}  // namespace
}  // namespace hedgerow::testing

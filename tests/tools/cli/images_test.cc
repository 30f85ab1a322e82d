#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/idx_files.h"

namespace hedgerow::testing {
namespace {

// `m` is trained on a-images-idx3-ubyte.
class ImageCommands : public CommandTest {
 protected:
  ImageCommands() {
    folder().Write("p.pbtxt", R"(
data { label: "label" dense: "pixels" shuffle_buffer: 50 }
op { name: "top" type: "fc" input: "pixels" output: "logits" attr { name: "size" i: 10 } }
op { type: "softmax" input: "logits" output: "prediction" }
op { type: "softmax_cross_entropy" input: ["logits", "label"] output: "loss" }
train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.5 } }
predict { output: "prediction" }
)");
    WriteImages(folder(), "set/a", 200, 10);
    WriteImages(folder(), "b", 30, 10);
    Ok(Train("set/a-images-idx3-ubyte --out=m"));
  }

  static std::string Train(const char* rest) {
    return StrCat("hedgerow train p.pbtxt --batch_size=10 --json --train=", rest);
  }
};

TEST_F(ImageCommands, MeasureSensitivityToPruningOnAHeldOutShare) {
  const std::string data = " --data=set/a-images-idx3-ubyte --holdout=0.2 --json";
  const nlohmann::json report = Ok("hedgerow prune m --sensitivity=1,0" + data).Json();
  EXPECT_EQ(report["baseline"], Ok("hedgerow eval m" + data).Json());
  EXPECT_LT(report["params"]["top.w"][0]["accuracy"], 0.5);
  EXPECT_EQ(report["params"]["top.w"][1]["logloss"], report["baseline"]["logloss"]);
}

TEST_F(ImageCommands, EvaluateManyClassesAndPredictWithoutLabels) {
  const nlohmann::json result = Ok("hedgerow eval m --data=b-images-idx3-ubyte --json").Json();
  EXPECT_EQ(result["examples"], 30);
  EXPECT_TRUE(result.at("auc").is_null());
  EXPECT_EQ(result["accuracy"], 1);
  EXPECT_LT(result["logloss"], 1);

  const std::string rows = Ok("rm b-labels*; hedgerow predict m --data=b-images-idx3-ubyte").out;
  EXPECT_EQ(std::ranges::count(rows, '\n'), 30);
  EXPECT_EQ(std::ranges::count(rows, '\t'), 30 * 9);
  EXPECT_EQ(Ok("gzip <b-images-idx3-ubyte | hedgerow predict m --data=-").out, rows);
  ExpectRefusal("hedgerow eval m --data=b-images-idx3-ubyte", {"b-labels-idx1-ubyte is missing"});
}

TEST_F(ImageCommands, AFolderGivesEachExampleOnceAndArchivesTheSameModel) {
  Ok("gzip -k set/*; " + Train("set --out=both") + "; rm set/*ubyte; " +
     Train("'set/a-*' --out=archives"));
  for (const char* model : {"both", "archives"}) {
    EXPECT_EQ(Ok(StrCat("hedgerow diff m --json ", model)).Json()["equal"], true) << model;
  }
  const Outcome two = Ok("mv b-* set; " + Train("set"));
  EXPECT_EQ(two.Json()["examples"], 230);
  EXPECT_THAT(two.err, ::testing::HasSubstr("reads 2 files"));
  ExpectRefusal("truncate -s -4 set/a-labels*; " + Train("set"), {"a-labels", "truncated"});
}

TEST_F(ImageCommands, RefuseTheWrongKindOfFile) {
  Ok("hedgerow synth --rows=9 --out=log; hedgerow train models/lr.pbtxt --train=log --out=lr");
  ExpectRefusal(Train("b-labels-idx1-ubyte"), {"name the images file"});
  ExpectRefusal(Train("- --format=idx </dev/null"), {"stream"});
  ExpectRefusal("hedgerow eval m --data=log", {"log is not an IDX file"});
  ExpectRefusal("hedgerow eval lr --data=set", {"'idx'", "the model reads 'criteo'"});
  ExpectRefusal(Train("set --set=top.size=9"), {"label", "9"});
}

}  // namespace
}  // namespace hedgerow::testing

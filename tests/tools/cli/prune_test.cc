#include <gmock/gmock.h>

#include "tests/support/model_command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

// In the model `m`, each weight of a.pbtxt has the gradient 1 in every step.
class PruneCommand : public ModelCommandTest {
 protected:
  PruneCommand() {
    folder().Write("a.pbtxt", R"(
var { name: "a" shape: [2, 2] param { initializer { type: "values" values: [2, -1, 4, 5] } } }
var { name: "b" shape: [2, 2] param { initializer { type: "values" values: [6, 9, -6, 7] } } }
var { name: "bias" shape: [2] param { initializer { type: "values" values: [1.5, 2] } } }
op { type: "add" input: ["a", "b"] output: "both" }
op { type: "reduce_sum" input: "both" output: "weights" }
op { type: "reduce_sum" input: "bias" output: "biases" }
op { type: "add" input: ["weights", "biases"] output: "loss" }
train { loss: "loss" optimizer { type: "sgd" learning_rate: 1 momentum: 0.5 } })");
    Ok("hedgerow run a.pbtxt --out=m");
  }

  // a, b and bias, which start as [1, -2, 3, 4], [5, 8, -7, 6] and [0.5, 1].
  std::string Weights(const char* model) const {
    return Ok(StrCat("for name in a b bias; do hedgerow export_rows ", model,
                     " --table=$name --out=- | cut -f2- | xargs; done | paste -sd'|'"))
        .out;
  }
  std::string Pruned(const std::string& flags) const {
    Ok("hedgerow prune m --out=n " + flags);
    return Weights("n");
  }
};

TEST_F(PruneCommand, CutsWithOneThresholdOrWithOneEach) {
  Ok("cp -r m before");
  EXPECT_EQ(Pruned("--ratio=0.5"), "0 0 0 0|5 8 -7 6|0.5 1\n");
  EXPECT_EQ(Pruned("--ratio=0.5 --each"), "0 0 3 4|0 8 -7 0|0.5 1\n");
  EXPECT_EQ(Pruned("--ratio=b=0.75,bias=0.5"), "1 -2 3 4|0 8 0 0|0 1\n");
  EXPECT_EQ(Pruned("--ratio=0.34 --params=bias,a"), "1 -2 3 4|5 8 -7 6|0 0\n");
  EXPECT_EQ(JsonOf("prune m --ratio=0.25 --out=n")["params"]["a"].dump(),
            R"({"compact":false,"nonzeros":2,"size":4})");
  EXPECT_THAT(Ok("hedgerow prune m --compact --out=n").err, HasSubstr("Nothing was compacted"));
  Ok("diff -r m before");
}

TEST_F(PruneCommand, WarnsOfAParameterThatItEmptiesUnasked) {
  EXPECT_THAT(Ok("hedgerow prune m --ratio=0.5 --out=n").err, HasSubstr("'a' has no weights left"));
  for (const char* flags : {"--ratio=0.5 --each", "--ratio=1"}) {
    EXPECT_THAT(Ok(StrCat("hedgerow prune m --out=n ", flags)).err,
                ::testing::Not(HasSubstr("Warning")));
  }
}

TEST_F(PruneCommand, LeavesStaticParametersAlone) {
  Ok("hedgerow run a.pbtxt --out=m --set=a.param.is_static=true");
  EXPECT_EQ(Pruned("--ratio=0.5"), "2 -1 4 5|0 8 -7 0|0.5 1\n");
  ExpectRefusal("hedgerow prune m --ratio=a=0.5 --out=n", {"'a' is static"});
}

TEST_F(PruneCommand, NeverRevivesAndRetrainsUnderTheMask) {
  Ok("hedgerow prune m --ratio=a=0.5 --out=n; hedgerow prune n --ratio=a=0.25 --out=o");
  Ok("hedgerow run a.pbtxt --load=o --out=o");
  EXPECT_EQ(Weights("o"), "0 0 1.5 2.5|3.5 6.5 -8.5 4.5|-1 -0.5\n");
}

TEST_F(PruneCommand, KeepsASourceThatItReplacesForRollback) {
  const std::string before = Weights("m");
  Ok("hedgerow prune m --ratio=1 --out=./m/");
  EXPECT_EQ(Weights("m"), "0 0 0 0|0 0 0 0|0.5 1\n");
  Ok("hedgerow rollback m");
  EXPECT_EQ(Weights("m"), before);
}

TEST_F(PruneCommand, RefusesWhatItCannotDoAndChangesNothing) {
  Ok("cp -r m before; hedgerow export m --out=served");
  const auto refuses = [&](const char* flags, std::initializer_list<const char*> parts) {
    ExpectRefusal(StrCat("hedgerow prune m --out=m ", flags), parts);
  };
  refuses("", {"--ratio", "--sensitivity"});
  for (const char* ratio : {"1.5", "-0.1", "nan", "90%"}) {
    refuses(StrCat("--ratio=", ratio).c_str(), {ratio, "from 0 to 1"});
  }
  refuses("--ratio=a=0.5,b=2", {"'b'", "'2'", "from 0 to 1"});
  refuses("--ratio=a=0.5,0.2", {"'0.2'", "NAME=R"});
  refuses("--ratio=a=0.5,a=0.2", {"'a' is named twice"});
  refuses("--ratio=bais=0.5", {"did you mean 'bias'"});
  refuses("--ratio=a=0.5 --each", {"--each"});
  refuses("--ratio=0.5 --data=x", {"--data", "--sensitivity"});
  refuses("--ratio=0.5 --max_rows=3", {"no table"});
  refuses("--sensitivity=0.5", {"--out"});
  ExpectRefusal("hedgerow prune m --ratio=0.5", {"--out"});
  ExpectRefusal("hedgerow prune m --ratio=0.5 --out=m/inner", {"apart"});
  ExpectRefusal("hedgerow prune served --ratio=0.5 --out=m", {"export"});
  Ok("diff -r m before");
}

using PruneRowsCommand = ModelCommandTest;

TEST_F(PruneRowsCommand, DropsByCountMagnitudeOrNumber) {
  // Key 8 waits. The others' weights are 0.5, 0.5, 0.25 and -0.75.
  Ok(Step("8, 1, 1, 2, 2, 3, 3, 3, 7, 7, 7, 7, 7, 7, 7",
          "--out=m --set=emb.table.entry.count_filter=2"));
  const auto keys = [&](const std::string& flags) {
    return Ok("hedgerow prune m --out=n >&2 " + flags +
              "; hedgerow export_rows n --out=- | cut -f1 | xargs")
        .out;
  };
  EXPECT_EQ(keys("--min_count=3"), "3 7\n");
  EXPECT_EQ(keys("--min_magnitude=0.7"), "1 2 7\n");
  EXPECT_EQ(keys("--max_rows=2"), "1 7\n");
  EXPECT_EQ(keys("--max_rows=2 --min_count=3 --table=emb"), "3 7\n");
  EXPECT_EQ(JsonOf("prune m --out=n --min_count=2")["removed_waiting"], 1);
  EXPECT_EQ(Ok("hedgerow prune m --out=n --max_rows=0").out,
            "Removed 4 rows and 0 waiting keys from 'emb'\n");
  ExpectRefusal("hedgerow prune m --out=n --min_magnitude=-1", {"--min_magnitude", "'-1'"});
  ExpectRefusal("hedgerow prune m --out=n --ratio=emb=0.5", {"'emb' is a table"});
  ExpectRefusal("hedgerow prune m --out=n --ratio=0.5", {"no matrix"});
}

TEST_F(PruneRowsCommand, RefusesToGoByTheCountsOfAnExport) {
  Ok(Step("1, 1, 2", "--out=m") + "; hedgerow export m --out=served");
  ExpectRefusal("hedgerow prune served --min_count=1 --out=served", {"export", "--min_count"});
  EXPECT_EQ(JsonOf("prune served --max_rows=1 --out=served")["removed_keys"], 1);
}

// A small DeepFM in `m`.
class PruneNetwork : public ModelCommandTest {
 protected:
  PruneNetwork() {
    Ok("hedgerow synth --rows=100 --out=log");
    Train("--out=m");
  }
  void Train(const std::string& flags) const {
    Ok("hedgerow train models/deepfm.pbtxt --train=log --batch_size=50 --set=fc1.size=8 "
       "--set=fc2.size=8 --set=fc3.size=8 " +
       flags);
  }
};

TEST_F(PruneNetwork, SensitivityEqualsPruningAndThenEvaluating) {
  const nlohmann::json report = JsonOf("prune m --sensitivity=0.9,0.5 --data=log");
  EXPECT_EQ(report["baseline"], JsonOf("eval m --data=log"));
  const auto expect = [&](const nlohmann::json& entry, const std::string& ratio) {
    Ok("hedgerow prune m --out=n --ratio=" + ratio);
    EXPECT_EQ(entry["logloss"], JsonOf("eval n --data=log")["logloss"]) << ratio;
    EXPECT_NE(entry["logloss"], report["baseline"]["logloss"]) << ratio;
  };
  expect(report["params"]["fc2.w"][1], "fc2.w=0.5");
  expect(report["overall"][0], "0.9");
  EXPECT_THAT(Ok("hedgerow prune m --sensitivity=0.5 --params=fc1.w --data=log").out,
              ::testing::AllOf(HasSubstr("AUC"), HasSubstr("fc1.w")));
  ExpectRefusal("cat log | hedgerow prune m --sensitivity=0.5 --data=-", {"many times"});
  ExpectRefusal("hedgerow prune m --sensitivity=0.5,2 --data=log", {"'2'"});
}

TEST_F(PruneNetwork, PrunesAMatrixOfOneColumnOnlyIfItIsNamed) {
  const nlohmann::json params = JsonOf("prune m --ratio=0.9 --out=n")["params"];
  EXPECT_EQ(params["top.w"]["nonzeros"], 8);
  EXPECT_LT(params["fc1.w"]["nonzeros"], params["fc1.w"]["size"]);
  EXPECT_EQ(JsonOf("prune m --ratio=top.w=0.5 --out=n")["params"]["top.w"]["nonzeros"], 4);
}

TEST_F(PruneNetwork, StaysPrunedThroughRetrainingCompactingAndRetrainingAgain) {
  const auto nonzeros = [&](const char* model) {
    return JsonOf(StrCat("inspect ", model))["params"]["fc1.w"]["nonzeros"];
  };
  const nlohmann::json kept =
      JsonOf("prune m --ratio=0.9 --each --out=n")["params"]["fc1.w"]["nonzeros"];
  Train("--resume=n --out=n");
  EXPECT_EQ(nonzeros("n"), kept);
  EXPECT_EQ(JsonOf("prune n --compact --out=c")["params"]["fc1.w"]["compact"], true);
  Ok("hedgerow export c --out=served");
  EXPECT_NEAR(JsonOf("eval served --data=log")["logloss"].get<double>(),
              JsonOf("eval n --data=log")["logloss"].get<double>(), 1e-5);
  Train("--resume=c --out=again");
  EXPECT_EQ(nonzeros("again"), kept);
  const nlohmann::json further = JsonOf("prune c --ratio=fc1.w=0.95 --compact --out=d");
  EXPECT_NEAR(further["params"]["fc1.w"]["nonzeros"].get<double>(), kept.get<double>() / 2, 1);
}

}  // namespace
}  // namespace hedgerow::testing

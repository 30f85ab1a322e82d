#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/day_logs.h"
#include "tests/support/model_command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

class PrecisionOfModels : public DayLogsTest {
 protected:
  std::vector<double> Scores(const char* model) const {
    std::istringstream lines(Predictions(model));
    return {std::istream_iterator<double>(lines), {}};
  }

  void ExpectRoundedScores(const char* model, const char* exact, double tolerance) const {
    const std::vector<double> scores = Scores(model);
    const std::vector<double> expected = Scores(exact);
    EXPECT_NE(scores, expected);
    EXPECT_THAT(scores, ::testing::Pointwise(::testing::DoubleNear(tolerance), expected));
  }
};

TEST_F(PrecisionOfModels, RowsShrinkAndScoresStayCloseUnderLazyDecay) {
  Ok("hedgerow train models/fm.pbtxt --train=logs/0.tsv --batch_size=50 --out=m "
     "--set=embeddings.param.optimizer.l2=0.5");
  for (const auto& [name, bytes] : {std::pair("fp16", 34), std::pair("int8", 21)}) {
    const std::string command = StrCat("hedgerow export m --json --precision=", name);
    const nlohmann::json result = Ok(StrCat(command, " --threads=1 --out=", name)).Json();
    EXPECT_EQ(result["tables"]["embeddings"]["weight_bytes"], bytes);
    // A key, the weights and the stamp of decay.
    EXPECT_EQ(Ok(StrCat("stat -c %s ", name, "/*/table-0")).Json(),
              16 + result["keys"].get<int>() * (8 + bytes + 16));
    ExpectRoundedScores(name, "m", 1e-3);
    Ok(StrCat("rm -rf again; ", command, " --threads=3 --out=again; diff -r again ", name));
  }
}

TEST_F(PrecisionOfModels, ACtrTableKeepsItsCountsExactly) {
  const std::string daily = "hedgerow daily models/ctr_dnn.pbtxt --train=logs --out=m --export=s ";
  EXPECT_THAT(
      Ok(daily + "--precision=int8 --deltas=9").err,
      ::testing::AllOf(HasSubstr("'embeddings': fp16"), HasSubstr("int8 would be no smaller"),
                       HasSubstr("'embeddings.vector8': int8"), HasSubstr("a delta")));
  Ok("hedgerow verify s; hedgerow export m --out=exact; "
     "hedgerow export m --out=small --precision=int8");
  const nlohmann::json diff = Ok("hedgerow diff exact small --json").Json()["tables"]["embeddings"];
  EXPECT_EQ(diff["state"]["differing"], 0);
  EXPECT_GT(diff["weights"]["differing"], 0);
  ExpectRoundedScores("small", "exact", 0.01);
  Ok(daily + "--precision=fp32");
  EXPECT_TRUE(Equal("s", "exact")) << "a new precision needs no new day";
  ExpectRefusal("hedgerow train models/lr.pbtxt --train=logs --precision=fp16", {"--export"});
}

// `m` has the keys 1 and 2, whose 5 weights are all 0.75.
class PrecisionCommands : public ModelCommandTest {
 protected:
  PrecisionCommands() {
    Ok("sed -i 's/\\[-1, 2\\]/[-1, 5]/' p.pbtxt");
    Ok(Step("1, 2", "--out=m"));
  }

  void Import(const char* model, const char* row) const {
    Ok(StrCat("hedgerow import_rows ", model, " --from=- <<<'", row, "'"));
  }
};

TEST_F(PrecisionCommands, ADeltaHoldsOnlyRowsWhoseEncodingChanged) {
  const std::string command = "export m --out=s --deltas=9 --keep=9 --precision=";
  JsonOf(command + "fp16");
  Import("m", "1 0.75001 0.75 0.75 0.75 0.75\n2 1 2 3 4 5");
  const nlohmann::json delta = JsonOf(command + "fp16");
  EXPECT_EQ(delta["delta"], true);
  EXPECT_EQ(delta["written"], 1);
  Ok("hedgerow apply copy s/hedgerow-0*; hedgerow merge copy; "
     "hedgerow export m --out=full --precision=fp16; cmp copy/*3/table-0 full/*/table-0");
  EXPECT_EQ(JsonOf("diff s copy")["equal"], true);

  EXPECT_EQ(JsonOf(command + "int8")["delta"], false);
  EXPECT_EQ(JsonOf(command + "int8")["written"], 0);
  ExpectRefusal("hedgerow apply copy s/hedgerow-000004", {"expects the parent"});
  Ok("hedgerow apply copy s/hedgerow-00000[34]; hedgerow verify s; hedgerow rollback s --to=2");
  EXPECT_EQ(JsonOf("inspect copy")["tables"]["emb"]["precision"], "int8");
  EXPECT_EQ(JsonOf("inspect s")["tables"]["emb"]["precision"], "fp16");
}

TEST_F(PrecisionCommands, AWeightBeyondFp16IsRefusedAndNothingIsLost) {
  Ok("hedgerow export m --out=s --precision=fp16");
  const std::string before = RowsOf("s");
  Import("m", "2 1 1 -65520 1 1");
  ExpectRefusal("hedgerow export m --out=s --precision=fp16",
                {"'emb'", "key 2", "-65520", "65504"});
  ExpectRefusal("hedgerow import_rows s --from=- <<<'9 1 1 1e9 1 1'", {"'emb'", "key 9"});
  EXPECT_EQ(RowsOf("s"), before);
  Ok("hedgerow export m --out=s --precision=int8");
  ExpectRefusal("hedgerow export m --out=s --precision=half", {"--precision", "'half'", "fp16"});
}

TEST_F(PrecisionCommands, ToolsReadAndEditEncodedRows) {
  Ok("hedgerow export m --out=s --precision=int8; hedgerow export m --out=exact");
  EXPECT_THAT(Ok("hedgerow inspect s").out, HasSubstr("int8, 9 bytes a row"));
  EXPECT_LT(JsonOf("inspect s")["tables"]["emb"]["bytes"],
            JsonOf("inspect exact")["tables"]["emb"]["bytes"]);
  EXPECT_THAT(Ok("hedgerow diff s exact").out, HasSubstr("the precisions differ"));
  Import("s", "3 -1 0 0.3 1.1 126.5\n4 9 9 9 9 9");
  EXPECT_EQ(JsonOf("inspect s --key=3")["tables"]["emb"]["weights"],
            nlohmann::json({-1, 0, 0.5, 1, 126.5}));
  Ok("hedgerow erase s --keys=4; hedgerow prune s --max_rows=1 --compact --out=t");
  EXPECT_EQ(RowsOf("t"), "3\t-1\t0\t0.5\t1\t126.5\n");
  EXPECT_EQ(JsonOf("inspect t")["tables"]["emb"]["precision"], "int8");
  ExpectRefusal("hedgerow shrink s --days=1", {"serving export"});
}

TEST_F(PrecisionCommands, TrainingGoesOnFromDecodedRows) {
  Import("m", "1 -1 0 0.3 1.1 126.5");
  Ok("hedgerow export m --out=s --precision=int8");
  for (const char* how : {"load", "warm_start"}) {
    Ok(Step("1", StrCat("--", how, "=s --out=", how)));
    EXPECT_THAT(RowsOf(how), ::testing::StartsWith("1\t-1.25\t-0.25\t0.25\t0.75\t126.25\n"));
    EXPECT_EQ(JsonOf(StrCat("inspect ", how))["tables"]["emb"]["precision"], "fp32");
  }
}

}  // namespace
}  // namespace hedgerow::testing

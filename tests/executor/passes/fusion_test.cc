#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/program_runner.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

struct Pairs {
  const char* kind;
  const char* shape;
  const char* factors;
};
void PrintTo(const Pairs& pairs, std::ostream* out) { *out << pairs.kind << pairs.factors[2]; }

class FusedFm : public CommandTest, public ::testing::WithParamInterface<Pairs> {
 protected:
  FusedFm() {
    folder().Write("fm.pbtxt",
                   StrCat(R"(
        data { label: "label" sparse: "ids" values: "values" }
        var { name: "t" type: SELECTED_ROWS shape: )",
                          GetParam().shape, R"( param {} }
        op { type: "lookup_sparse_table" input: ["t", "ids"] output: "rows" }
        op { type: "mul" input: )",
                          GetParam().factors, R"( output: "scaled" }
        op { type: ")",
                          GetParam().kind, R"(_interaction" input: "scaled" output: "logit" }
        op { type: "sigmoid" input: "logit" output: "prediction" }
        op { type: "log_loss" input: ["logit", "label"] output: "loss" }
        train { loss: "loss" optimizer { type: "adagrad" learning_rate: 0.1 } }
        predict { output: "prediction" })"));
  }

  void ExpectFusedToTheBit(const std::string& data) {
    const std::string train = "hedgerow train fm.pbtxt --epochs=3 --batch_size=3 --train=" + data;
    EXPECT_THAT(Ok(train + " --out=fused --profile").err,
                ::testing::AllOf(HasSubstr("fm_rows_grad"), Not(HasSubstr("gather_rows"))));
    Ok(train + " --out=plain --disable_passes=fusion");
    EXPECT_EQ(Ok("hedgerow predict fused --data=" + data).out,
              Ok("hedgerow predict plain --disable_passes=fusion --data=" + data).out);
  }
};

TEST_P(FusedFm, MakesNoRowForEachIdThatHasAValue) {
  folder().Write("a.libsvm", "1 1:0.3 7:1.1 9:-0.7\n0 2:0.6 7:0.9\n1 9:1.3\n0 1:0.1 2:0.2 9:0.4\n");
  ExpectFusedToTheBit("a.libsvm");
}

TEST_P(FusedFm, MakesNoRowForEachIdThatHasNone) {
  folder().Write("a.csv", "label,a,b\n1,x,y\n0,x,z\n1,w,y\n0,w,z\n");
  ExpectFusedToTheBit("a.csv");
}

TEST_P(FusedFm, TakesFieldsWithAnyNumberOfIds) {
  folder().Write("a.ffm", "1 0:1:0.3 0:7:1 2:9:-0.7\n0 1:2:1 2:7:0.9\n1\n0 0:1:1 1:2:1 2:9:1\n");
  ExpectFusedToTheBit("a.ffm");
}

INSTANTIATE_TEST_SUITE_P(EitherOrder, FusedFm,
                         ::testing::Values(Pairs{"fm", "[-1, 11]", R"(["rows", "values"])"},
                                           Pairs{"fm", "[-1, 11]", R"(["values", "rows"])"},
                                           Pairs{"ffm", "[-1, -1, 5]", R"(["rows", "values"])"}));

TEST(Fusion, TakesABiasOnTheLeftIntoTheProduct) {
  ProgramRunner runner(R"(
      var { name: "x" shape: [-1, 2] }
      var { name: "w" shape: [2, 2] param { initializer { type: "values" values: [1, 2, 3, 4] } } }
      var { name: "b" shape: [2] param { initializer { type: "values" values: [10, 20] } } }
      op { type: "matmul" input: ["x", "w"] output: "product" }
      op { type: "add" input: ["b", "product"] output: "y" }
      op { type: "reduce_mean" input: "y" output: "loss" }
      train { loss: "loss" optimizer { type: "sgd" learning_rate: 1 } })",
                       {"y", "b"});
  EXPECT_EQ(runner.Count("fused_fc"), 1);
  EXPECT_EQ(runner.Count("matmul"), 1) << "the gradient of w";
  EXPECT_EQ(runner.StepText(R"({"x": [[1, 1]]})"), R"({"y": [[14, 26]], "b": [9.5, 19.5]})");
}

}  // namespace
}  // namespace hedgerow::testing

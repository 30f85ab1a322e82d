#include <gmock/gmock.h>

#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

class PlaceTest : public CommandTest {
 protected:
  PlaceTest() { Ok("hedgerow synth --rows=20 --out=log.tsv"); }

  const std::string train_ = " hedgerow train models/lr.pbtxt --train=log.tsv";
};

TEST_F(PlaceTest, AGpuThatCannotBeUsedIsOneLineAndNoModel) {
  for (const char* how : {" --place=gpu", " --set=place=gpu", " --set=weights.place=gpu"}) {
    const Outcome outcome = Shell("CUDA_VISIBLE_DEVICES=" + train_ + " --out=model" + how);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err,
                ::testing::MatchesRegex("hedgerow: cannot use the GPU gpu:0: [^\n]+\n"));
    EXPECT_NE(Shell("hedgerow inspect model").status, 0);
  }
}

TEST_F(PlaceTest, TheBinaryNeedsNoCudaAndSaysWhenTheModuleIsMissing) {
  EXPECT_THAT(Ok("ldd " + BuildPath("hedgerow")).out,
              ::testing::Not(::testing::HasSubstr("libcu")));
  Ok("mkdir bare && cp " + BuildPath("hedgerow") + " " + BuildPath("libhedgerow.so") + " bare");
  ExpectRefusal("bare/hedgerow train models/lr.pbtxt --train=log.tsv --place=gpu:1",
                {"gpu:1", "libhedgerow_cuda.so is missing"});
}

TEST_F(PlaceTest, AModelThatAsksForAGpuTrainsAndScoresWithoutOne) {
  Ok(train_ + " --set=place=gpu --place=cpu --out=model");
  EXPECT_EQ(Ok("hedgerow eval model --data=log.tsv --json").Json()["examples"], 20);
}

TEST_F(PlaceTest, WrongPlacesAndIdleFlagsAreRefused) {
  ExpectRefusal(train_ + " --set=weights.place=tpu", {"'weights'", "'tpu'"});
  ExpectRefusal("hedgerow graph models/lr.pbtxt --plan --place=gpu:99", {"the GPU gpu:99"});
  ExpectRefusal(train_ + " --tf32", {"--tf32", "--place=gpu"});
}

}  // namespace
}  // namespace hedgerow::testing

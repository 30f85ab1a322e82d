#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

using CommandLine = CommandTest;

TEST_F(CommandLine, EveryCommandHasHelp) {
  const std::string overview = Ok("hedgerow --help").out;
  for (const char* name :
       {"train", "eval", "predict", "run", "check", "graph", "inspect", "ops", "synth"}) {
    EXPECT_THAT(overview, HasSubstr(StrCat("  ", name, " ")));
    EXPECT_THAT(Ok(StrCat("hedgerow ", name, " --help")).out,
                HasSubstr(StrCat("Usage: hedgerow ", name)));
  }
  EXPECT_THAT(Ok("hedgerow help train").out, HasSubstr("--batch_size=N"));
  EXPECT_THAT(Ok("hedgerow --version").out, HasSubstr("hedgerow 0."));
}

TEST_F(CommandLine, MistakesExitWithStatus2) {
  ExpectRefusal("hedgerow", {"Usage"});
  ExpectRefusal("hedgerow trian", {"mean 'train'"});
  ExpectRefusal("hedgerow train", {"PROGRAM"});
  ExpectRefusal("hedgerow train p", {"--train=FILES"});
  ExpectRefusal("hedgerow train p --trian=x", {"mean '--train'"});
  ExpectRefusal("hedgerow train p --train=a b", {"'b'", "commas"});
  ExpectRefusal("hedgerow train p --train=a --train=b", {"twice"});
  ExpectRefusal("hedgerow train p --train=a --out=", {"--out has no value"});
  ExpectRefusal("hedgerow train p --train=a --epochs=two", {"--epochs", "'two'"});
  ExpectRefusal("hedgerow train p --train=a --batch_size=0", {"--batch_size", "from 1"});
  ExpectRefusal("hedgerow train p --train=a --threads=100000", {"--threads", "1024"});
  ExpectRefusal("hedgerow train p --train=a --json=maybe", {"true or false"});
  ExpectRefusal("hedgerow train models/lr.pbtxt --train=a --place=tpu", {"'tpu'"});
  ExpectRefusal("hedgerow check missing.pbtxt", {"missing.pbtxt"});
  ExpectRefusal("hedgerow check models/lr.pbtxt --plugin=none.so", {"none.so"});
}

TEST_F(CommandLine, AFailedWriteExitsWithStatus1) {
  const Outcome outcome = Shell("hedgerow synth --rows=10 >/dev/full");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("No space left"));
}

TEST_F(CommandLine, SynthWritesToAPipeAndRefusesAWrongPath) {
  EXPECT_EQ(Ok("hedgerow synth --rows=9 --out=/dev/stdout | cat").out,
            Ok("hedgerow synth --rows=9").out);
  ExpectRefusal("hedgerow synth --out=absent/log.tsv", {"absent/log.tsv"});
}

TEST_F(CommandLine, ASmallJobRunsInLittleAddressSpace) {
  if (IsBuildSanitized()) GTEST_SKIP() << "the sanitizers reserve terabytes";
  Ok("hedgerow synth --rows=3000 --out=log.tsv; ulimit -v 600000;"
     "hedgerow train models/deepfm.pbtxt --train=log.tsv --threads=64 --out=m");
}

TEST_F(CommandLine, EverySetApplies) {
  const std::string expanded =
      Ok("hedgerow check models/deepfm.pbtxt --expand --set=fc1.size=7 --set fc2.size=9").out;
  EXPECT_THAT(expanded, HasSubstr(R"("fc2.w" shape: [7, 9])"));
}

TEST_F(CommandLine, OpsDescribesTheRegistry) {
  EXPECT_THAT(Ok("hedgerow ops").out,
              ::testing::AllOf(HasSubstr("he_normal"), Not(HasSubstr("pull_rows"))));
  EXPECT_THAT(Ok("hedgerow ops lookup_sparse_table").out, HasSubstr("auto_grown_table"));
  ExpectRefusal("hedgerow ops sequence_pol", {"mean 'sequence_pool'"});
}

TEST_F(CommandLine, TheManualsOperatorPageIsCurrent) {
  EXPECT_TRUE(Ok("hedgerow ops --markdown").out ==
              ReadFile(SourcePath("docs/reference/operators.md")))
      << "run: build/hedgerow ops --markdown > docs/reference/operators.md";
}

TEST_F(CommandLine, GraphShowsThreeStages) {
  EXPECT_THAT(Ok("hedgerow graph models/fm.pbtxt").out, HasSubstr(R"("fc\nlinear")"));
  EXPECT_THAT(Ok("hedgerow graph models/fm.pbtxt --expand").out, HasSubstr("fm_interaction_grad"));
  EXPECT_THAT(Ok("hedgerow graph models/fm.pbtxt --plan").out, HasSubstr("fm_rows_grad"));
}

TEST_F(CommandLine, NamesStayTextInAGraph) {
  folder().Write(
      "p.pbtxt",
      R"(var { name: "a\"] -> b [\\N &lt;\n" } op { type: "relu" input: "a\"] -> b [\\N &lt;\n" output: "y" })");
  EXPECT_THAT(Ok("hedgerow graph p.pbtxt").out,
              HasSubstr(R"(label="'a\"] -> b [\\N &amp;lt;\\x0a'\n[]")"));
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

class CompletionTest : public CommandTest {
 protected:
  // What Bash is offered for a tab at the end of `line`.
  std::string Offered(const std::string& line) const {
    return Ok(StrCat("set +e; source '", SourcePath("tools/cli/completion.bash"), "'; COMP_LINE='",
                     line, "' COMP_POINT=", line.size(), "; _hedgerow; echo -n ${COMPREPLY[@]}"))
        .out;
  }
};

TEST_F(CompletionTest, OffersCommands) {
  EXPECT_EQ(Offered("hedgerow export_"), "export_legacy export_rows");
  EXPECT_THAT(Offered("hedgerow "), ::testing::HasSubstr(" train "));
  EXPECT_EQ(Offered("hedgerow --v"), "--version");
}

TEST_F(CompletionTest, OffersOnlyTheFlagsOfTheCommand) {
  EXPECT_EQ(Offered("hedgerow verify model --"), "--help --threads= --json --plugin= --v=");
  EXPECT_EQ(Offered("hedgerow train fm --epo"), "--epochs=");
  EXPECT_EQ(Offered("hedgerow trian --epo"), "");
}

TEST_F(CompletionTest, OffersShippedModelsAndFilesForAProgram) {
  folder().Write("fm_mine.pbtxt", "");
  EXPECT_EQ(Offered("hedgerow train --json fm"), "fm fm_mine.pbtxt");
}

TEST_F(CompletionTest, LeavesOtherWordsToTheShell) {
  EXPECT_EQ(Offered("hedgerow predict f"), "");
  EXPECT_EQ(Offered("hedgerow train fm f"), "");
  EXPECT_EQ(Offered("hedgerow train fm --train="), "");
}

}  // namespace
}  // namespace hedgerow::testing

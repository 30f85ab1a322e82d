#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

class Manual : public CommandTest {
 protected:
  // Runs the `sh` blocks of a page as one script, and returns what they print.
  std::string Follow(const char* page) const {
    std::filesystem::create_directory_symlink(BuildPath(""), folder().Path("build"));
    std::string script;
    bool inside = false;
    for (const std::string& line : Split(ReadFile(SourcePath(page)), '\n')) {
      if (line.starts_with("```")) {
        inside = line == "```sh";
      } else if (inside) {
        script += line + "\n";
      }
    }
    return Ok(script).out;
  }
};

TEST_F(Manual, TheTutorialRuns) {
  const std::string last = Split(Trim(Follow("docs/tutorial.md")), '\n').back();
  EXPECT_THAT(last, ::testing::StartsWith(R"({"emb")"));
  EXPECT_THAT(ReadFile(SourcePath("docs/tutorial.md")), ::testing::HasSubstr("`" + last + "`"));
}

TEST_F(Manual, TheDailyLoopRuns) {
  Follow("docs/daily-loop.md");
  EXPECT_EQ(Ok("hedgerow diff server serving --json").Json()["equal"], false)
      << "the mended day is new";
  Ok("hedgerow apply server serving/hedgerow-000004");
  EXPECT_EQ(Ok("hedgerow diff server serving --json").Json()["equal"], true);
  EXPECT_EQ(Ok("hedgerow inspect model --json").Json()["step"], 9);
}

TEST_F(Manual, ThePageOnPruningRuns) {
  EXPECT_THAT(Follow("docs/pruning.md"), ::testing::HasSubstr("Evaluated on 100 examples"));
}

TEST_F(Manual, ThePageOnMetricsRuns) {
  EXPECT_THAT(Follow("docs/metrics.md"), ::testing::HasSubstr("grouped AUC"));
}

TEST_F(Manual, ThePageOnProfilingRuns) {
  Follow("docs/profiling.md");
  EXPECT_THAT(ReadFile(folder().Path("trace.json")), ::testing::HasSubstr("traceEvents"));
}

TEST_F(Manual, ThePageOnInspectingRuns) {
  EXPECT_THAT(Follow("docs/inspecting.md"), ::testing::HasSubstr("and replaced 3"));
}

}  // namespace
}  // namespace hedgerow::testing

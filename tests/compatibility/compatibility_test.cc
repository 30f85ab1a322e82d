// What earlier releases wrote must work in this build. A failure here is mended in the product,
// never in the releases' folders.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

namespace fs = std::filesystem;

// Instruction sets round differently, and a few steps of training let that grow.
constexpr double kTolerance = 1e-5;

std::vector<fs::path> EntriesOf(const fs::path& folder) {
  std::vector<fs::path> entries(fs::directory_iterator(folder), {});
  std::ranges::sort(entries);
  return entries;
}

std::vector<double> PrintedNumbers(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<double>(stream), {}};
}

class CompatibilityTest : public CommandTest {
 protected:
  // The entries of that subfolder in every release.
  static std::vector<fs::path> Released(const char* subfolder) {
    std::vector<fs::path> entries;
    for (const fs::path& release : EntriesOf(SourcePath("tests/compatibility"))) {
      if (!fs::is_directory(release)) continue;
      std::ranges::copy(EntriesOf(release / subfolder), std::back_inserter(entries));
    }
    return entries;
  }

  // A promise is a line with a command, and then the numbers that it printed.
  void ExpectPromisesKept(std::initializer_list<std::string_view> kinds) const {
    int checked = 0;
    for (const fs::path& promise : Released("promises")) {
      if (!std::ranges::contains(kinds, Split(promise.stem().string(), '_')[0])) continue;
      SCOPED_TRACE(promise);
      const std::string text = ReadFile(promise);
      const size_t line_end = text.find('\n');
      const std::vector<double> promised = PrintedNumbers(text.substr(line_end));
      EXPECT_FALSE(promised.empty());
      fs::remove_all(folder().Path("release"));
      fs::copy(promise.parent_path().parent_path(), folder().Path("release"),
               fs::copy_options::recursive);
      EXPECT_THAT(PrintedNumbers(Ok("cd release; " + text.substr(0, line_end)).out),
                  ::testing::Pointwise(::testing::DoubleNear(kTolerance), promised));
      ++checked;
    }
    EXPECT_GT(checked, 0);
  }
};

TEST_F(CompatibilityTest, ModelsVerifyAndPredictTheSame) { ExpectPromisesKept({"predict"}); }

TEST_F(CompatibilityTest, ModelsResumeTheSame) { ExpectPromisesKept({"resume"}); }

TEST_F(CompatibilityTest, DeltasApplyAndMerge) { ExpectPromisesKept({"apply", "merge"}); }

TEST_F(CompatibilityTest, ProgramsTrainTheSame) { ExpectPromisesKept({"train"}); }

TEST_F(CompatibilityTest, ProgramsAreValid) {
  const std::vector<fs::path> programs = Released("programs");
  EXPECT_FALSE(programs.empty());
  for (const fs::path& program : programs) Ok(StrCat("hedgerow check '", program.string(), "'"));
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include <cctype>
#include <filesystem>
#include <set>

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

// The lines of a page that are outside its fenced blocks.
std::vector<std::string> ProseOf(const std::filesystem::path& page) {
  std::vector<std::string> prose;
  bool fenced = false;
  for (const std::string& line : Split(ReadFile(page.string()), '\n')) {
    if (line.starts_with("```")) {
      fenced = !fenced;
    } else if (!fenced) {
      prose.push_back(line);
    }
  }
  return prose;
}

// The anchors of a page's headings, spelt as GitHub does.
std::set<std::string> AnchorsOf(const std::filesystem::path& page) {
  std::set<std::string> anchors;
  for (const std::string& line : ProseOf(page)) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const unsigned char letter : line.substr(line.find(' ') + 1)) {
      if (letter == ' ') {
        anchor += '-';
      } else if (std::isalnum(letter) != 0 || letter == '-' || letter == '_') {
        anchor += static_cast<char>(std::tolower(letter));
      }
    }
    anchors.insert(anchor);
  }
  return anchors;
}

// The targets of a page's links, without those that lead to the web.
std::vector<std::string> LinksOf(const std::filesystem::path& page) {
  std::vector<std::string> links;
  for (const std::string& line : ProseOf(page)) {
    for (size_t at = line.find("]("); at != std::string::npos; at = line.find("](", at + 2)) {
      const std::string link = line.substr(at + 2, line.find(')', at) - at - 2);
      if (!link.starts_with("https://")) links.push_back(link);
    }
  }
  return links;
}

std::vector<std::filesystem::path> PagesOfTheManual() {
  std::vector<std::filesystem::path> pages;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(SourcePath("docs"))) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  return pages;
}

TEST_F(Manual, EveryLinkLeadsToAFileAndAHeading) {
  auto pages = PagesOfTheManual();
  for (const char* name : {"README.md", "CONTRIBUTING.md", "CHANGELOG.md"}) {
    pages.emplace_back(SourcePath(name));
  }
  for (const auto& page : pages) {
    for (const std::string& link : LinksOf(page)) {
      const auto parts = Split(link, '#');
      const auto target = parts[0].empty() ? page : page.parent_path() / parts[0];
      EXPECT_TRUE(std::filesystem::exists(target) &&
                  (parts.size() == 1 || AnchorsOf(target).contains(parts[1])))
          << page << " links to " << link;
    }
  }
}

TEST_F(Manual, TheReadmeLinksToEveryPage) {
  const auto links = LinksOf(SourcePath("README.md"));
  for (const auto& page : PagesOfTheManual()) {
    const auto path = std::filesystem::relative(page, SourcePath(""));
    EXPECT_THAT(links, ::testing::Contains(path.string()));
  }
}

TEST_F(Manual, TheReadmeRuns) {
  // The reader's own files. Users u0 to u4 nearly always click, and the others seldom.
  Ok(R"sh(
    echo clicked,price,age,user >clicks.csv
    for i in $(seq 2000); do
      echo "$((i % 13 < 5 != (i % 23 == 0))),$((i % 50)).5,$((18 + i % 47)),u$((i % 13))"
    done >>clicks.csv
    printf 'user,price,age\nu1,9.5,30\nu7,9.5,30\n' >new.csv
    mkdir logs
    hedgerow synth --rows=2000 --out=logs/2026-03-01.tsv)sh");
  const std::string out = Follow("README.md");
  EXPECT_THAT(out, ::testing::ContainsRegex("\nu1\t[0-9.e-]+\nu7\t[0-9.e-]+\n"));
  EXPECT_GT(Ok("hedgerow eval model --data=clicks.csv --json").Json()["auc"].get<double>(), 0.9);
  EXPECT_THAT(ReadFile(folder().Path("report.html")), ::testing::HasSubstr("<svg"));
  EXPECT_EQ(Ok("hedgerow verify serving --json").Json()["ok"], true);
}

TEST_F(Manual, TheTutorialRuns) {
  const std::string last = Split(Trim(Follow("docs/start/tutorial.md")), '\n').back();
  EXPECT_THAT(last, ::testing::StartsWith(R"({"emb")"));
  EXPECT_THAT(ReadFile(SourcePath("docs/start/tutorial.md")),
              ::testing::HasSubstr("`" + last + "`"));
}

TEST_F(Manual, TheDailyLoopRuns) {
  Follow("docs/guides/daily-loop.md");
  EXPECT_EQ(Ok("hedgerow diff server serving --json").Json()["equal"], false)
      << "the mended day is new";
  Ok("hedgerow apply server serving/hedgerow-000004");
  EXPECT_EQ(Ok("hedgerow diff server serving --json").Json()["equal"], true);
  EXPECT_EQ(Ok("hedgerow inspect model --json").Json()["step"], 9);
}

TEST_F(Manual, ThePageOnPruningRuns) {
  EXPECT_THAT(Follow("docs/guides/pruning.md"), ::testing::HasSubstr("Evaluated on 100 examples"));
}

TEST_F(Manual, ThePageOnMetricsRuns) {
  EXPECT_THAT(Follow("docs/guides/metrics.md"), ::testing::HasSubstr("grouped AUC"));
}

TEST_F(Manual, ThePageOnProfilingRuns) {
  Follow("docs/guides/profiling.md");
  EXPECT_THAT(ReadFile(folder().Path("trace.json")), ::testing::HasSubstr("traceEvents"));
}

TEST_F(Manual, ThePageOnSavedModelsRuns) {
  EXPECT_THAT(Follow("docs/guides/checkpoints.md"), ::testing::HasSubstr("and replaced 3"));
}

}  // namespace
}  // namespace hedgerow::testing

#include "data/file_list.h"

#include "tests/data/logs.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

class FileList : public ::testing::Test {
 protected:
  FileList() {
    for (const char* name : {"logs/b.tsv", "logs/a.tsv", "logs/day/c.tsv", "logs/_SUCCESS",
                             "logs/.a.tsv", "logs/_temporary/d.tsv", "odd[1].tsv", "none/.keep",
                             "days/10/a", "days/2/10", "days/2/9"}) {
      folder_.Write(name, "12345");
    }
  }

  // In both the argument and the result, @ stands for the folder.
  std::string List(std::string_view files) const {
    std::vector<std::string> paths;
    for (const DataFile& file :
         ListDataFiles(LocalFileSystem(), Replaced(files, "@", folder_.Path()))) {
      EXPECT_EQ(file.size, file.path == "-" ? std::nullopt : std::optional<int64_t>(5));
      paths.push_back(Replaced(file.path, folder_.Path(), "@"));
    }
    return Join(paths, " ");
  }

 private:
  TempFolder folder_;
};

TEST_F(FileList, KeepsTheOrderAndTheRepeatsOfTheList) {
  EXPECT_EQ(List("@logs/b.tsv,-,@logs/a.tsv,@logs/b.tsv"), "@logs/b.tsv - @logs/a.tsv @logs/b.tsv");
}

TEST_F(FileList, WalksFoldersInOrderWithoutHiddenFiles) {
  EXPECT_EQ(List("@logs"), "@logs/a.tsv @logs/b.tsv @logs/day/c.tsv");
  EXPECT_EQ(List("@logs/"), List("@logs"));
  EXPECT_EQ(List("@logs/_SUCCESS"), "@logs/_SUCCESS");
}

TEST_F(FileList, OrdersNumbersByTheirValue) {
  EXPECT_EQ(List("@days"), "@days/2/9 @days/2/10 @days/10/a");
  EXPECT_EQ(List("@days/*/*"), List("@days"));
}

TEST_F(FileList, MatchesPatternsInAnyPartOfAPath) {
  EXPECT_EQ(List("@logs/*.tsv"), "@logs/a.tsv @logs/b.tsv");
  EXPECT_EQ(List("@logs/*"), List("@logs"));
  EXPECT_EQ(List("@*/*/[c-d].ts?"), "@logs/day/c.tsv");
  EXPECT_EQ(List("@logs/_t*"), "@logs/_temporary/d.tsv");
  EXPECT_EQ(List("@odd[1].tsv"), "@odd[1].tsv");
}

TEST_F(FileList, RefusesAnEntryThatGivesNoFile) {
  EXPECT_THAT([&] { List("@logs,@missing.tsv"); }, Refuses("missing.tsv", "no such file"));
  EXPECT_THAT([&] { List("@logs,@logs/*.csv"); }, Refuses("*.csv", "no file matches"));
  EXPECT_THAT([&] { List("@none"); }, Refuses("none", "no data files"));
  EXPECT_THAT([&] { List("@logs,"); }, Refuses("empty name"));
  EXPECT_THAT([&] { List(""); }, Refuses("empty name"));
  EXPECT_THAT([&] { List("-,-"); }, Refuses("standard input", "twice"));
}

}  // namespace
}  // namespace hedgerow::testing

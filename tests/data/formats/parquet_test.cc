#include <gmock/gmock.h>
#include <sys/wait.h>

#include "data/formats/helper_process.h"
#include "tests/support/expect.h"
#include "tests/support/table_files.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

class ParquetFile : public ParquetTest {
 protected:
  // The rows of a file with these columns, with a semicolon after each and no names.
  std::string Values(const std::string& columns, int group_rows = 1000) const {
    std::string values;
    for (const std::string& row : TableRows(WriteParquet("t", columns, "snappy", group_rows))) {
      std::vector<std::string> cells = Split(row, ' ');
      for (std::string& cell : cells) cell.erase(0, cell.find('=') + 1);
      values += Join(cells, " ") + ";";
    }
    return values;
  }
};

TEST_F(ParquetFile, KeepsTheDigitsOfWholeNumbersAndDecimals) {
  EXPECT_EQ(Values(R"(a int8 [-128, null]
      b int16 [-32768, 0]
      c int32 [-2147483648, 0]
      d int64 [-9223372036854775808, 9007199254740993]
      e uint8 [255, 0]
      f uint16 [65535, 0]
      g uint32 [4294967295, 0]
      h uint64 [18446744073709551615, 0]
      i decimal ["18446744073709551616.50", "-0.05"])"),
            "-128 -32768 -2147483648 -9223372036854775808 255 65535 4294967295 "
            "18446744073709551615 18446744073709551616.50; 0 0 9007199254740993 0 0 0 0 -0.05;");
}

TEST_F(ParquetFile, WritesFloatsAsPythonDoes) {
  EXPECT_EQ(
      Values("a float64 [3, 0.1, -12.5, 0, 0.0001, -0.00001234, 1e15, 1e16, NaN, null, -Inf]"),
      "3.0;0.1;-12.5;0.0;0.0001;-1.234e-05;1000000000000000.0;1e+16;;;-inf;");
  EXPECT_EQ(Values("a float32 [0.1, NaN]\nb float16 [0.5, 2]"), "0.1 0.5; 2.0;");
}

TEST_F(ParquetFile, WritesTimesInIsoForm) {
  EXPECT_EQ(Values(R"(a date [19782, -1]
      b time [3723500000, null]
      c timestamp ["2024-02-29 23:00:01", -1]
      d zoned_timestamp [0, 1250])"),
            "2024-02-29 01:02:03.5 2024-02-29T23:00:01 1970-01-01T00:00:00Z;"
            "1969-12-31  1969-12-31T23:59:59.999999999 1970-01-01T00:00:01.25Z;");
}

TEST_F(ParquetFile, ReadsWordsAndListsAcrossRowGroups) {
  EXPECT_EQ(Values(R"(a bool [true, false, null]
      b large_string ["Köln", null, "007"]
      c dictionary ["x", null, "y"]
      d binary ["p", "q", null]
      e null [null, null, null]
      f dictionaries [["x", null], null, ["z", "x"]]
      g uint64s [[18446744073709551615], [], [1, 2]]
      h pair [[1, 2], [3, 4], [5, 6.5]])",
                   2),
            "true Köln x p  [x,] [18446744073709551615] [1.0,2.0];"
            "false   q  [] [] [3.0,4.0]; 007 y   [z,x] [1,2] [5.0,6.5];");
}

TEST_F(ParquetFile, MakesColumnsOfStructsAndLeavesOutTheIndex) {
  const std::string path = WriteParquet("t", R"(ads users [[{"id": 1}], null]
      user user [{"id": 7, "home": {"city": "Bonn", "tags": ["a"]}}, null]
      counts map [[["k", 1]], []]
      Label int8 [1, 0]
      __index_level_0__ int64 [5, 9])");
  EXPECT_THAT(TableRows(path),
              ElementsAre("?user.id=7 ?user.home.city=Bonn ?user.home.tags=[a] ?Label=1",
                          "?user.id= ?user.home.city= ?user.home.tags=[] ?Label=0"));
  EXPECT_EQ(TableRows(path, {"label", "user.home.tags"}).at(0),
            "label=1 user.home.tags=[a] ?user.id=7 ?user.home.city=Bonn");
  EXPECT_THAT([&] { TableRows(path, {"counts"}); }, Refuses("'counts'", "map<", "cannot be read"));
  EXPECT_THAT([&] { TableRows(path, {"user.ids"}); },
              Refuses("'user.ids' is missing", "'user.id'"));
}

TEST_F(ParquetFile, ReadsEveryCodec) {
  for (const char* codec : {"uncompressed", "gzip", "brotli", "zstd", "lz4_raw", "lz4_hadoop"}) {
    EXPECT_THAT(TableRows(WriteParquet("t", "a int32 [1, 2]", codec)), ElementsAre("?a=1", "?a=2"))
        << codec;
  }
}

TEST_F(ParquetFile, RefusesDamageAndLeavesNoProcess) {
  const std::string whole =
      ReadFile(WriteParquet("t", R"(a string ["first", "second"])", "uncompressed", 1));
  const auto read = [&](const std::string& bytes) { TableRows(folder().Write("t", bytes)); };
  EXPECT_THAT([&] { read(whole.substr(0, whole.size() - 1)); }, Refuses("t: ", "truncated"));
  EXPECT_THAT([&] { read(whole.substr(0, 40) + "PAR1"); }, Refuses("t: ", "damaged"));
  EXPECT_THAT([&] { read(whole.substr(0, 40) + "PARE"); }, Refuses("t: ", "encrypted"));
  EXPECT_THAT([&] { read(std::string(whole).replace(whole.find("second"), 1, "S")); },
              Refuses("damaged after row 1", "checksum"));
  const std::string large = StrCat(R"(a string ["x", ")", std::string(1 << 20, 'x'), "\"]");
  EXPECT_THAT([&] { TableRows(WriteParquet("t", large)); }, Refuses("t:2", "past the limit"));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
}

TEST(ParquetMagic, IsNotTheStartOfAHeader) {
  const TempFolder folder;
  EXPECT_THAT(TableRows(folder.Write("t", "PARENT,b\n1,2\n"), {"PARENT", "b"}),
              ElementsAre("PARENT=1 b=2"));
}

TEST(HelperProcess, OutlivesStopSignalsAndEndsWithItsReader) {
  {
    HelperProcess helper({"/bin/bash", "-c", "kill -INT $$; kill -TERM $$; exec cat"});
    helper.Send("x");
    std::string first = " ";
    helper.Receive(first);
    EXPECT_EQ(first, "x");
  }
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
}

}  // namespace
}  // namespace hedgerow::testing

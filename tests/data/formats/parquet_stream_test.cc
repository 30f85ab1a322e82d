#include "data/formats/parquet_stream.h"

#include <gmock/gmock.h>

#include "data/formats/parquet_wire.h"
#include "tests/support/expect.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/table_files.h"

namespace hedgerow::testing {
namespace {

std::string WireWord(parquet_wire::Word word) {
  return {reinterpret_cast<const char*>(&word), sizeof(word)};
}

std::string WireText(const std::string& text) {
  return WireWord(static_cast<parquet_wire::Word>(text.size())) + text;
}

class ParquetStream : public ::testing::Test {
 protected:
  std::unique_ptr<ReadableFile> Stream(const std::string& bytes) {
    files_.Create("f")->WriteAt(0, bytes);
    return files_.Open("f");
  }

  std::vector<std::string> Rows(const std::string& bytes) {
    ColumnIndex sources;
    const int a = sources.Add("a", true);
    const auto reader =
        ReadParquetRows(Stream(bytes), {{"a", a, 1}, {"b", ColumnIndex::kNone, 2}}, 1, 9);
    std::vector<std::string> rows;
    while (const std::optional<std::string_view> record = ReadRecord(*reader)) {
      Row cells(sources);
      reader->parser()->Split(*record, cells);
      rows.push_back(RowText(sources, cells));
    }
    return rows;
  }

  const std::string end = "E" + WireWord(0);
  const std::string row = "R" + WireText(WireText("7") + WireWord(parquet_wire::kListBit + 2) +
                                         WireText("x") + WireText(""));

 private:
  MemoryFileSystem files_;
};

TEST_F(ParquetStream, DecodesRowsAcrossReads) {
  const std::string text(700000, 't');
  const std::string large = "R" + WireText(WireText(text) + WireText(""));
  const std::vector<std::string> expected = {"a=7 ?b=[x,]", "a=" + text + " ?b=", "a=7 ?b=[x,]"};
  EXPECT_TRUE(Rows(row + large + row + end) == expected);
}

TEST_F(ParquetStream, TellsABadFileFromAFailure) {
  EXPECT_THAT([&] { Rows(row + "B" + WireText("torn\x1b page\n")); }, Refuses("f: torn  page"));
  EXPECT_THAT([&] { Rows("F" + WireText("no memory")); },
              ::testing::AllOf(::testing::Not(::testing::Throws<InputError>()),
                               ::testing::ThrowsMessage<Error>(::testing::StrEq("f: no memory"))));
}

TEST_F(ParquetStream, NeverTakesACutStreamForAWholeOne) {
  const std::string rows = row + end;
  for (size_t size = 0; size < rows.size(); ++size) {
    EXPECT_THROW(Rows(rows.substr(0, size)), Error) << size;
  }
}

TEST_F(ParquetStream, NoticesAnyChangeButOfText) {
  const std::string column = "C" + WireText(WireText("7") + WireText("x")) + end;
  ASSERT_EQ(ReadParquetContents(Stream(column)).columns.at(0).unreadable_type, "x");
  for (const std::string& whole : {row + end, column}) {
    for (size_t bit = 0; bit < 8 * whole.size(); ++bit) {
      std::string bytes = whole;
      char& byte = bytes[bit / 8];
      if (byte == '7' || byte == 'x') continue;
      byte = static_cast<char>(byte ^ (1 << bit % 8));
      if (whole == column) {
        EXPECT_THROW(ReadParquetContents(Stream(bytes)), Error) << bit;
      } else {
        EXPECT_THROW(Rows(bytes), Error) << bit;
      }
    }
  }
}

}  // namespace
}  // namespace hedgerow::testing

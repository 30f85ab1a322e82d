#include <gmock/gmock.h>

#include <utility>

#include "data/batching/batch_stream.h"
#include "data/columns/frame.h"
#include "data/formats/format.h"
#include "data/formats/line_parser.h"
#include "data/formats/separators.h"
#include "tests/data/tables.h"
#include "tests/support/expect.h"
#include "tests/support/memory_file_system.h"

namespace hedgerow::testing {
namespace {

// Each row is a label and an item.
DataFile FileOfClicks(const std::vector<std::vector<std::string>>& rows) {
  std::vector<Frame::Chunks> columns = {{"click", {}}, {"item", {}}};
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const auto cell = std::make_shared<std::string>(row[i]);
      columns[i].arrays.push_back({.format = std::string(Array::kStrings),
                                   .length = 1,
                                   .buffers = {{}, Array::Trusted(cell.get())},
                                   .owner = cell});
    }
  }
  return FileOfFrame(std::make_shared<Frame>(std::move(columns)));
}

proto::DataSchema SchemaOfClicks(const std::string& format = "csv") {
  proto::DataSchema schema = TableSchema(R"(file_column: ["click", "item"]
      column { name: "click" role: LABEL } column { name: "item" })");
  schema.set_format(format);
  return schema;
}

std::vector<TableExample> ExamplesOfSources(FileSystem& file_system, std::vector<DataFile> files,
                                            const proto::DataSchema& schema,
                                            const ReadOptions& options = {}) {
  std::vector<Batch> slots(1);
  BatchStream stream(file_system, std::move(files), schema, options, slots, [](size_t) {});
  std::vector<TableExample> examples;
  while (stream.Next()) AppendExamples(slots[0], 0, examples);
  return examples;
}

TEST(Source, FramesAndFilesReadAlikeInOneList) {
  MemoryFileSystem files;
  files.Create("more.csv")->WriteAt(0, "item,click\nc,1\n");
  const DataFile frame = FileOfClicks({{"1", "a"}, {"0", "b"}});
  EXPECT_TRUE(
      ExamplesOfSources(files, {frame, ListDataFiles(files, "more.csv")[0]}, SchemaOfClicks()) ==
      ReadTable("click,item\n1,a\n0,b\n1,c\n", SchemaOfClicks()));
  EXPECT_EQ(DescribeFile(files, frame, {}, {}).DebugString(),
            DescribeTable("click,item\n1,a\n").DebugString());
}

TEST(Source, AFrameResumesAndIsNeverTakenForAFileOfItsName) {
  MemoryFileSystem files;
  const DataFile frame = FileOfClicks({{"1", "a"}, {"0", "b"}});
  files.Create(frame.path)->WriteAt(0, "click,item\n1,other\n");
  const ReadOptions options = {.start = {.examples = 1}, .files = {.cache = "cache"}};
  EXPECT_TRUE(ExamplesOfSources(files, {frame}, SchemaOfClicks(), options) ==
              ReadTable("click,item\n0,b\n", SchemaOfClicks()));
  EXPECT_THAT([&] { OpenDataFile(files, frame, Access::kRead); }, Refuses("needs a file"));
  EXPECT_EQ(Fingerprint(files, frame), Fingerprint(files, FileOfClicks({{"0", "b"}, {"1", "a"}})));
  EXPECT_NE(Fingerprint(files, frame), Fingerprint(files, FileOfClicks({{"0", "a"}, {"1", "b"}})));
}

// A format of the tests' own, with lines such as "1=>a" below the line "%%arrows".
class ArrowParser final : public RecordParser {
 public:
  void Split(std::string_view record, Row& row) const override {
    row.Named("click").Set(record.substr(0, 1));
    row.Named("item").Set(record.substr(3));
  }
};

bool HasArrowMagic(std::string_view bytes) { return bytes.starts_with("%%arrows"); }

std::unique_ptr<RecordReader> OpenArrows(const FileRequest& request) {
  return OpenLines(request, std::make_shared<ArrowParser>(), '%');
}

// All three claim the same files. The winner is neither the first nor the last to register.
HEDGEROW_REGISTER_FORMAT("arrows_c",
                         {.has_magic = HasArrowMagic, .priority = 1, .open = OpenArrows});
HEDGEROW_REGISTER_FORMAT("arrows_b", {.has_magic = HasArrowMagic,
                                      .priority = 1,
                                      .open = OpenArrows,
                                      .line_parser = MakeParser<ArrowParser>});
HEDGEROW_REGISTER_FORMAT("arrows_a", {.has_magic = HasArrowMagic, .open = OpenArrows});

TEST(FormatRegistry, ANewFormatIsRecognisedByPriorityAndNameAndRead) {
  const std::string text = "%%arrows\n1=>a\n0=>b\n";
  EXPECT_EQ(DescribeTable(text).format(), "arrows_b");
  EXPECT_TRUE(ReadTable(text, SchemaOfClicks()) ==
              ReadTable("click,item\n1,a\n0,b\n", SchemaOfClicks()));
  EXPECT_THAT([] { AddFormat("csv", {.open = OpenArrows}); }, Refuses("'csv'", "already"));
}

std::vector<TableExample> ExamplesOfLine(const std::string& line, const proto::DataSchema& schema) {
  const ReadOptions options = {.purpose = Purpose::kPredicting};
  const Features features(schema, options);
  BatchBuilder builder(features);
  Batch batch;
  builder.Begin(1, batch);
  LineParser(schema, features, options.files).Parse(line, builder);
  builder.Finish();
  std::vector<TableExample> examples;
  AppendExamples(batch, 0, examples);
  return examples;
}

TEST(LineParser, ParsesALineAsAFileOfItWouldBe) {
  const std::vector<TableExample> expected = ReadTable("click,item\n1,a\n", SchemaOfClicks());
  for (const char* line : {"1,a", "1;a\r\n", "1,a,", R"({"item": "a", "click": 1})"}) {
    EXPECT_TRUE(ExamplesOfLine(line, SchemaOfClicks()) == expected) << line;
  }
  EXPECT_TRUE(ExamplesOfLine("1=>a", SchemaOfClicks("arrows_b")) == expected);
  EXPECT_THAT([] { ExamplesOfLine("1,a\n0,b", SchemaOfClicks()); }, Refuses("several lines"));
}

TEST(LineParser, ReadsTheDialectsOfSparkAndHive) {
  proto::DataSchema schema = SchemaOfClicks();
  const std::vector<TableExample> expected = ReadTable("click,item\n1,\"a,\"\"\"\n", schema);
  EXPECT_TRUE(ExamplesOfLine(R"(1,"a,\"")", schema) == expected);
  for (const char* separator : {"::", "\x01"}) {
    schema.set_file_separator(separator);
    EXPECT_TRUE(ExamplesOfLine(StrCat(1, separator, "a,\""), schema) == expected);
  }
}

TEST(Separators, TheWidthDecidesAndThenTheTrainingFile) {
  const std::string usual(kUsualSeparators);
  proto::DataSchema schema = SchemaOfClicks();
  EXPECT_EQ(ChooseSeparator("a,b,c,d|e", usual, schema, {2}), '|');
  EXPECT_EQ(ChooseSeparator("1;2,5;c", usual, schema, {3}, 2), ';');
  EXPECT_EQ(ChooseSeparator("1;2,5;c", usual, schema, {3, 2}), ',');
  EXPECT_EQ(ChooseSeparator("a\tb,c;d", usual, schema, {2}), ',');
  schema.set_file_separator(";");
  EXPECT_EQ(ChooseSeparator("a\tb,c;d", usual, schema, {2}), ';');
}

}  // namespace
}  // namespace hedgerow::testing

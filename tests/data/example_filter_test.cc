#include <algorithm>

#include "tests/data/tables.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

proto::DataSchema VisitSchema(const std::string& more = "") {
  return TableSchema(
      "file_column: ['label', 'user', 'extra'] column { name: 'label' role: LABEL } column { name: "
      "'user' }" +
      more);
}

// Every tenth is a click. `after` follows every seventh row.
std::string Visits(int rows, const std::string& after = "") {
  std::string text = "label,user,extra\n";
  for (int i = 0; i < rows; ++i)
    text += StrCat(i % 10 == 0 ? 1 : 0, ",u", i, ",2\n", i % 7 == 6 ? after : "");
  return text;
}

TEST(ExampleFilter, SkippedLinesLeaveTheBatchesAndTheSplitOfTheCleanFile) {
  std::vector<std::string> notes;
  ReadOptions options = {.batch_size = 4, .sampling = {.holdout = 0.3}};
  const std::vector<TableExample> clean = ReadTable(Visits(30), VisitSchema(), options);
  options.files = {.max_bad_lines = 8,
                   .note = [&](const std::string& note) { notes.push_back(note); }};
  const std::string dirty = Visits(30, "2,u,2\n1,cut\n");
  EXPECT_TRUE(ReadTable(dirty, VisitSchema(), options) == clean);
  ASSERT_EQ(notes.size(), 1);
  EXPECT_THAT(notes[0], ::testing::AllOf(HasSubstr("Skipped 8 bad lines"),
                                         HasSubstr(":9: column 1 (label) is '2'"),
                                         HasSubstr(":10: the line has 2 columns")));
  options.files.max_bad_lines = 7;
  EXPECT_THAT([&] { ReadTable(dirty, VisitSchema(), options); },
              Refuses("table.csv:37", "--max_bad_lines is 7", "table.csv:9"));
  EXPECT_THAT([&] { ReadTable(Visits(0) + "2,u,2\n", VisitSchema(), options); },
              Refuses("no examples but bad lines"));
}

TEST(ExampleFilter, AWeightOfZeroChangesNothingAndOthersMustBeNumbersAboveIt) {
  const proto::DataSchema schema = VisitSchema("column { name: 'extra' role: WEIGHT }");
  const std::vector<TableExample> clean = ReadTable(Visits(30), schema, {.batch_size = 4});
  EXPECT_EQ(clean[0].weights[0], 2);
  EXPECT_TRUE(ReadTable(Visits(30, "1,z,0\n"), schema, {.batch_size = 4}) == clean);
  EXPECT_EQ(ReadTable(Visits(30, "1,z,0\n"), schema, {.purpose = Purpose::kPredicting}).size(), 34);
  for (const char* weight : {"-1", "NaN", ""}) {
    EXPECT_THAT([&] { ReadTable(Visits(7, StrCat("1,z,", weight, "\n")), schema); },
                Refuses("table.csv:9: column 3 (extra)", StrCat(Quoted{weight})));
  }
}

TEST(ExampleFilter, FindsTheWeightInAnyColumnOfPlainAndQuotedLines) {
  const proto::DataSchema schema = TableSchema(R"(column { name: "y" role: LABEL }
      column { name: "w" role: WEIGHT } column { name: "id" })");
  for (const int before : {0, 70, 253, 254, 300}) {
    for (const int after : {0, 3}) {
      SCOPED_TRACE(StrCat(before, " ", after));
      const auto line = [&](std::string_view start, std::string_view weight) {
        std::string text(start);
        for (int i = 0; i < before; ++i) text += StrCat(",b", i);
        text += StrCat(",", weight);
        for (int i = 0; i < after; ++i) text += StrCat(",a", i);
        return text + "\n";
      };
      const std::string text = line("y,id", "w") + line("1,u", "0") + line("1,u", "0.5") +
                               line(R"(1,"u,1")", " 0") + line("1,u", R"("2")");
      const std::vector<TableExample> kept = ReadTable(text, schema);
      ASSERT_EQ(kept.size(), 2);
      EXPECT_EQ(kept[0].weights[0], 0.5);
      EXPECT_EQ(kept[1].weights[0], 2);
      EXPECT_THAT([&] { ReadTable(text + line("1,u", "0,0"), schema); },
                  Refuses("table.csv:6: the line has"));
    }
  }
}

TEST(ExampleFilter, DownSamplingKeepsThePositivesAndTheNegativesTotalWeight) {
  const proto::DataSchema schema = VisitSchema("negative_rate: 0.25");
  const ReadOptions training = {.purpose = Purpose::kTraining, .start = {.shuffle_seed = 5}};
  const std::vector<TableExample> kept = ReadTable(Visits(4000), schema, training);
  double weights[2] = {0, 0};
  for (const TableExample& example : kept)
    weights[static_cast<int>(example.labels[0])] += example.weights[0];
  EXPECT_EQ(weights[1], 400);
  EXPECT_NEAR(weights[0], 3600, 300);
  EXPECT_EQ(weights[0], 4 * static_cast<double>(kept.size() - 400));
  EXPECT_EQ(kept[1023].batch, 0) << "batches stay full";
  EXPECT_FALSE(ReadTable(Visits(4000), schema, {.purpose = Purpose::kTraining}) == kept);
  EXPECT_EQ(ReadTable(Visits(4000), schema).size(), 4000) << "evaluation reads them all";
}

TEST(ExampleFilter, ABatchEndsWhereALaterDayBegins) {
  const proto::DataSchema schema = VisitSchema("column { name: 'extra' role: TIME }");
  std::string text = Visits(0);
  for (const char* time : {"1970-01-03", "1970-01-03 23:59", "1970-01-03", "1970-01-04",
                           "1970-01-03", "", "1970-01-09", "1970-01-09"}) {
    text += StrCat("1,u,", time, "\n");
  }
  const auto read = [&](const ReadOptions& options) {
    std::string days;
    for (const TableExample& example : ReadTable(text, schema, options))
      days += StrCat(example.batch, ":", example.day.value_or(-1), " ");
    return days;
  };
  EXPECT_EQ(read({.batch_size = 2, .purpose = Purpose::kTraining}),
            "0:2 0:2 1:2 2:3 2:3 3:3 4:8 4:8 ");
  EXPECT_EQ(read({.purpose = Purpose::kTraining, .latest_day = 5}),
            "0:5 0:5 0:5 0:5 0:5 0:5 1:8 1:8 ");
  EXPECT_EQ(read({}), "0:-1 0:-1 0:-1 0:-1 0:-1 0:-1 0:-1 0:-1 ");
  EXPECT_THAT([&] { read({.purpose = Purpose::kTraining, .sampling = {.shuffle_buffer = 4}}); },
              Refuses("time column", "shuffled"));
}

TEST(ExampleFilter, CarriedColumnsKeepTheirText) {
  const ReadOptions options = {.purpose = Purpose::kPredicting, .carried = {"EXTRA", "user"}};
  EXPECT_THAT(
      ReadTable("user,extra\n\"a,b\",18446744073709551615\n", VisitSchema(), options)[0].carried,
      ::testing::ElementsAre("18446744073709551615", "a,b"));
  EXPECT_THAT([&] { ReadTable("user,label\na,1\n", VisitSchema(), options); },
              Refuses("'EXTRA' is missing"));
}

}  // namespace
}  // namespace hedgerow::testing

// Columns whose cells decide together how they are read.
#include <array>
#include <ctime>
#include <random>

#include "data/features/time_format.h"
#include "tests/data/tables.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using Cells = std::vector<std::string>;

// `more` is further text of the schema.
std::vector<TableExample> ReadCells(const std::string& settings, const Cells& cells,
                                    const std::string& more = "", const FileOptions& files = {}) {
  return ReadTable(StrCat("n;x\n1;", Join(cells, "\n1;"), "\n"),
                   TableSchema(StrCat("key_rule: ONE_SPELLING file_column: ['n', 'x'] ",
                                      "column { name: 'x' ", settings, " } ", more)),
                   {.files = files});
}

std::vector<float> NumbersIn(const Cells& cells, const std::string& more = "") {
  std::vector<float> numbers;
  for (const TableExample& example : ReadCells("role: NUMBER", cells, more))
    numbers.push_back(example.numbers.back());
  return numbers;
}

// Hours or weekdays.
std::vector<int> PartsIn(const char* transform, const Cells& cells, const std::string& more = "",
                         const FileOptions& files = {}) {
  std::vector<int> parts;
  for (const TableExample& example :
       ReadCells(StrCat("transform: ", transform), cells, more, files)) {
    int part = 23;
    while (part >= 0 && KeyIn("x", StrCat(part)) != example.keys[0].at(0)) --part;
    parts.push_back(part);
  }
  return parts;
}

Cells After(size_t count, const std::string& usual, const Cells& last) {
  Cells cells(count, usual);
  cells.append_range(last);
  return cells;
}

std::string Trained(const char* notation) {
  return StrCat("notation { source: 'x' ", notation, " }");
}

TEST(Notation, AColumnHasOneDecimalMark) {
  EXPECT_THAT(NumbersIn({"2,5", "1.250"}), ElementsAre(2.5, 1250));
  EXPECT_THAT(NumbersIn({"1.250", "1,250", "2,5"}), ElementsAre(1250, 1.25, 2.5));
  EXPECT_THAT(NumbersIn({"1.250", "1,250", "2.5"}), ElementsAre(1.25, 1250, 2.5));
  EXPECT_THAT(NumbersIn({"1.250"}), ElementsAre(1.25));
  EXPECT_EQ(NumbersIn(After(3000, "1.250", {"2,5"})).front(), 1250);
  EXPECT_EQ(NumbersIn(After(12'000, "1,250", {"2,5"})).front(), 1.25);
  EXPECT_THAT([] { NumbersIn({"1,250"}); }, Refuses(":2: column 2 (x)", "--decimal"));
}

TEST(Notation, NumbersAreReadAsPeopleWriteThem) {
  EXPECT_THAT(
      NumbersIn({"1.250,75", "NaN", "#N/A", "\u22123", "1\u202f250,5", "\u22121,5e\u22121"}),
      ElementsAre(1250.75, 0, 0, -3, 1250.5, -0.15F));
  EXPECT_THAT(NumbersIn({"1'250.75", "1,234,567"}), ElementsAre(1250.75, 1234567));
  for (const char* cell : {"1 25", "1.25.0", "1,2,3", "1.250,7.5", "1 250.000,5"})
    EXPECT_THAT([&] { NumbersIn({cell}); }, Refuses("not a finite number")) << cell;
}

TEST(Notation, ACellThatContradictsItsColumnIsRefused) {
  EXPECT_THAT([] { NumbersIn({"2,5", "3.5", "4,5"}); }, Refuses(":3:", "'3.5'", "decimal comma"));
  EXPECT_THAT([] { NumbersIn(After(12'000, "1.250", {"2,5"})); }, Refuses("--decimal"));
  EXPECT_EQ(NumbersIn(After(2000, "3", {"2,5"})).back(), 2.5);
  EXPECT_THAT([] { NumbersIn(After(2000, "3", {"2,5", "1.250"})); }, Refuses("'1.250'"));
  EXPECT_THAT([] { PartsIn("WEEKDAY", After(2000, "3/28/2024", {"28/3/2024"})); },
              Refuses(":2002:", "'%m/%d/%Y'", "--time_format"));
  EXPECT_THAT([] { PartsIn("HOUR", After(2000, "1709994600", {"45360.604"})); },
              Refuses("'45360.604'"));
  EXPECT_THAT([] { PartsIn("HOUR", After(20, "2024030914", {"2024023014"})); },
              Refuses("'2024023014'"));
}

TEST(Notation, TrainingDecidesWhatTheCellsLeaveOpen) {
  EXPECT_THAT(NumbersIn({"1.250"}, Trained("decimal_comma: true")), ElementsAre(1250));
  EXPECT_THAT(NumbersIn({"1,250"}, Trained("decimal_comma: false")), ElementsAre(1250));
  EXPECT_THAT(NumbersIn({"1.250", "2.5"}, Trained("decimal_comma: true")), ElementsAre(1.25, 2.5));
  const std::string day_first = Trained("time_format: '%d/%m/%Y'");
  EXPECT_THAT(PartsIn("WEEKDAY", {"03/04/2024"}, day_first), ElementsAre(3));
  EXPECT_THAT(PartsIn("WEEKDAY", {"03/04/2024", "03/28/2024"}, day_first), ElementsAre(1, 4));
  EXPECT_THAT(PartsIn("HOUR", {"36000", "39600"}, Trained("time_format: 'seconds'")),
              ElementsAre(10, 11));
  EXPECT_THAT(PartsIn("HOUR", {"2024030914", "2024030915"}, Trained("time_format: 'unix'")),
              ElementsAre(14, 15));
}

TEST(Notation, AColumnThatShowsNoMarkGoesByTheOthers) {
  const proto::DataSchema schema = TableSchema(
      "key_rule: ONE_SPELLING column { name: 'a' role: NUMBER } column { name: 'b' role: NUMBER }");
  EXPECT_THAT(ReadTable("a;b\n2,5;1.250\n", schema).at(0).numbers, ElementsAre(2.5, 1250));
  EXPECT_THAT(ReadTable("a;b\n2,5;1.25\n", schema).at(0).numbers, ElementsAre(2.5, 1.25));
}

TEST(Notation, PointsThatMayMarkThousandsNeedAFlag) {
  EXPECT_THAT([] { NumbersIn({"17", "1.250"}); }, Refuses("column 'x'", "--decimal=comma"));
  EXPECT_THAT(NumbersIn({"17", "1.250"}, Trained("decimal_comma: false")), ElementsAre(17, 1.25));
  EXPECT_EQ(ReadCells("role: NUMBER", {"1.250", "17"}, "", {.decimal = ','})[0].numbers[0], 1250);
  EXPECT_THAT(NumbersIn({"0", "1.250"}), ElementsAre(0, 1.25));
  EXPECT_THAT(NumbersIn({"17", "1700", "1.250"}), ElementsAre(17, 1700, 1.25));
  EXPECT_THAT(NumbersIn({"17", "1.5", "1.250"}), ElementsAre(17, 1.5, 1.25));
}

TEST(Notation, TheHourIsFoundInEveryUsualLayout) {
  for (const char* cell : {"2024030914",
                           "2024030914.0",
                           "202403091430",
                           "20240309143000",
                           "45360.604",
                           "45360,604",
                           "45360.58333",
                           "24030914",
                           "20240309T143000Z",
                           "20240309T153000+0100",
                           "09.03.2024 14:30",
                           "3/28/2024 2:30 PM",
                           "03/09/24 14:30",
                           "3/28/2024, 2:30:00\u202fpm",
                           "2024-03-09 2:30 PM",
                           "1709994600",
                           "1709994600000",
                           "9 Mar 2024 14:30",
                           "March 9, 2024 2:30 PM",
                           "Sat, 09 Mar 2024 14:30:00 GMT",
                           "09/Mar/2024:09:30:00 -0500",
                           "Sat Mar 09 14:30:00 +0000 2024"}) {
    EXPECT_THAT(PartsIn("HOUR", {cell, "NaT"}), ElementsAre(14, -1)) << cell;
  }
  EXPECT_THAT(PartsIn("HOUR", {"3/28/2024 12:05 AM", "3/28/2024 12:05 PM", "3/29/2024"}),
              ElementsAre(0, 12, 0));
}

TEST(Notation, OnlyAColumnThatStaysAmbiguousNeedsTheFlag) {
  EXPECT_EQ(PartsIn("WEEKDAY", After(12'000, "03/04/2024", {"13/04/2024"})).front(), 3);
  EXPECT_THAT([] { PartsIn("WEEKDAY", {"03/04/2024"}); },
              Refuses(":2:", "2024-03-04", "2024-04-03", "--time_format"));
  EXPECT_THAT([] { PartsIn("HOUR", {"20120309"}); }, Refuses("--time_format"));
  for (const auto& [pattern, cell] : {std::pair("%m/%d/%Y", "03/04/2024 2:30 PM"),
                                      {"%m/%d/%Y %I:%M %p", "03/04/2024 2:30 PM"},
                                      {"%Y-%d-%m %Hh%M", "2024-04-03 14h30"}}) {
    EXPECT_THAT(PartsIn("WEEKDAY", {cell}, "", {.time_format = pattern}), ElementsAre(1));
    EXPECT_THAT(PartsIn("HOUR", {cell}, "", {.time_format = pattern}), ElementsAre(14));
  }
}

TEST(Notation, RandomTimesReadBackFromAnyLayout) {
  std::mt19937_64 random(3);
  for (const char* layout : {"%F %T", "%s", "%Y%m%d%H%M%S", "%d/%m/%Y %T", "%m/%d/%Y %I:%M:%S %p",
                             "%d.%m.%y %T", "%d-%b-%Y %T", "%Y%m%dT%H%M%SZ"}) {
    std::vector<std::pair<time_t, std::string>> cells;
    TimeVotes votes;
    for (int i = 0; i < 100; ++i) {
      const auto time = static_cast<time_t>(400'000'000 + random() % 2'000'000'000);
      std::tm parts{};
      std::array<char, 64> text{};
      std::strftime(text.data(), text.size(), layout, gmtime_r(&time, &parts));
      cells.emplace_back(time, layout == std::string_view("%s") ? StrCat(time) : text.data());
      votes.Add(cells.back().second);
    }
    const std::vector<std::string> formats = votes.Winners();
    ASSERT_EQ(formats.size(), 1) << layout;
    for (const auto& [time, text] : cells)
      ASSERT_EQ(ReadTime(formats, text).value().earliest, time) << text;
  }
}

TEST(Notation, ModelsOfTheFirstKeyRuleReadEachCellByItself) {
  const proto::DataSchema schema =
      TableSchema("column { name: 'x' role: NUMBER } column { name: 't' transform: HOUR }");
  const std::vector<TableExample> examples =
      ReadTable("x;t\n2,5;2024030914\n1.250;2024030914\n", schema);
  EXPECT_THAT(examples.at(1).numbers, ElementsAre(1.25));
  EXPECT_THAT(examples.at(1).keys, Each(ElementsAre(KeyIn("t", StrCat(2024030914 / 3600 % 24)))));
}

}  // namespace
}  // namespace hedgerow::testing

#include <array>
#include <map>
#include <random>

#include "framework/base/limits.h"
#include "tests/data/logs.h"
#include "tests/data/tables.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

constexpr const char* kShopHeader = "click,city,price,item\n";
constexpr const char* kShopRows = "1,Köln,2.5,a\n0,New York,,007\n0,,-3,7\n1,Oslo,1e2,a\n";

proto::DataSchema ShopSchema(const std::string& more = "") {
  return TableSchema(R"(column { name: "click" role: LABEL } column { name: "city" }
                        column { name: "price" role: NUMBER } column { name: "item" } )" +
                     more);
}

std::string ShopTable() { return StrCat(kShopHeader, kShopRows); }

auto ReadingShop(const std::string& text, const ReadOptions& options = {}) {
  return [=] { ReadTable(text, ShopSchema(), options); };
}

// Of text whose characters are all below 256.
std::string Utf16(const std::string& text, bool big_endian) {
  std::string wide;
  for (const char byte : Replaced(text, "ö", "\xf6"))
    wide += big_endian ? std::string{'\0', byte} : std::string{byte, '\0'};
  return wide;
}

std::map<std::string, std::string> ShopAsPeopleSaveIt() {
  const std::string table = ShopTable();
  const std::string quoted = "\"" + Replaced(Replaced(table, ",", "\",\""), "\n", "\"\n\"");
  const auto labelled = [&](const char* no, const char* yes) {
    return Replaced(Replaced(table, "\n1,", StrCat("\n", yes, ",")), "\n0,", StrCat("\n", no, ","));
  };
  return {
      {"byte-order mark", "\xef\xbb\xbf" + table},
      {"UTF-16", "\xff\xfe" + Utf16(Replaced(table, "\n", "\r\n"), false)},
      {"UTF-16 big-endian", "\xfe\xff" + Utf16(table, true)},

      {"CRLF", Replaced(table, "\n", "\r\n")},
      {"no last newline", table.substr(0, table.size() - 1)},
      {"semicolons", Replaced(table, ",", ";")},
      {"semicolons and decimal commas", Replaced(Replaced(table, ",", ";"), ".", ",")},
      {"Excel's separator line", "sep=;\n" + Replaced(table, ",", ";")},
      {"tabs", Replaced(table, ",", "\t")},
      {"two colons", Replaced(table, ",", "::")},
      {"two colons and a title", "Clicks in May\n" + Replaced(table, ",", "::")},
      {"Hive's separator", Replaced(table, ",", "\x01")},
      {"bars", Replaced(table, ",", "|")},
      {"quotes", quoted.substr(0, quoted.size() - 1)},
      {"spaces", Replaced(table, ",", ", ")},
      {"spaces before quotes", Replaced(quoted.substr(0, quoted.size() - 1), ",", " , ")},
      {"rows that end in a separator", kShopHeader + Replaced(kShopRows, "\n", ",\n")},
      {"and in a space", kShopHeader + Replaced(kShopRows, "\n", ", \n")},
      {"a title as wide as the header", "Clicks, March 3, 2024, final\n" + table},
      {"joined with other titles",
       "Clicks in May,,,\n" +
           Replaced(table, "0,,", StrCat("Clicks in June,,,\n", kShopHeader, "0,,"))},
      {"a title", "Clicks, March 2024\n\n" + table},
      {"padded titles", "Clicks,,,\nExported:,2024-03-01,,\n,,,\n" + table},
      {"empty rows", "\n" + Replaced(table, "\n", "\n,,,\n \n")},
      {"a repeated header", Replaced(table, "0,,", StrCat(kShopHeader, "0,,"))},
      {"joined with their titles",
       "Clicks\n" + Replaced(table, "0,,", StrCat("Clicks\n", kShopHeader, "0,,"))},
      {"-1 and 1", labelled("-1", "+1")},
      {"0.0 and 1.0", labelled("0.0", "1.0")},
      {"true and false", labelled("False", "TRUE")},
      {"yes and no", labelled("no", "Yes")},
      {"NA", Replaced(table, "York,,", "York,NA,")},
  };
}

TEST(Delimited, CellsBecomeLabelsNumbersAndKeys) {
  const std::vector<TableExample> examples = ReadTable(ShopTable(), ShopSchema());
  ASSERT_EQ(examples.size(), 4);
  EXPECT_THAT(examples[0].labels, ElementsAre(1));
  EXPECT_THAT(examples[0].numbers, ElementsAre(2.5));
  EXPECT_THAT(examples[1].numbers, ElementsAre(0));
  EXPECT_THAT(examples[1].keys, ElementsAre(ElementsAre(KeyIn("city", "New York")),
                                            ElementsAre(KeyIn("item", "007"))));
  EXPECT_THAT(examples[2].keys,
              ElementsAre(ElementsAre(KeyIn("city", "")), ElementsAre(KeyIn("item", "7"))));
}

TEST(Delimited, FilesAsPeopleSaveThemGiveTheSameColumnsAndExamples) {
  const std::vector<TableExample> clean = ReadTable(ShopTable(), ShopSchema());
  for (const auto& [name, text] : ShopAsPeopleSaveIt()) {
    SCOPED_TRACE(name);
    EXPECT_THAT(DescribeTable(text).file_column(), ElementsAre("click", "city", "price", "item"));
    EXPECT_TRUE(ReadTable(text, ShopSchema()) == clean);
    EXPECT_TRUE(ReadTable(text, ShopSchema(), {.purpose = Purpose::kPredicting}) == clean);
  }
}

TEST(Delimited, ColumnsGoByNameInAnyOrderAndCase) {
  const std::vector<TableExample> clean =
      ReadTable(StrCat(kShopHeader, "1,Oslo,2,a\n0,Rome,3,b\n"), ShopSchema());
  EXPECT_TRUE(ReadTable("ITEM,note,Price,city,Click\na,x,2,Oslo,1\nb,y,3,Rome,0\n", ShopSchema()) ==
              clean);
  EXPECT_TRUE(ReadTable(StrCat(kShopHeader, "1,Oslo,2,a\nitem,price,city,click\nb,3,Rome,0\n"),
                        ShopSchema()) == clean);
  EXPECT_TRUE(ReadTable("1,Oslo,2,a\n0,Rome,3,b\n", ShopSchema()) == clean);
  const ReadOptions predicting = {.purpose = Purpose::kPredicting};
  EXPECT_EQ(ReadTable("item,price,city\na,2,Oslo\n", ShopSchema(), predicting)[0].keys,
            clean[0].keys);
  EXPECT_THAT(ReadingShop("Oslo,2,a\n", predicting), Refuses("table.csv:1", "--header=no"));
  EXPECT_EQ(ReadTable("Oslo,2,a\n", ShopSchema(),
                      {.purpose = Purpose::kPredicting, .files = {.header = false}})[0]
                .keys,
            clean[0].keys);
}

TEST(Delimited, AFileWithNoHeaderHasNumberedColumns) {
  const std::string rows =
      "39, State-gov, 7, <=50K\n50, Private, 7, >50K\n38, Private, 9, <=50K.\n";
  for (const std::string& text : {rows, "|1x3 Cross validator\n" + rows}) {
    proto::DataSchema schema = DescribeTable(text, {"4"});
    EXPECT_FALSE(schema.header());
    EXPECT_THAT(schema.file_column(), ElementsAre("1", "2", "3", "4"));
    schema.MergeFrom(TableSchema(R"(header: false column { name: "2" }
        column { name: "4" role: LABEL positive: ">50K" negative: "<=50K" })"));
    const std::vector<TableExample> examples = ReadTable(text, schema);
    ASSERT_EQ(examples.size(), 3);
    EXPECT_EQ(examples[1].labels[0] - examples[2].labels[0], 1);
    EXPECT_THAT([&] { ReadTable("39, State-gov\n" + rows, schema); }, Refuses(":1", "2 columns"));
  }
  EXPECT_FALSE(DescribeTable("a,y\nb,n\nc,y\n").header()) << "a label's value is not its name";
  EXPECT_TRUE(DescribeTable("0,1,won\n5,6,1\n", {"won"}).header());
}

TEST(Delimited, ANameInTheFlagsShowsTheHeader) {
  for (const char* text : {"Sales, May\nwon,a\n1,x\n0,y\n", "Sales,\nwon,a\n1,x\n0,y\n",
                           "sep=;\nwon;a\n1;x\n0;y\n", "won,a\n1,x,\n0,y,\n"}) {
    EXPECT_THAT(DescribeTable(text, {"won"}).file_column(), ElementsAre("won", "a")) << text;
  }
}

TEST(Delimited, AFirstExampleIsTakenForNeitherHeaderNorTitle) {
  EXPECT_FALSE(DescribeTable("yes,a\nno,b\n").header());
  const proto::DataSchema schema = TableSchema(R"(header: false file_column: ["1", "2", "3", "4"]
      column { name: "1" } column { name: "4" role: LABEL })");
  EXPECT_EQ(ReadTable("Bonn,,\nOslo,a,b\n", schema, {.purpose = Purpose::kPredicting}).size(), 2);
  const proto::DataSchema words = TableSchema(R"(header: false file_column: ["1", "2", "3"]
      column { name: "1" role: LABEL positive: "spam" negative: "ham" } column { name: "2" })");
  EXPECT_EQ(ReadTable("spam,,\nham,a,b\n", words).size(), 2);
  EXPECT_EQ(ReadTable("Mail,,\nham,a,b\n", words).size(), 1);
}

TEST(Delimited, ASeparatorAtTheEndOfEveryRowMakesNoColumn) {
  std::string rows;
  for (int i = 0; i < 200; ++i) rows += "1,a,\n";
  EXPECT_EQ(DescribeTable(rows).file_column_size(), 2);
  EXPECT_EQ(DescribeTable(rows + "0,b,rare\n").file_column_size(), 3);
  const std::string ended = Replaced(kShopRows, "\n", ",\n");
  EXPECT_TRUE(ReadTable(StrCat(kShopHeader, "1,Os\n", ended, "0,Rome,2,cu"), ShopSchema(),
                        {.files = {.max_bad_lines = 2}}) == ReadTable(ShopTable(), ShopSchema()));
  EXPECT_EQ(ReadTable(StrCat(kShopHeader, ended, ShopTable()), ShopSchema()).size(), 8);
}

TEST(Delimited, RefusesQuotesThatSwallowExamples) {
  EXPECT_EQ(ReadTable(StrCat(kShopHeader, "1,\"New\nYork\",2,a\n"), ShopSchema()).size(), 1);
  EXPECT_THAT(ReadingShop(StrCat(kShopHeader, "1,\"Big,2,a\n0,Oslo,2,a\n1,5\",2,a\n")),
              Refuses(":2: a quote makes one example of the lines up to 4"));
  EXPECT_THAT(ReadingShop(StrCat(kShopHeader, "1,\"Big,2,a\n0,Oslo\n1,a,2,5\"\n")),
              Refuses(":2", "a quote joins"));
}

// The text of the column `city` in each example.
std::vector<std::string> Cities(const std::string& text) {
  std::vector<std::string> cities;
  for (const TableExample& example : ReadTable(text, ShopSchema(), {.carried = {"city"}}))
    cities.push_back(example.carried[0]);
  return cities;
}

TEST(Delimited, ALoneQuoteInTsvIsPlainText) {
  const auto tsv = [](const std::string& rows) { return Replaced(kShopHeader + rows, ",", "\t"); };
  const std::string five = tsv("1,a,1,x\n0,\"Big,1,x\n1,b,1,x\n0,c,1,x\n1,5\",1,x\n");
  EXPECT_THAT(Cities(five), ElementsAre("a", "\"Big", "b", "c", "5\""));
  EXPECT_THAT(DescribeTable(five).file_column(), ElementsAre("click", "city", "price", "item"));
  EXPECT_THAT(Cities(tsv("1,\"a,1,x\n\n0,\"b,1,\"x\"\n1,\",1,x")), ElementsAre("\"a", "\"b", "\""));
  EXPECT_THAT(Cities("1\t\"a\t1\tx\n0\tb\t1\tx\n"), ElementsAre("\"a", "b"));
  EXPECT_THAT(Cities(tsv("1,\"a\n\nb\",1,x\n0,c,1,\"x\ny\"\n")), ElementsAre("a\n\nb", "c"));
  EXPECT_THAT(ReadingShop(tsv("1,\"a,1,x\n\n0,b,oops,x\n")), Refuses(":4", "'oops'"));
}

TEST(Delimited, ReadsSparksBackslashesWhereTheStandardMakesNoSense) {
  const std::pair<const char*, const char*> cells[] = {
      {R"("12\" pizza")", R"(12" pizza)"},  {R"("size 12\"")", R"(size 12")"},
      {R"("\"a\",\"b\"")", R"("a","b")"},   {R"("a\\b \"c\"")", R"(a\b "c")"},
      {"\"a\nb\\\" c\nd\"", "a\nb\" c\nd"}, {"\"a\\\" b\nc\"", "a\" b\nc"},
      {R"("C:\dir\")", R"(C:\dir\)"},       {R"("say \""hi\"" now")", R"(say \"hi\" now)"},
  };
  for (const auto& [written, meant] : cells) {
    EXPECT_THAT(Cities(StrCat(kShopHeader, "1,", written, ",1,\"x\"\n0,z,1,y\n")),
                ElementsAre(meant, "z"))
        << written;
  }
}

TEST(Delimited, ReadsTwoColonsAndHivesSeparator) {
  const std::string rows = "1::Up, Up (1995)::2::a|b\n0::\"Oz::3::a|b\n1::A\tB: C::4::c\n";
  for (const std::string separator : {"::", "\x01"}) {
    const std::string text = Replaced(rows, "::", separator);
    const proto::DataSchema described = DescribeTable(text);
    EXPECT_EQ(described.file_separator(), separator);
    EXPECT_THAT(described.file_column(), ElementsAre("1", "2", "3", "4"));
    EXPECT_THAT(Cities(text), ElementsAre("Up, Up (1995)", "\"Oz", "A\tB: C"));
  }
  EXPECT_EQ(DescribeTable("1::10::5::978300760\n").file_column_size(), 4);
  EXPECT_EQ(DescribeTable("1::Toy Story::Comedy|Film Noir\n").file_column_size(), 3);
  EXPECT_TRUE(ReadTable(Replaced("1,\\N,\\N,a\x02z\n", ",", "\x01"), ShopSchema()) ==
              ReadTable("1,,,a|z\n", ShopSchema()));
}

TEST(Delimited, TwoColonsWithinCellsSeparateNothing) {
  for (const char* text : {"fe80::1,1\nfe80::2,0\n", "1,a::b::c\n0,d::e::f\n", "y,a\n1,a::b\n"}) {
    const proto::DataSchema described = DescribeTable(text);
    EXPECT_FALSE(described.has_file_separator()) << text;
    EXPECT_EQ(described.file_column_size(), 2) << text;
  }
  EXPECT_THAT(Cities("1,a::b::c::d,1,x\n"), ElementsAre("a::b::c::d"));
}

TEST(Delimited, ColumnsGivenByNumberNeedSignsOfAHeader) {
  EXPECT_FALSE(DescribeTable("ann,book\nbob,film\n", {"1", "2"}).header());
  for (const char* text :
       {"who,age\nbob,31\n", "user,item\nbob,film\n", "who,kind\na,x\nb,x\nc,x\nd,x\n"}) {
    EXPECT_TRUE(DescribeTable(text, {"1", "2"}).header()) << text;
  }
}

TEST(Delimited, ACriteoLogIsRecognisedHoweverItIsSaved) {
  const std::string log = SyntheticLog(3);
  for (const std::string& text : {log, CriteoHeader() + log, "Day one\n" + log,
                                  Replaced(log, "\n", "\t\n"), Replaced(log, "\t", ";")}) {
    EXPECT_EQ(DescribeTable(text).format(), "criteo");
    EXPECT_TRUE(ReadText(text) == ReadText(log));
  }
  EXPECT_EQ(DescribeTable(Replaced(CriteoHeader() + log, "\t", ",")).format(), "csv");
  EXPECT_EQ(DescribeTable(CriteoLine({{0, "nan"}}) + log).format(), "criteo");
  EXPECT_EQ(DescribeTable(Replaced(CriteoHeader(), "C", "id") + log).format(), "tsv");
  EXPECT_EQ(DescribeTable(log, {}, {.format = "tsv"}).file_column_size(), 40);
}

// Nine neighbouring columns of text take the vector kernels wherever a line is plain.
TEST(Delimited, ReadsBackAnyCellsThatWereWrittenByTheStandard) {
  constexpr std::array<std::string_view, 3> kAlphabets = {"abc012", "ab \t", "a,;\"\n \t"};
  std::mt19937_64 random(3);
  std::string columns = R"(column { name: "label" role: LABEL })";
  std::string text = "label";
  for (int i = 0; i < 9; ++i) {
    columns += StrCat("column { name: 'c", i, "' }");
    text += StrCat(",c", i);
  }
  std::vector<std::vector<std::vector<uint64_t>>> expected(300);
  for (auto& keys : expected) {
    const std::string_view alphabet = kAlphabets[random() % kAlphabets.size()];
    text += random() % 2 == 0 ? "\n1" : "\r\n0";
    for (int i = 0; i < 9; ++i) {
      std::string cell(random() % 20, ' ');
      for (char& byte : cell) byte = alphabet[random() % alphabet.size()];
      const bool needs_quotes =
          (alphabet.size() < 6 && random() % 2 == 0) || cell.find_first_of(",\"\n") != cell.npos;
      text += needs_quotes ? StrCat(",\"", Replaced(cell, "\"", "\"\""), "\"") : "," + cell;
      keys.push_back({KeyIn(StrCat("c", i), Trim(cell))});
    }
  }
  const std::vector<TableExample> examples =
      ReadTable(text, TableSchema(columns), {.batch_size = 7});
  ASSERT_EQ(examples.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) ASSERT_EQ(examples[i].keys, expected[i]) << i;
}

// Eight neighbouring columns of buckets take a vector kernel, whose numbers are floats.
TEST(Delimited, NeighbouringBucketsHaveTheKeysOfLoneOnes) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", ""},     {"0", "1"},        {"9", "1"},        {"10", "2"}, {"-1", "0"},
      {"9.5", "1"}, {"16777216", "2"}, {"16777217", "3"}, {"NA", ""},  {"123456789", "3"}};
  std::string entries;
  std::vector<std::string> names;
  std::vector<std::string> cells;
  std::vector<std::vector<uint64_t>> expected;
  for (const auto& [cell, bucket] : cases) {
    const std::string& name = names.emplace_back(StrCat("c", names.size()));
    entries += StrCat("column { name: '", name, "' boundaries: [0, 10, 16777217] }");
    cells.push_back(cell);
    expected.push_back({KeyIn(name, bucket)});
  }
  const auto read = [&] {
    return ReadTable(StrCat(Join(names, ","), "\n", Join(cells, ","), "\n"), TableSchema(entries));
  };
  EXPECT_EQ(read().at(0).keys, expected);
  cells[3] = "ten";
  EXPECT_THAT(read, Refuses(":2: column 4 (c3)", "'ten'"));
}

TEST(Delimited, ANumberThatCouldBeReadTwoWaysNeedsAFlag) {
  const auto price = [](const std::string& cell, std::optional<char> decimal) {
    return ReadTable(StrCat("click;city;price;item\n1;a;", cell, ";b\n"), ShopSchema(),
                     {.files = {.decimal = decimal}})[0]
        .numbers[0];
  };
  EXPECT_THAT([&] { price("1,250", std::nullopt); },
              Refuses(":2: column 3 (price)", "'1,250'", "--decimal"));
  EXPECT_THAT([&] { price("1.250,5", std::nullopt); }, Refuses("--decimal"));
  EXPECT_THAT([&] { price("2.5", ','); }, Refuses("'2.5'"));
  EXPECT_EQ(price("1,250", ','), 1.25);
  EXPECT_EQ(price("1.250,5", ','), 1250.5);
  EXPECT_EQ(price("1,250", '.'), 1250);
  EXPECT_EQ(price("1,250.5", std::nullopt), 1250.5);
  EXPECT_EQ(price("0,250", std::nullopt), 0.25);
}

TEST(Delimited, ARowOfEmptyCellsIsAnExampleWhereItLacksNoLabel) {
  std::string notes;
  const ReadOptions options = {.purpose = Purpose::kPredicting,
                               .files = {.note = [&](const std::string& note) { notes += note; }}};
  EXPECT_TRUE(ReadTable("city,price,item\n,,\na,1,b\n,,\n,,\nc,2,d\n,,\n", ShopSchema(), options) ==
              ReadTable("0,,,\n0,a,1,b\n0,,,\n0,,,\n0,c,2,d\n", ShopSchema()));
  EXPECT_THAT(notes, ::testing::HasSubstr("table.csv:7: the rows with only empty cells"));
  const std::string item = R"(column { name: "y" role: LABEL } column { name: "item" })";
  const auto examples = ReadTable("item\n7\n\"\"\n8\n\n", TableSchema(item), options);
  ASSERT_EQ(examples.size(), 3);
  EXPECT_THAT(examples[1].keys, ElementsAre(ElementsAre(KeyIn("item", ""))));
  EXPECT_EQ(ReadTable("\"\"\n8\n", TableSchema("header: false " + item), options).size(), 2);
  EXPECT_THAT(notes, ::testing::Not(::testing::HasSubstr("blank")));
  EXPECT_EQ(ReadTable("item\n7\n\n8\n", TableSchema(item), options).size(), 2);
  EXPECT_THAT(notes, ::testing::HasSubstr("table.csv:3: blank lines"));
}

TEST(Delimited, AnotherEncodingMustBeNamed) {
  const std::string latin = Replaced(ShopTable(), "ö", "\xf6");
  EXPECT_THAT(ReadingShop(latin), Refuses("table.csv:2", "UTF-8", "--encoding"));
  EXPECT_TRUE(ReadTable(latin, ShopSchema(), {.files = {.encoding = "windows-1252"}}) ==
              ReadTable(ShopTable(), ShopSchema()));
  EXPECT_THAT(ReadingShop(latin, {.files = {.encoding = "klingon"}}), Refuses("'klingon'"));
  EXPECT_THAT(ReadingShop("\xff\xfe" + Utf16(ShopTable(), false) + "x"),
              Refuses("table.csv", "truncated"));
  // An overlong form and a surrogate.
  for (const char* bytes : {"\xe0\x80\xaf", "\xed\xa0\x80"}) {
    EXPECT_THAT(ReadingShop(Replaced(ShopTable(), "ö", bytes)), Refuses("table.csv:2", "UTF-8"));
  }
}

TEST(Delimited, Utf16WithoutAMarkMustBeNamed) {
  for (const bool big_endian : {false, true}) {
    const std::string wide = Utf16(ShopTable(), big_endian);
    EXPECT_THAT(ReadingShop(wide), Refuses("table.csv", "byte-order mark", "--encoding"));
    EXPECT_THAT(ReadingShop(wide, {.files = {.max_bad_lines = 100}}), Refuses("--encoding"));
    const ReadOptions named = {.files = {.encoding = big_endian ? "UTF-16BE" : "UTF-16LE"}};
    EXPECT_TRUE(ReadTable(wide, ShopSchema(), named) == ReadTable(ShopTable(), ShopSchema()));
  }
}

TEST(Delimited, EachFaultOfAFileHasItsOwnMessage) {
  const std::string table = ShopTable();
  EXPECT_THAT(ReadingShop(""), Refuses("table.csv holds no examples"));
  EXPECT_THAT(ReadingShop(kShopHeader), Refuses("table.csv holds no examples"));
  EXPECT_THAT(ReadingShop("click,cty,price,item\n1,a,1,b\n"),
              Refuses("table.csv:1", "'city' is missing", "'cty'"));
  EXPECT_THAT(ReadingShop("click,city,price,item,city\n"), Refuses("columns 2 and 5", "'city'"));
  EXPECT_THAT([] { DescribeTable("label,a,a\n1,2,3\n"); }, Refuses("columns 2 and 3", "'a'"));
  EXPECT_THAT(ReadingShop(table + "1,a,2\n"), Refuses("table.csv:6", "3 columns", "header has 4"));
  EXPECT_THAT(ReadingShop(table + "1,\"a\nb\",2,c\n1,a,x,c\n"),
              Refuses("table.csv:8: column 3 (price) is 'x'"));
  EXPECT_THAT(ReadingShop(table + "1,\"a,2,b\n1,a,2,b\n"), Refuses("table.csv:6", "never closed"));
  EXPECT_THAT(ReadingShop(StrCat("x,a,2,b\nx,a,2,b\n", table)), Refuses(":3", "examples above"));
  EXPECT_THAT(ReadingShop(StrCat(kShopHeader, "1,a,2,b,\n", kShopRows)), Refuses(":3", "too many"));
  const std::string cell(limits::kDataCellBytes, 'x');
  EXPECT_EQ(ReadTable(StrCat(table, "1,", cell, ",2,b\n"), ShopSchema()).size(), 5);
  EXPECT_THAT(ReadingShop(StrCat(table, "1,", cell, "x,2,b\n")),
              Refuses(":6: column 2", "cell", "limit"));
  EXPECT_THAT(ReadingShop(StrCat(table, cell, cell, cell, cell, "x\n")),
              Refuses(":6", "line is longer"));
}

}  // namespace
}  // namespace hedgerow::testing

#include "data/schema/column_names.h"
#include "data/schema/saved_schema.h"
#include "tests/data/schema/schema_fixture.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using CompleteSchemaTest = SchemaFixture;

constexpr const char* kPeople = "c10,Age,CLICK,c2,job\nx,30,1,u,cook\ny,41,0,v,smith\n";

TEST(NaturalLessTest, ComparesNumbersByValueAndLettersInAnyCase) {
  std::vector<std::string> names = {"c10", "b", "C9", "c09", "A", "a", "10", "9", "c9x", "c"};
  std::ranges::sort(names, NaturalLess);
  EXPECT_EQ(Join(names, " "), "9 10 A a b c C9 c09 c9x c10");
}

TEST(ColumnNamesTest, ResolvesNamesNumbersAndRanges) {
  const ColumnNames names({"y", "I2", "I1", "a-b", "1", "f08", "f09", "f10"}, true);
  const auto resolve = [&](const std::string& words) {
    return Join(NamesOf(names.Resolve(Split(words, ','))), " ");
  };
  EXPECT_EQ(resolve("i1-I2,Y,I1"), "I1 I2 y");
  EXPECT_EQ(resolve("2-4"), "I2 I1 a-b");
  EXPECT_EQ(resolve("1,a-b"), "1 a-b");
  EXPECT_EQ(resolve("f08-10"), "f08 f09 f10");
  EXPECT_EQ(resolve("y-a-b"), "y I2 I1 a-b");
  EXPECT_THAT([&] { resolve("I1-I3"); }, Refuses("'I3'", "did you mean"));
  EXPECT_THAT([&] { resolve("2-4000000000"); }, Refuses("'9'", "from 1 to 8"));
  EXPECT_THAT([&] { resolve("4-2"); }, Refuses("backwards"));
}

TEST_F(CompleteSchemaTest, OrdersColumnsByNameWhateverTheFileDoes) {
  const std::string types = "CLICK:label Age:text c2:text c10:text job:text";
  EXPECT_EQ(Types(Complete(kPeople)), types);
  EXPECT_EQ(Types(Complete("job,c2,c10,CLICK,Age\ncook,u,x,1,30\n")), types);
}

TEST_F(CompleteSchemaTest, FlagsWinOverASchemaThatListsSomeColumns) {
  const auto schema = Complete(kPeople, {.ignore = {"C2"}, .dense = {"2"}},
                               R"(column { name: "JOB" } column { name: "Age" list: true })");
  EXPECT_EQ(Types(schema), "CLICK:label JOB:text Age:number c10:text c2:ignored");
  EXPECT_EQ(Entry(schema, "Age"), R"(column { name: "Age" role: NUMBER transform: SIGNED_LOG })");
  EXPECT_THAT(Entry(schema, "JOB"), HasSubstr(R"(source: "job")"));
}

TEST_F(CompleteSchemaTest, ARangeYieldsToAName) {
  EXPECT_EQ(Types(Complete(kPeople, {.label = {"click"}, .ignore = {"1-5"}, .dense = {"age"}})),
            "CLICK:label Age:number c2:ignored c10:ignored job:ignored");
  EXPECT_THAT(Completing(kPeople, {.ignore = {"age"}, .dense = {"2"}}),
              Refuses("'Age'", "--ignore and --dense"));
}

TEST_F(CompleteSchemaTest, RefusesUnknownColumnsWithTheNearest) {
  EXPECT_THAT(Completing(kPeople, {.dense = {"aeg"}}), Refuses("--dense", "'aeg'", "'Age'"));
  EXPECT_THAT(Completing(kPeople, {}, R"(column { name: "jobs" })"), Refuses("'jobs'", "'job'"));
  EXPECT_THAT([] { ParseSchema("\ncolumn { name: \"a\" role: NUMBR }", "s"); },
              Refuses("s:2", "'NUMBER'"));
  EXPECT_THAT([] { ParseSchema("column { name: \"a\" }\n\ncolumn { name: \"a\" }", "s"); },
              Refuses("s:3", "'a'"));
}

TEST_F(CompleteSchemaTest, ColumnsOfAFileWithNoHeaderGoByNumberOrByTheSchema) {
  const std::string text = "30,cook,1\n41,smith,0\n";
  EXPECT_EQ(Types(Complete(text, {.label = {"3"}, .dense = {"1"}})), "3:label 1:number 2:text");
  EXPECT_THAT(Completing(text), Refuses("no header", "--label", "'3'"));
  EXPECT_EQ(Types(Complete(text, {}, R"(file_column: ["age", "job", "y"])")),
            "y:label age:text job:text");
  EXPECT_EQ(Types(Complete(text, {.label = {"3"}}, R"(column { name: "job" source: "2" })")),
            "3:label job:text 1:text");
}

TEST_F(CompleteSchemaTest, IgnoresAColumnWithNoName) {
  EXPECT_EQ(Types(Complete(",y,a,\n0,1,u,\n1,0,v,\n")), "y:label a:text");
  EXPECT_THAT(notes(), HasSubstr("no name"));
}

TEST_F(CompleteSchemaTest, DerivedFeaturesReplaceThePlainText) {
  const auto schema = Complete("y,t,n,m,a\n1,2024-01-31 10:00:00,3,4,u\n",
                               {.dense = {"m"},
                                .buckets = {"n", "m"},
                                .hour = {"t"},
                                .weekday = {"t"},
                                .crosses = {{"A", "n"}, {"a", "t.hour"}}});
  EXPECT_EQ(Types(schema),
            "y:label m:number a:text a*n.bucket:cross a*t.hour:cross m.bucket:buckets "
            "n.bucket:buckets t.hour:hour t.weekday:weekday");
}

TEST_F(CompleteSchemaTest, GuessesTheSeparatorsOfLists) {
  const auto schema =
      Complete("y,a,b,c\n1,New York^Rome,u:0.5;v:2,p q\n0,Bonn,w:1,r:1\n", {.list = {"a-c"}});
  EXPECT_THAT(Entry(schema, "a"), HasSubstr(R"(list: true separator: "^" })"));
  EXPECT_THAT(Entry(schema, "b"), HasSubstr(R"(separator: ";" value_separator: ":")"));
  EXPECT_THAT(Entry(schema, "c"), HasSubstr(R"(separator: " " })"));
}

TEST_F(CompleteSchemaTest, FillsGroupsAndSharesTheirKeys) {
  UseProgram(R"(label: "label"
      group { name: "item" sparse: "i" usual_column: "item_id" }
      group { name: "history" sparse: "h" shares_keys_with: "item" usual_column: "history" })");
  const std::string text = "y,ItemId,kind,history,a_kinds\n1,7,u,8^9,v^w\n";
  const auto usual = Complete(text);
  EXPECT_THAT(Entry(usual, "history"),
              HasSubstr(R"(group: "history" namespace: "ItemId" list: true separator: "^")"));
  EXPECT_EQ(Types(usual), "y:label a_kinds:ignored history:list ItemId:text kind:ignored");
  EXPECT_THAT(notes(), HasSubstr("no `sparse` for the keys in 'a_kinds' and 'kind'"));

  const auto flagged = Complete(
      text, {.groups = {{"item", {"itemid", "kind"}}, {"history", {"history", "a_kinds"}}}});
  EXPECT_EQ(Types(flagged), "y:label history:list a_kinds:list ItemId:text kind:text");
  EXPECT_THAT(Entry(flagged, "a_kinds"), HasSubstr(R"(namespace: "kind")"));
  EXPECT_THAT(Entry(Complete(text, {.id = {"itemid"}}), "history"), HasSubstr("role: ID"));

  EXPECT_THAT(Completing("y,thing,history\n1,7,8\n"), Refuses("--group=item=COLS", "'thing'"));
  EXPECT_THAT(Completing(text, {.groups = {{"items", {"kind"}}}}),
              Refuses("--group", "'items'", "'item'"));
  EXPECT_THAT(Completing(text, {.groups = {{"history", {"4-5"}}}}), Refuses("2 columns to its 1"));
}

TEST_F(CompleteSchemaTest, SaysWhatTheProgramWillNotRead) {
  UseProgram(R"(label: "label" sparse: "ids")");
  Complete("y,n,a\n1,3,u|v\n", {.dense = {"n"}, .list = {"a"}});
  EXPECT_THAT(notes(), HasSubstr("no `dense` for the numbers in 'n'"));
  EXPECT_THAT(Completing("y,a\n1,u:2|v:3\n", {.list = {"a"}}), Refuses("'a'", "no `values`"));
  EXPECT_THAT(Completing(kPeople, {.weight = {"age"}}), Refuses("--weight", "binds no `weight`"));
  EXPECT_THAT(Completing(kPeople, {.negative_rate = 0.5}), Refuses("--negative_rate"));
}

TEST_F(CompleteSchemaTest, ASchemaThatNeverHeededItsLabelResumesWithAWarningAndWarmStartsWithIt) {
  UseProgram(R"(sparse: "ids")");
  SchemaRequest request = Request({"click,a\n1,u\n0,v\n"});
  const FormerModel former = {*request.model, ParseSchema(R"(format: "csv" header: true
      column { name: "a" } column { name: "click" role: IGNORE })",
                                                          "saved")};
  RequireSameSchema(request, former.schema);
  EXPECT_THAT(notes(), HasSubstr("every row as a positive, whatever its 'click'"));
  request.former = &former;
  EXPECT_TRUE(ReadsOnlyPositives(CompleteSchema(request)));
}

TEST_F(CompleteSchemaTest, WarnsOfNumbersThatAreHardlyUnixTimes) {
  Complete("y,t\n1,NA\n0,86400\n", {.hour = {"t"}});
  EXPECT_THAT(notes(), HasSubstr("Unix times, which puts '86400'"));
  for (const char* time : {"45000.5", "202401312359", "20240131235900", "1706745540"}) {
    Complete(StrCat("y,t\n1,NA\n0,", time, "\n"), {.hour = {"t"}});
    EXPECT_EQ(notes(), "") << time;
  }
}

TEST_F(CompleteSchemaTest, WarnsOfRowIds) {
  const std::string text = Rows("y,row,price,user", 100,
                                [](int i) { return StrCat(i % 2, ",", i, ",", i, ".5,", i / 2); });
  Complete(text);
  EXPECT_THAT(notes(), HasSubstr("--ignore=row "));
  EXPECT_THAT(notes(), Not(HasSubstr("user")));
  Complete(text, {.ignore = {"row"}, .dense = {"price"}});
  EXPECT_EQ(notes(), "");
  Complete(text, {.id = {"row", "user"}});
  EXPECT_THAT(notes(), HasSubstr("share its row"));
}

TEST_F(CompleteSchemaTest, SamplesTheFirstFileThatHasExamples) {
  EXPECT_EQ(Types(CompleteSchema(Request({"", "y,a\n", "y,a\n1,u\n"}))), "y:label a:text");
  EXPECT_THAT(Completing("y,a\n"), Refuses("no examples"));
}

using RareSlotsTest = SchemaFixture;

TEST_F(RareSlotsTest, ShareTheLastColumnUnlessAFlagNamesThem) {
  const std::string text = Rows("1 |n0 a", 600, [](int i) {
    return StrCat(i % 2, " |user u", i, " |n", i % 300, " a", i < 5 ? " |n290 b" : "");
  });
  const proto::DataSchema schema = Complete(text, {.crosses = {{"user", "n299"}}});
  for (const char* kept : {"user", "n0", "n250", "n290", "n299", "other"})
    EXPECT_NE(FindEntry(schema, kept), nullptr) << kept;
  for (const char* shared : {"n254", "n298"})
    EXPECT_EQ(FindEntry(schema, shared), nullptr) << shared;
}

TEST_F(RareSlotsTest, KeepTheirFieldsInAWarmStart) {
  const auto log = [](int common) {
    return Rows("1 |n0 a", 600, [=](int i) {
      return StrCat(i % 2, " |n", i % 300, " a", i < 5 ? StrCat(" |n", common, " b") : "");
    });
  };
  const SchemaRequest request = Request({log(290)});
  const FormerModel former{request.model.value(), CompleteSchema(request)};
  SchemaRequest next = Request({log(291)});
  next.former = &former;
  EXPECT_EQ(Types(CompleteSchema(next)), Types(former.schema));
}

}  // namespace
}  // namespace hedgerow::testing

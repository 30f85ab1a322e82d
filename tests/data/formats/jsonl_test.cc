#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "data/formats/jsonl_parser.h"
#include "kernels/cpu/text_scan.h"
#include "tests/support/expect.h"
#include "tests/support/table_files.h"

namespace hedgerow::testing {
namespace {

std::string JsonRow(const std::string& line, const std::vector<std::string>& names = {}) {
  ColumnIndex sources;
  for (const std::string& name : names) sources.Add(name, true);
  Row row(sources);
  // The padding may be anything.
  const std::string padded = line + std::string(cpu::kTextPadding, ',');
  MakeJsonParser(sources, {})->Split({padded.data(), line.size()}, row);
  return RowText(sources, row);
}

TEST(JsonLines, KeepsTheTextOfNumbers) {
  EXPECT_EQ(JsonRow(R"({"a":9007199254740993,"b": 18446744073709551616 ,"c":-1.50E+400,"d":0})"),
            "?a=9007199254740993 ?b=18446744073709551616 ?c=-1.50E+400 ?d=0");
}

TEST(JsonLines, ReadsWordsNullsAndWhatPythonWrites) {
  EXPECT_EQ(JsonRow(R"({"a":true,"b":false,"c":null,"d":NaN,"e":-Infinity,"f":"null","g":""})"),
            "?a=true ?b=false ?c= ?d= ?e=-Infinity ?f=null ?g=");
}

TEST(JsonLines, UndoesEscapesInKeysAndValues) {
  EXPECT_EQ(JsonRow(R"({"st\u00e4dte":["K\u00f6ln","Köln","a\"\\\/","\ud83d\ude00"]})", {"städte"}),
            "städte=[Köln,Köln,a\"\\/,😀]");
}

TEST(JsonLines, FindsSourcesInAnyOrderAndCase) {
  EXPECT_EQ(JsonRow(R"( {"B":2, "x":3, "a":1} )", {"a", "b", "c"}), "a=1 b=2 ?x=3");
  EXPECT_EQ(JsonRow("{}", {"a"}), "");
}

TEST(JsonLines, MakesListsOfArraysAndColumnsOfObjects) {
  EXPECT_EQ(JsonRow(R"({"l":[1,"b",null,true],"e":[],"u":{"id":7,"at":{"tags":["x"]},"no":{}}})"),
            "?l=[1,b,,true] ?e=[] ?u.id=7 ?u.at.tags=[x]");
}

TEST(JsonLines, RefusesDeepValuesOnlyInColumnsThatAreUsed) {
  const std::string line = R"({"ads":[{"id":1}],"grid":[[1]],"user":{"id":2}})";
  EXPECT_EQ(JsonRow(line), "?user.id=2");
  EXPECT_THAT([&] { JsonRow(line, {"ads"}); }, Refuses("'ads'", "array of objects"));
  EXPECT_THAT([&] { JsonRow(line, {"grid"}); }, Refuses("'grid'", "or arrays"));
  EXPECT_THAT([&] { JsonRow(line, {"user"}); }, Refuses("'user' is an object", "'user.'"));
  EXPECT_EQ(JsonRow(line, {"user", "user.id"}), "user= user.id=2");
}

TEST(JsonLines, RefusesARepeatedKey) {
  for (const char* line : {R"({"a.b":null,"c":2,"a.b":3})", R"({"a.b":[1],"a":{"b":[2]}})"}) {
    EXPECT_THAT([&] { JsonRow(line, {"a.b"}); }, Refuses("'a.b' occurs twice")) << line;
  }
}

TEST(JsonLines, SaysWhereALineIsBroken) {
  for (const auto& [line, part] :
       std::map<std::string, const char*>{{R"({"a":007})", "byte 6"},
                                          {R"({"a":1,"b":tru})", "byte 12"},
                                          {R"({"a":1 "b":2})", "byte 8"},
                                          {R"({'a':1})", "byte 2"},
                                          {R"({"a":[{"b":1.}]})", "byte 12"},
                                          {R"({"a":"\q"})", "byte 6"},
                                          {R"({"a":1}{"a":2})", "byte 8"},
                                          {R"({"a":1)", "does not end with"},
                                          {R"({"a":{"b":1})", "does not end with"},
                                          {R"({"a":[{"b":1})", "does not end with"},
                                          {R"({"a":"b})", "still open"},
                                          {"{\"a\":\"\t\"}", "tab"},
                                          {"{\"a\":\"K\xf6ln\"}", "UTF-8"},
                                          {"[1]", "not a JSON object"}}) {
    EXPECT_THAT([&] { JsonRow(line); }, Refuses(part)) << line;
  }
}

TEST(JsonLines, LimitsDepthAndNames) {
  const auto nested = [](int depth) {
    std::string line = "1";
    for (int i = 0; i < depth; ++i) line = StrCat(R"({"a":)", line, "}");
    return line;
  };
  EXPECT_THAT(JsonRow(nested(32)), ::testing::EndsWith(".a.a=1"));
  EXPECT_THAT([&] { JsonRow(nested(33)); }, Refuses("more than 32 deep"));
  const std::string arrays = std::string(5000, '[') + std::string(5000, ']');
  EXPECT_THAT([&] { JsonRow(StrCat(R"({"a":)", arrays, "}")); }, Refuses("more than 32 deep"));
  EXPECT_THAT([&] { JsonRow(StrCat("{\"", std::string(257, 'k'), "\":1}")); },
              Refuses("256 bytes"));
}

TEST(JsonLines, AcceptsWhatAnotherParserDoes) {
  const std::string bytes = R"({}[]":,\ 01-.etx)";
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    std::string line = R"({"aa":-1.5,"bb":["x\n",true],"cc":{"dd":null},"ff":[{"gg":[0]}]})";
    for (int edits = 1 + trial % 2; edits > 0; --edits) {
      line.replace(random() % line.size(), random() % 2, random() % 2,
                   bytes[random() % bytes.size()]);
    }
    if (nlohmann::json::accept(line)) {
      EXPECT_NO_THROW(JsonRow(line)) << line;
      ++accepted;
    } else {
      EXPECT_THROW(JsonRow(line), InputError) << line;
    }
  }
  EXPECT_GT(accepted, 100);
}

TEST(JsonLines, IsRecognisedAndSkipsBlankLines) {
  const TempFolder folder;
  EXPECT_THAT(TableRows(folder.Write("log", "\xef\xbb\xbf\n { \"a\": 1 }\r\n\r\n{\"b\":2}")),
              ::testing::ElementsAre("?a=1", "?b=2"));
}

TEST(JsonLines, ExplainsOtherLayoutsOfJson) {
  const TempFolder folder;
  for (const auto& [text, part] : std::map<std::string, const char*>{
           {R"([{"a":1},{"a":2}])", "is a JSON array"},
           {"[\n  {\n    \"a\": 1\n  }\n]\n", "is a JSON array"},
           {StrCat(R"([{"a":")", std::string(1 << 21, 'x'), "\"}]"), "one JSON array"},
           {"{\n  \"a\": 1\n}\n", "pretty-printed"},
           {"{\"a\": 1,\n \"b\": 2}\n", "pretty-printed"}}) {
    EXPECT_THAT([&] { TableRows(folder.Write("log", text)); }, Refuses("log:1", part, "jq -c"));
  }
  EXPECT_THAT([&] { TableRows(folder.Write("log", "# Monday\n{\"a\": 1}")); },
              Refuses("log:1", "'# Monday' and not a JSON object"));
}

}  // namespace
}  // namespace hedgerow::testing

#include <cmath>

#include "data/features/timestamp.h"
#include "tests/data/tables.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::IsEmpty;

// `row` has the cells of the columns x and z, and `entries` read them.
TableExample ReadFeatures(const std::string& entries, const std::string& row) {
  return ReadTable(StrCat("x,z,n\n", row, ",1\n"),
                   TableSchema("file_column: ['x', 'z', 'n']" + entries))
      .at(0);
}

// Of a column x with these settings.
TableExample ReadX(const std::string& settings, const std::string& cell) {
  return ReadFeatures(StrCat("column { name: 'x' ", settings, " }"), cell + ",");
}

auto ReadingX(const std::string& settings, const std::string& cell = "1") {
  return [=] { ReadX(settings, cell); };
}

auto KeysOfX(const std::vector<const char*>& texts) {
  std::vector<uint64_t> keys;
  keys.reserve(texts.size());
  for (const char* text : texts) keys.push_back(KeyIn("x", text));
  return ElementsAre(keys);
}

TEST(Features, NumbersAreTransformedEachByItsOwnColumn) {
  const auto near = [](double x) { return FloatNear(static_cast<float>(x), 1e-6F); };
  const std::string entries = R"(
      column { name: "raw" source: "x" role: NUMBER }
      column { name: "log" source: "x" role: NUMBER transform: LOG }
      column { name: "signed" source: "x" role: NUMBER transform: SIGNED_LOG }
      column { name: "scaled" source: "x" role: NUMBER mean: 1 std: 4 }
      column { name: "both" source: "x" role: NUMBER transform: SIGNED_LOG mean: 1 std: 2 }
      column { name: "z" role: NUMBER width: 2 })";
  EXPECT_THAT(ReadFeatures(entries, "-7,3|4").numbers,
              ElementsAre(-7, 0, near(-std::log(8)), -2, near((-std::log(8) - 1) / 2), 3, 4));
  EXPECT_THAT(ReadFeatures(entries, ",").numbers, ::testing::Each(0)) << "missing is the mean";
  EXPECT_THAT([&] { ReadFeatures(entries, "1,1|2|3"); }, Refuses("column 2 (z) has 3 numbers"));
  for (const char* cell : {"inf", "1e39"})
    EXPECT_THAT(ReadingX("role: NUMBER", cell), Refuses(":2", cell));
  EXPECT_THAT(ReadingX("role: NUMBER mean: 0 std: 1e-30", "1e30"), Refuses("standardised"));
}

TEST(Features, ABucketCountsTheBoundariesUpToTheNumber) {
  const std::pair<const char*, const char*> cases[] = {
      {"-5", "0"}, {"0", "1"}, {"9.9", "1"}, {"10", "2"}, {"", ""}};
  for (const auto& [cell, bucket] : cases)
    EXPECT_THAT(ReadX("boundaries: [0, 10]", cell).keys, KeysOfX({bucket}));
  EXPECT_THAT(ReadingX("quantiles: 4"), Refuses("not been fitted"));
}

TEST(Features, IdsKeepAllTheirBits) {
  const std::pair<const char*, uint64_t> cases[] = {{"9007199254740992", 9007199254740992},
                                                    {"9007199254740993", 9007199254740993},
                                                    {"9223372036854775807", INT64_MAX},
                                                    {"9223372036854775808", uint64_t{1} << 63},
                                                    {"18446744073709551615", UINT64_MAX},
                                                    {"-1", UINT64_MAX},
                                                    {"0", 0},
                                                    {"12.0", 12}};
  for (const auto& [cell, key] : cases)
    EXPECT_THAT(ReadX("role: ID", cell).keys, ElementsAre(ElementsAre(key)));
  EXPECT_THAT(ReadX("role: ID", "").keys, ElementsAre(IsEmpty()));
  for (const char* cell : {"18446744073709551616", "9007199254740992.0", "1e3", "1.5", "x"}) {
    EXPECT_THAT(ReadingX("role: ID", cell), Refuses("table.csv:2: column 1 (x)", cell));
  }
}

TEST(Features, TimesAreReadAsPeopleWriteThem) {
  for (const char* text :
       {"2017-05-06 13:04:05", "2017-05-06T13:04:05Z", "2017/5/6 13:04:05.250 UTC",
        "2017-05-06T15:34:05+02:30", "2017-05-06 08:04:05-0500", "1494075845", "1494075845.5",
        "1494075845123", "1494075845123456789"}) {
    EXPECT_EQ(ParseTimestamp(text), 1494075845) << text;
    EXPECT_THAT(ReadX("transform: HOUR", text).keys, KeysOfX({"13"}));
    EXPECT_THAT(ReadX("transform: WEEKDAY", text).keys, KeysOfX({"6"}));
  }
  EXPECT_THAT(ReadX("transform: WEEKDAY", "1969-12-28").keys, KeysOfX({"7"}));
  EXPECT_THAT(ReadX("transform: HOUR", "-1").keys, KeysOfX({"23"}));
  for (const char* text : {"05/06/2017", "2017-02-30", "2017-05-06 24:00", "2017-05-06 13:00 PM",
                           "20170506", "14102100"}) {
    EXPECT_THAT(ReadingX("transform: HOUR", text), Refuses(text, "year first"));
  }
}

TEST(Features, ListsKeepTheirOrderAndTheirLastItems) {
  EXPECT_THAT(ReadX("list: true", "b| a ||b").keys, KeysOfX({"b", "a", "b"}));
  EXPECT_THAT(ReadX("list: true separator: ' ' max_length: 2", "a  b c").keys, KeysOfX({"b", "c"}));
  EXPECT_THAT(ReadX("list: true", "['a|b' 'c']").keys, KeysOfX({"a|b", "c"}));
  EXPECT_THAT(ReadX("list: true", "[1]|[2]").keys, KeysOfX({"[1]", "[2]"}));
  EXPECT_THAT(ReadX("list: true", "[unknown]").keys, KeysOfX({"[unknown]"}));
  EXPECT_THAT(ReadX("list: true", "").keys, ElementsAre(IsEmpty()));
  const TableExample shared = ReadFeatures(
      "column { name: 'x' } column { name: 'z' namespace: 'x' list: true separator: '^' group: 'g' "
      "}",
      "a,b^a");
  EXPECT_EQ(shared.keys[0][0], shared.keys[1][1]);
}

TEST(Features, KeysTakeValuesFromTheirTextOrFromAnotherColumn) {
  const TableExample own = ReadX("list: true value_separator: ':'", "a:0.5|b|c:d:-2");
  EXPECT_THAT(own.keys, KeysOfX({"a", "b", "c:d"}));
  EXPECT_THAT(own.values, ElementsAre(0.5, 1, -2));
  EXPECT_THAT(ReadingX("list: true value_separator: ':'", "a:nan"), Refuses("'a:nan'"));
  const std::string entries = "column { name: 'x' list: true value_source: 'z' max_length: 2 }";
  EXPECT_THAT(ReadFeatures(entries, "a|b|c,1|2|3").values, ElementsAre(2, 3));
  EXPECT_THAT([&] { ReadFeatures(entries, "a|b,1"); },
              Refuses("column 2 (z) has 1 values", "2 keys"));
}

TEST(Features, ACrossHasAKeyForEachCombination) {
  const std::string cross = "column { name: 'c' cross: ['x', 'z'] }";
  const auto key = [&](const std::string& row) { return ReadFeatures(cross, row).keys[0].at(0); };
  const uint64_t parts[] = {KeyIn("x", "a"), KeyIn("z", "p")};
  EXPECT_EQ(key("a,p"), KeyIn("c", {reinterpret_cast<const char*>(parts), sizeof(parts)}));
  EXPECT_NE(key("ab,c"), key("a,bc"));
  const std::string lists =
      cross +
      "column { name: 'x' list: true value_separator: ':' } column { name: 'z' list: true }";
  const TableExample example = ReadFeatures(lists, "a:2|b:3,p|q");
  EXPECT_THAT(example.keys[0], ElementsAre(key("a,p"), key("a,q"), key("b,p"), key("b,q")));
  EXPECT_THAT(example.values, ElementsAre(2, 2, 3, 3, 2, 3, 1, 1));
  EXPECT_THAT(ReadFeatures(lists, "a,").keys[0], IsEmpty());
  const std::string many = Join(std::vector<std::string>(257, "a"), "|");
  EXPECT_THAT([&] { ReadFeatures(lists, many + "," + many); }, Refuses("cross 'c'", "limit"));
}

TEST(Features, LabelsOfEachKind) {
  const auto label = [](const std::string& settings, const char* cell) {
    return ReadX("role: LABEL " + settings, cell).labels[0];
  };
  EXPECT_EQ(label("positive: '>50K' negative: '<=50K'", ">50k."), 1);
  EXPECT_EQ(label("positive: ['4', '5']", "4.0"), 1);
  EXPECT_EQ(label("positive: ['4', '5']", "1"), 0);
  EXPECT_EQ(label("positive_from: 3.5", "3.5") - label("positive_from: 3.5", "1"), 1);
  EXPECT_EQ(label("kind: PROBABILITY", "0.25"), 0.25);
  EXPECT_EQ(label("kind: CLASS classes: ['a', 'b', 'c']", "C"), 2);
  EXPECT_EQ(label("kind: CLASS", "7"), 7);
  EXPECT_EQ(label("kind: VALUE", "-1"), -1);
  const std::pair<const char*, const char*> wrong[] = {{"", "2"},
                                                       {"", "0.5"},
                                                       {"", "spam"},
                                                       {"", "?"},
                                                       {"positive: 'a' negative: 'b'", "c"},
                                                       {"kind: PROBABILITY", "1.5"},
                                                       {"kind: CLASS", "-1"},
                                                       {"kind: CLASS classes: 'a'", "b"},
                                                       {"kind: VALUE", "nan"}};
  for (const auto& [settings, cell] : wrong) {
    EXPECT_THAT(ReadingX(StrCat("role: LABEL ", settings), cell),
                Refuses(":2: column 1 (x)", StrCat(Quoted{cell})));
  }
}

TEST(Features, ALabelThatAnExampleLacksHasNoWeight) {
  const TableExample example = ReadFeatures(
      "column { name: 'x' role: LABEL } column { name: 'z' role: LABEL } column { name: 'n' role: "
      "WEIGHT }",
      ",1");
  EXPECT_THAT(example.labels, ElementsAre(0, 1));
  EXPECT_THAT(example.weights, ElementsAre(0, 1));
}

TEST(Features, SettingsThatCannotApplyAreRefused) {
  const std::pair<const char*, const char*> cases[] = {
      {"role: NUMBER list: true", "`list` does not apply"},
      {"boundaries: [2, 1]", "rise"},
      {"transform: LOG", "role NUMBER"},
      {"max_length: 3", "`list: true`"},
      {"role: NUMBER mean: 1", "both"},
      {"role: NUMBER mean: 1 std: 0", "above 0"},
      {"cross: 'z'", "from 2"},
      {"cross: ['x', 'z']", "as a part"},
      {"role: LABEL kind: VALUE positive: 'a'", "`positive`"},
      {"} column { name: 'x'", "two of that name"}};
  for (const auto& [settings, complaint] : cases)
    EXPECT_THAT(ReadingX(settings), Refuses("'x'", complaint));
}

}  // namespace
}  // namespace hedgerow::testing

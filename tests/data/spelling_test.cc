#include "data/features/spelling.h"

#include <array>
#include <cstdio>
#include <random>

#include "data/cells.h"
#include "tests/data/tables.h"
#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

constexpr const char* kComposedCity = "K\xc3\xb6ln";
constexpr const char* kDecomposedCity = "Ko\xcc\x88ln";

std::optional<std::string> Spelt(std::string_view text) {
  std::string room;
  const std::optional<std::string_view> spelling = Spelling(text, room);
  EXPECT_TRUE(spelling == text || MayBeRespelt(text)) << text;
  return spelling ? std::optional(std::string(*spelling)) : std::nullopt;
}

TEST(Spelling, AWholeFloatIsItsDigits) {
  const std::pair<const char*, const char*> cases[] = {
      {"7.0", "7"},        {"7.000", "7"},   {"1e+05", "100000"},
      {"1.5e+03", "1500"}, {"-0.0", "0"},    {"-12.0", "-12"},
      {"1.2E+1", "12"},    {"700e-02", "7"}, {"9007199254740991.0", "9007199254740991"}};
  for (const auto& [text, digits] : cases) EXPECT_EQ(Spelt(text), digits);
}

TEST(Spelling, OtherTextStands) {
  for (const char* text :
       {"", "7", "007", "007.0", "+7.0", "7.", ".0", "7.5", "7.50", "891589e7", "1.0.0", "1e-05",
        "1e+", "12e+3456", "7.0x", "-", "18446744073709551616", "\xff\xcc\x88"}) {
    EXPECT_EQ(Spelt(text), text);
  }
}

TEST(Spelling, AFloatThatMayHaveLostDigitsHasNone) {
  for (const char* text : {"9007199254740992.0", "-9007199254740993.0", "1.2345e+18", "1e+308"})
    EXPECT_EQ(Spelt(text), std::nullopt) << text;
}

TEST(Spelling, EveryWayToPrintAWholeDoubleAgrees) {
  std::mt19937_64 random(16);
  for (int i = 0; i < 2000; ++i) {
    const int64_t whole = static_cast<int64_t>(random()) >> (11 + random() % 53);
    std::array<char, 64> text{};
    for (const char* format : {"%.1f", "%f", "%.17e", "%.17G"}) {
      std::snprintf(text.data(), text.size(), format, static_cast<double>(whole));
      ASSERT_EQ(Spelt(text.data()), std::to_string(whole)) << text.data();
      ASSERT_EQ(ParseId(text.data()), static_cast<uint64_t>(whole)) << text.data();
    }
  }
}

TEST(Spelling, TextIsComposed) {
  EXPECT_EQ(Spelt(kDecomposedCity), kComposedCity);
  EXPECT_EQ(Spelt("\u1112\u1161\u11ab"), "\ud55c");
  EXPECT_EQ(Spelt("\u0438\u0306"), "\u0439");
  EXPECT_EQ(Spelt("\ufb01"), "\ufb01") << "a ligature is only compatible with its letters";
  EXPECT_TRUE(SameLabel(kDecomposedCity, kComposedCity));
}

TEST(Spelling, ServesListsCrossesAndIds) {
  const proto::DataSchema schema = TableSchema(R"(key_rule: ONE_SPELLING
      column { name: "a" } column { name: "b" list: true } column { name: "c" role: ID }
      column { name: "x" cross: ["a", "b"] } column { name: "rest" source: "*" list: true })");
  const auto read = [&](const std::string& row) { return ReadTable("a,b,c,d\n" + row, schema); };
  EXPECT_EQ(read(StrCat("7.0,1e+05|", kDecomposedCity, ",1.5e+03,8.0\n")),
            read(StrCat("7,100000|", kComposedCity, ",1500,8\n")));
  EXPECT_THAT([&] { read("1e+18,1,1,1\n"); }, Refuses(":2: column 1 (a)", "'1e+18'", "Int64"));
  EXPECT_THAT([&] { read("1,1,1e+18,1\n"); }, Refuses(":2: column 3 (c)", "too large"));
  EXPECT_THAT([&] { read("1,1,1,1e+18\n"); }, Refuses(":2: column 'd'", "too large"));
}

// Eight columns of eight bytes are hashed by a vector kernel.
TEST(Spelling, TheSchemaChoosesTheRuleOnEveryPath) {
  for (const std::string cell : {"123456.0", "1.50e+03", "Ko\xcc\x88ln12", "68fd1e64", "7.0"}) {
    std::string entries;
    for (int i = 0; i < 8; ++i) entries += StrCat("column { name: 'c", i, "' namespace: 'n' }");
    const std::string text =
        StrCat("c0,c1,c2,c3,c4,c5,c6,c7\n", Join(std::vector(8, cell), ","), "\n");
    EXPECT_THAT(ReadTable(text, TableSchema(entries)).at(0).keys,
                Each(ElementsAre(KeyIn("n", cell))));
    EXPECT_THAT(ReadTable(text, TableSchema("key_rule: ONE_SPELLING " + entries)).at(0).keys,
                Each(ElementsAre(KeyIn("n", Spelt(cell).value()))));
  }
}

}  // namespace
}  // namespace hedgerow::testing

#include "framework/base/text.h"

#include <gmock/gmock.h>

#include "tests/support/expect.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

std::string Quote(std::string_view text) { return StrCat(Quoted{text}); }

TEST(StrCat, WritesNumbersWithTheFewestDigitsThatReadBack) {
  EXPECT_EQ(StrCat(UINT64_MAX, " ", INT64_MIN), "18446744073709551615 -9223372036854775808");
  EXPECT_EQ(StrCat(0.1F, " ", 0.1, " ", 1.0F / 3, " ", 2.0), "0.1 0.1 0.33333334 2");
  EXPECT_EQ(StrCat(-2.2250738585072014e-308), "-2.2250738585072014e-308");
}

TEST(Quoted, KeepsPrintableTextAndEscapesTheRest) {
  EXPECT_EQ(Quote("Köln 東京 🌳"), "'Köln 東京 🌳'");
  EXPECT_EQ(Quote({"a\0\n\x1b\x7f", 5}), R"('a\x00\x0a\x1b\x7f')");
  // Latin-1, a cut character, a control character, an overlong form and a surrogate.
  EXPECT_EQ(Quote("K\xf6ln"), R"('K\xf6ln')");
  EXPECT_EQ(Quote("\xe6\x9d"), R"('\xe6\x9d')");
  EXPECT_EQ(Quote("\xc2\x9b"), R"('\xc2\x9b')");
  EXPECT_EQ(Quote("\xe0\x80\xaf"), R"('\xe0\x80\xaf')");
  EXPECT_EQ(Quote("\xed\xa0\x80"), R"('\xed\xa0\x80')");
}

TEST(Quoted, CutsLongTextBetweenCharacters) {
  const std::string start(299, 'a');
  EXPECT_EQ(Quote(start + "b"), "'" + start + "b'");
  EXPECT_EQ(Quote(start + "öö"), "'" + start + "ö...'");
}

TEST(Text, SplitsJoinsAndTrims) {
  EXPECT_THAT(Split(",a,,b,", ','), ElementsAre("", "a", "", "b", ""));
  EXPECT_THAT(Split("", ','), ElementsAre(""));
  EXPECT_EQ(Join({"", "a", "b"}, ", "), ", a, b");
  EXPECT_EQ(Join({}, ", "), "");
  EXPECT_EQ(Trim(" \ta b\r\n"), "a b");
  EXPECT_EQ(Trim(" \n"), "");
}

TEST(Suggest, NamesTheNearestOrListsAFew) {
  const std::vector<std::string> known = {"adagrad", "adam", "sgd"};
  EXPECT_EQ(Suggest("adagard", known), "; did you mean 'adagrad'?");
  EXPECT_EQ(Suggest("SGD", known), "; did you mean 'sgd'?");
  EXPECT_EQ(Suggest("sdg", known), "; did you mean 'sgd'?");
  EXPECT_EQ(Suggest("lbfgs", known), "; known: 'adagrad', 'adam', 'sgd'");
  EXPECT_EQ(Suggest("", {}), "");

  std::vector<std::string> many(20, "zzzzzzzz");
  many[7] = "lbzzzzzz";
  EXPECT_EQ(Suggest("lbfgs", many), "; the nearest known is 'lbzzzzzz'");
}

TEST(WithContext, SaysWhereAndKeepsWhoseFaultItIs) {
  EXPECT_EQ(WithContext("here", [] { return 3; }), 3);
  EXPECT_THAT(
      [] { WithContext("a", [] { WithContext("b", [] { Require(false, "size ", 2); }); }); },
      Refuses("a: b: size 2"));
  const auto exhausting = [] { WithContext("a", [] { throw std::bad_alloc(); }); };
  EXPECT_THAT(exhausting, ::testing::ThrowsMessage<Error>(::testing::StrEq("a: out of memory")));
  EXPECT_THAT(exhausting, ::testing::Not(Refuses("a")));
}

}  // namespace
}  // namespace hedgerow::testing

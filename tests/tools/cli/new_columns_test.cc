// Which columns a new model takes from its files.
#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

using NewColumns = CommandTest;

constexpr std::string_view kLr = "hedgerow train models/lr.pbtxt ";

TEST_F(NewColumns, AFirstRowOfWordsIsAnExampleIfColumnsGoByNumber) {
  folder().Write("a", "ann,book\nbob,film\n");
  EXPECT_EQ(Ok(StrCat(kLr, "--train=a --label=2 --positive=film --json")).Json()["examples"], 2);
}

TEST_F(NewColumns, ALateKeyStopsTheRunUntilAFlagNamesIt) {
  Ok(R"(for i in {1..500}; do echo '{"y":1,"a":1}'; echo '{"y":0,"a":2}'; done >a)");
  folder().Write("b", R"({"y":1,"a":1,"late":"x"})");
  ExpectRefusal(StrCat(kLr, "--train=a,b"), {"b:1", "'late'", "--categorical", "--ignore"});
  Ok(StrCat(kLr, "--train=a,b --ignore=late --out=without"));
  EXPECT_EQ(Ok("hedgerow predict without --data=b").err, "");
  Ok(StrCat(kLr, "--train=a,b --categorical=late --out=with"));
  EXPECT_THAT(Ok("hedgerow inspect with --text=late:x").out, HasSubstr("admitted"));
}

TEST_F(NewColumns, AColumnOfALaterFileIsReported) {
  folder().Write("a", "y,a\n1,x\n0,z\n");
  folder().Write("b", "y,a,late\n1,x,z\n");
  EXPECT_THAT(Ok(StrCat(kLr, "--train=a,b")).err, HasSubstr("b: the column 'late' is left out"));
}

TEST_F(NewColumns, ASchemaNeedNotListTheFoldersOfAFileWithNoHeader) {
  folder().Write("t/shop=1/part", "a,1\nb,0\n");
  folder().Write("flat", "item,y,shop\na,1,1\nb,0,1\n");
  folder().Write("s", "column { name: 'item' } column { name: 'y' role: LABEL }");
  Ok(StrCat(kLr, "--schema=s --train=t --out=m; ", kLr, "--schema=s --train=flat --out=flat.m"));
  EXPECT_EQ(Ok("hedgerow predict m --data=t").out, Ok("hedgerow predict flat.m --data=flat").out);
}

TEST_F(NewColumns, DailyLeavesOutTheFolderThatNamesTheDay) {
  folder().Write("t/dt=2024-03-09/shop=1/part", "y,item\n1,a\n0,b\n");
  folder().Write("t/dt=2024-03-10/shop=2/part", "y,item\n0,c\n1,a\n");
  EXPECT_THAT(Ok("hedgerow daily models/lr.pbtxt --train=t --out=m").err, HasSubstr("Day 2"));
  EXPECT_EQ(Ok("printf 'item,shop\\na,1\\n' | hedgerow predict m --data=- | wc -l").out, "1\n");
  ExpectRefusal("printf 'item,z\\na,1\\n' | hedgerow predict m --data=-", {"'shop' is missing"});
}

TEST_F(NewColumns, TheCacheKeepsTheFoldersOfALinkedFileApart) {
  folder().Write("part", "y,item\n1,a\n0,b\n");
  Ok("mkdir -p t/shop={1,2}; ln -s ../../part t/shop=1; ln -s ../../part t/shop=2");
  Ok(StrCat(kLr, "--train=t --out=m"));
  for (const char* shop : {"1", "2"}) {
    const std::string predict = StrCat("hedgerow predict m --ids=shop --data=t/shop=", shop);
    EXPECT_EQ(Ok(predict + " --cache=cache").out, Ok(predict).out);
  }
}

}  // namespace
}  // namespace hedgerow::testing

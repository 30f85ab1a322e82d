// A value means the same in training and in scoring, however each file writes it.
#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class ValuesTest : public CommandTest {
 protected:
  std::string ScoresOf(const char* model, const std::string& text) const {
    folder().Write("scored", text);
    return Ok(StrCat("hedgerow predict ", model, " --data=scored")).out;
  }

  // More rows than the sample takes, and then the last.
  void WriteLong(const std::string& header, const std::string& even, const std::string& odd,
                 const std::string& last) const {
    std::string text = header;
    for (int i = 0; i < 5100; ++i) text += even + odd;
    folder().Write("long.csv", text + last);
  }
};

TEST_F(ValuesTest, AValueHasOneKey) {
  folder().Write("t.csv", "y,item\n1,7\n0,8\n1,K\xc3\xb6ln\n");
  Ok("hedgerow train lr --train=t.csv --out=m");
  const std::string clean = ScoresOf("m", "item\n7\n8\nK\xc3\xb6ln\n");
  EXPECT_EQ(ScoresOf("m", "item\n7.0\n8e+00\nKo\xcc\x88ln\n"), clean);
  EXPECT_EQ(ScoresOf("m", "{\"item\":7.0}\n{\"item\":\"8 \"}\n{\"item\":\"Ko\\u0308ln \"}\n"),
            clean);
  EXPECT_EQ(ScoresOf("m", "item;x\n7,0;a\n8,0;a\nK\xc3\xb6ln;a\n"), clean);
  EXPECT_NE(ScoresOf("m", "item\n007\n"), ScoresOf("m", "item\n7\n"));
  EXPECT_EQ(Ok("hedgerow inspect m --text=item:7.0").out,
            Ok("hedgerow inspect m --text=item:7").out);
  ExpectRefusal("hedgerow inspect m --text=item:7e+20", {"'item'", "too large"});
  Ok("hedgerow erase m --text=item:7.0");
  EXPECT_EQ(ScoresOf("m", "item\n7\n"), ScoresOf("m", "item\nnew\n"));
}

TEST_F(ValuesTest, AModelKeepsItsKeyRuleAndTheCacheKnowsIt) {
  folder().Write("t.csv", "y,item\n1,7.0\n0,8.0\n");
  folder().Write("u.csv", "y,item\n0,8.0\n1,7.0\n");
  folder().Write("first.schema", "key_rule: AS_WRITTEN");
  Ok("hedgerow train lr --train=t.csv --cache=c --schema=first.schema --out=first");
  Ok("hedgerow train lr --train=t.csv --cache=c --out=m");
  EXPECT_NE(ScoresOf("m", "item\n7\n"), ScoresOf("m", "item\nnew\n"));
  Ok("hedgerow train lr --train=u.csv --warm_start=first --out=warm");
  Ok("hedgerow train lr --train=u.csv --resume=first --out=first");
  for (const char* model : {"first", "warm"}) {
    EXPECT_EQ(ScoresOf(model, "item\n7\n"), ScoresOf(model, "item\nnew\n")) << model;
    EXPECT_NE(ScoresOf(model, "item\n7.0\n"), ScoresOf(model, "item\nnew\n")) << model;
  }
}

TEST_F(ValuesTest, AFileInOtherLayoutsGetsTheSameScores) {
  folder().Write("t.csv", "y;price;t\n1;2,5;28/03/2024 14:30\n0;1.250;03/04/2024 09:00\n");
  Ok("hedgerow train lr --train=t.csv --standardise=price --hour=t --weekday=t --out=m");
  EXPECT_THAT(Ok("hedgerow schema m").out, HasSubstr("mean: 626.25 "));
  const std::string scores = Ok("hedgerow predict m --data=t.csv").out;
  for (const char* text :
       {"price,t\n1250,2024-04-03 09:00\n2.5,2024-03-28 14:30\n",
        "price,t\n\"1,250\",4/3/2024 9:00 AM\n2.5,3/28/2024 2:30 PM\n",
        "price,t\n1250,2404030900\n2.5,2403281430\n",
        "price,t\n1250,Wed Apr  3 09:00:00 2024\n2.5,Thu Mar 28 14:30:00 2024\n",
        "price,t\n1250,Wed Apr 03 11:00:00 +0200 2024\n2.5,Thu Mar 28 09:30:00 -0500 2024\n",
        "price,t\n1250.0,45385.375\n2.5,45379.604\n",
        "{\"price\":\"1.250\",\"t\":2024040309}\n{\"price\":\"2,5\",\"t\":2024032814}\n"}) {
    folder().Write("other", text);
    EXPECT_EQ(Ok("hedgerow predict m --data=other | tac").out, scores) << text;
    EXPECT_EQ(Ok("cat other | hedgerow predict m --data=- | tac").out, scores) << text;
  }
  EXPECT_THAT(scores, ::testing::EndsWith(ScoresOf("m", "price;t\n1.250;03/04/2024 09:00\n")));
  EXPECT_EQ(ScoresOf("m", "{\"price\":1.125,\"t\":\"2024-04-03\"}\n"),
            ScoresOf("m", "price;t\n1,125;2024-04-03\n"));
  EXPECT_EQ(ScoresOf("m", "price,t\n1.125,2024-04-03\n"),
            ScoresOf("m", "price;t\n1,125;2024-04-03\n"));
  folder().Write("odd", "price,t\n1,20240309143000123\n");
  ExpectRefusal("hedgerow predict m --data=odd", {"odd:2", "--time_format"});
}

TEST_F(ValuesTest, TheTimeFormatOfTheFlagIsRemembered) {
  folder().Write("t.csv", "y,t\n1,03/04/2024\n0,04/03/2024\n");
  ExpectRefusal("hedgerow train lr --train=t.csv --weekday=t", {"t.csv:2", "--time_format"});
  ExpectRefusal("hedgerow train lr --train=t.csv --weekday=t --time_format=dd/mm/yyyy",
                {"--time_format", "'dd/mm/yyyy'"});
  ExpectRefusal("hedgerow train lr --train=t.csv --weekday=t --time_format=%28888888888M",
                {"'%2'"});
  Ok("sed 's/2024/& 10:00:00.250/' t.csv | hedgerow train lr --train=- --weekday=t "
     "--time_format='%d/%m/%Y %H:%M:%S.%f'");
  Ok("hedgerow train lr --train=t.csv --weekday=t --time_format=%d/%m/%Y --out=m");
  Ok("hedgerow train lr --train=t.csv --warm_start=m --out=warm");
  for (const char* model : {"m", "warm"}) {
    EXPECT_EQ(ScoresOf(model, "t\n03/04/2024\n"), ScoresOf(model, "t\n2024-04-03\n"));
    EXPECT_NE(ScoresOf(model, "t\n03/04/2024\n"), ScoresOf(model, "t\n2024-03-04\n"));
  }
}

TEST_F(ValuesTest, ASeparatorAfterTheSampleIsUsed) {
  WriteLong("y,item,history\n", "1,a,a\n", "0,b,b\n", "1,a,c^d^e\n");
  for (const char* model : {"lr --list=history", "din"}) {
    Ok(StrCat("rm -rf m; hedgerow train ", model, " --train=long.csv --out=m"));
    EXPECT_EQ(ScoresOf("m", "item,history\na,a^b\n"), ScoresOf("m", "item,history\na,a|b\n"));
    EXPECT_NE(ScoresOf("m", "item,history\na,a^a\n"), ScoresOf("m", "item,history\na,new\n"));
  }
}

TEST_F(ValuesTest, AListAfterTheSampleNamesItsFlag) {
  WriteLong("", "{\"y\":1,\"h\":\"a\"}\n", "{\"y\":0,\"h\":\"b\"}\n",
            "{\"y\":1,\"h\":[\"a\",\"b\"]}\n");
  ExpectRefusal("mv long.csv long.jsonl; hedgerow train lr --train=long.jsonl",
                {":10201", "--list"});
  Ok("hedgerow train lr --train=long.jsonl --list=h");
}

TEST_F(ValuesTest, ALabelOfMinusOneAfterTheSampleIsNotTakenForZero) {
  WriteLong("y,item\n", "1,a\n", "0,b\n", "-1,c\n");
  ExpectRefusal("hedgerow train lr --train=long.csv", {"long.csv:10202", "--positive_from=1"});
  Ok("hedgerow train lr --train=long.csv --positive_from=1");
  WriteLong("y,item\n", "1,a\n", "-1,b\n", "");
  EXPECT_THAT(Ok("hedgerow train lr --train=long.csv").err, Not(HasSubstr("Warning")));
}

}  // namespace
}  // namespace hedgerow::testing

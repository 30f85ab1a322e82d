// A side table gives what the same columns give in the data itself.
#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

class JoinTest : public CommandTest {
 protected:
  static constexpr const char* kFlags =
      " --batch_size=2 --epochs=3 --standardise=price --list=tags --hour=added --cross=user*brand ";

  JoinTest() {
    folder().Write("log.csv",
                   "y,user,item\n1,ann,7\n0,bob,8.0\n1,bob,7\n0,ann,9\n1,ann,\n0,cy,8\n");
    folder().Write("items.csv",
                   "item;brand;price;tags;added\n7;acme;2,5;a|b;28.03.2024 14:30\n"
                   "8;bolt;1.250;b;03.04.2024 09:00\n10;acme;4;a;03.04.2024 14:00\n");
    const std::string seven = "7,acme,2.5,a|b,2024-03-28 14:30\n";
    const std::string eight = "8,bolt,1250,b,2024-04-03 09:00\n";
    folder().Write("flat.csv",
                   StrCat("y,user,item,brand,price,tags,added\n1,ann,", seven, "0,bob,", eight,
                          "1,bob,", seven, "0,ann,9,,,,\n1,ann,,,,,\n0,cy,", eight));
    Ok("sed s/acme/bolt/ items.csv >newer.csv; sed s/acme/bolt/ flat.csv >newer_flat.csv");
    Ok(StrCat("hedgerow train fm --train=flat.csv --out=flat", kFlags));
  }

  Outcome Train(const std::string& flags) const {
    return Ok(StrCat("hedgerow train fm --train=log.csv --join=items.csv:item", kFlags, flags));
  }
  std::string Scores(const std::string& model, const std::string& data = "log.csv") const {
    return Ok(StrCat("hedgerow predict ", model, " --data=", data)).out;
  }
};

TEST_F(JoinTest, TheModelIsThatOfTheJoinedFileAndNeedsOnlyTheId) {
  EXPECT_THAT(Train("--out=m --export=served").err,
              HasSubstr("33% of the examples have no 'item'"));
  Train("--out=cached --cache=cache");
  Ok("rm items.csv; hedgerow verify m");
  const std::string expected = Scores("flat", "flat.csv");
  for (const char* model : {"m", "served", "cached", "m --cache=cache"})
    EXPECT_EQ(Scores(model), expected) << model;
  EXPECT_EQ(Ok("hedgerow eval m --data=log.csv --json").Json()["auc"],
            Ok("hedgerow eval flat --data=flat.csv --json").Json()["auc"]);
}

TEST_F(JoinTest, ANewerTableReplacesTheKeptOne) {
  Train("--out=m");
  const std::string before = Scores("m");
  const std::string expected = Scores("flat", "newer_flat.csv");
  ASSERT_NE(before, expected);
  EXPECT_EQ(Scores("m --cache=cache"), before);
  EXPECT_EQ(Scores("m --cache=cache --join=newer.csv:item"), expected);
  EXPECT_EQ(Scores("m", "newer_flat.csv"), expected);
  Ok("hedgerow export m --out=served --join=newer.csv:item");
  EXPECT_EQ(Scores("served"), expected);
  EXPECT_EQ(Scores("m"), before);

  Ok("hedgerow train fm --train=log.csv --resume=m --out=m --join=newer.csv:item");
  Ok("hedgerow train fm --train=newer_flat.csv --resume=flat --out=flat");
  EXPECT_EQ(Scores("m"), Scores("flat", "newer_flat.csv"));
  Ok("hedgerow train fm --train=log.csv --warm_start=m --out=warm");
  Ok("hedgerow train fm --train=newer_flat.csv --warm_start=flat --out=warm_flat");
  EXPECT_EQ(Scores("warm"), Scores("warm_flat", "newer_flat.csv"));
}

TEST_F(JoinTest, ADeltaHoldsATableOnlyIfItHasChanged) {
  const std::string more = "hedgerow train fm --train=log.csv --resume=m --out=m --deltas=5";
  Train("--out=m");
  Ok(more + " && cp -r m copy && test ! -e m/hedgerow-000002/side-tables");
  EXPECT_EQ(Scores("copy"), Scores("m"));
  Ok(more + " --join=newer.csv:item && test -e m/hedgerow-000003/side-tables");
  Ok(more + " && hedgerow apply copy m/hedgerow-0* && hedgerow merge m --out=whole");
  const std::string expected = Scores("m", "newer_flat.csv");
  for (const char* model : {"m", "copy", "whole"}) EXPECT_EQ(Scores(model), expected) << model;
}

TEST_F(JoinTest, EraseTakesAnIdOutOfEverySavedTable) {
  folder().Write("users.csv", "user,street\n1,Secret Lane\n2,High Street\n");
  folder().Write("visits.csv", "y,user,page\n1,1,a\n0,2,a\n");
  for (const char* flag : {"", "--id=user", "--ignore=user"}) {
    SCOPED_TRACE(flag);
    Ok(StrCat("rm -rf m; hedgerow train lr --train=visits.csv --join=users.csv:user --out=m ",
              flag));
    Ok("hedgerow train lr --train=visits.csv --resume=m --out=m --deltas=3; grep -rq Secret m");
    EXPECT_THAT(Ok("hedgerow erase m --text=user:1").out,
                HasSubstr("1 rows and 0 waiting keys from 'side table 1 (user)'"));
    Ok("hedgerow verify m && ! grep -rq Secret m && grep -rq High m");
    Ok("hedgerow erase m --text=user:2 --deltas=3 && hedgerow verify m && ! grep -rq High m");
  }
}

TEST_F(JoinTest, ALaterTableGoesByAColumnOfAnEarlierOneAndHoldsVectors) {
  folder().Write("brands.jsonl",
                 "{\"name\":\"acme\",\"v\":[1,-2]}\n{\"name\":\"bolt\",\"v\":[3,4]}\n");
  folder().Write("short.csv", "item,brand\n7,acme\n8,bolt\n");
  folder().Write("two.csv", "y,item\n1,7\n0,8\n");
  folder().Write("two.jsonl",
                 "{\"y\":1,\"item\":7,\"brand\":\"acme\",\"v\":[1,-2]}\n"
                 "{\"y\":0,\"item\":8,\"brand\":\"bolt\",\"v\":[3,4]}\n");
  Ok("hedgerow train lr --train=two.jsonl --dense=v --out=whole");
  Ok("hedgerow train lr --train=two.csv --dense=v --out=m --join=short.csv:item "
     "--join=brands.jsonl:brand=name");
  EXPECT_EQ(Scores("m", "two.csv"), Scores("whole", "two.jsonl"));
  Ok("hedgerow train lr --train=two.jsonl --warm_start=whole --out=warm_whole");
  for (const char* table : {"short.csv:item", "brands.jsonl:brand=name"}) {
    Ok(StrCat("rm -rf warm; hedgerow train lr --train=two.csv --warm_start=m --out=warm --join=",
              table));
    EXPECT_EQ(Scores("warm", "two.csv"), Scores("warm_whole", "two.jsonl"));
  }
}

TEST_F(JoinTest, MistakesAreRefusedByTheirCause) {
  const std::string train = "hedgerow train lr --train=log.csv --dense=price --join=";
  ExpectRefusal(train + "items.csv", {"FILE:KEY"});
  ExpectRefusal(train + "items.csv:iten", {"items.csv", "'iten'", "'item'"});
  ExpectRefusal(train + "items.csv:brand", {"log.csv", "'brand'"});
  ExpectRefusal(train + "items.csv:user=item", {"no 'user'", "'ann'"});
  folder().Write("twice.csv", "item,price\n7,1\n8,2\n7.0,3\n");
  ExpectRefusal(train + "twice.csv:item", {"twice.csv:4", "line 2"});
  folder().Write("bad.csv", "item,price\n7,1\n55,cheap\n");
  ExpectRefusal(train + "bad.csv:item", {"bad.csv:3", "'cheap'"});
  folder().Write("clash.csv", "item,price,user\n7,1,ann\n");
  ExpectRefusal(train + "clash.csv:item", {"'user'", "clash.csv", "log.csv"});
  ExpectRefusal("hedgerow predict flat --data=log.csv --join=items.csv:item", {"no side table"});
  Train("--out=m");
  ExpectRefusal("hedgerow predict m --data=log.csv --join=twice.csv:item",
                {"twice.csv", "'brand'"});
  for (const char* flag : {"--weekday=added", "--categorical=price"}) {
    const std::string warm = StrCat("hedgerow train fm --train=log.csv --warm_start=m ", flag);
    ExpectRefusal(warm, {"former use", "--join"});
    Ok(warm + " --join=items.csv:item");
  }
  EXPECT_THAT(
      Ok("sed 's/^[0-9]/x&/' items.csv >x.csv; hedgerow export m --out=e --join=x.csv:item").err,
      HasSubstr("x.csv has no 'item' that"));
  ExpectRefusal("cut -d, -f1,2 log.csv | hedgerow predict m --data=-", {"'item'"});
}

}  // namespace
}  // namespace hedgerow::testing

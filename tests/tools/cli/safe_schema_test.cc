// A model's columns keep their meaning, and no label is misread or leaked.
#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class SafeSchemaTest : public CommandTest {
 protected:
  static constexpr const char* kShopFlags =
      " --label=said --positive=buy --standardise=price --dense=age --buckets=age --list=tags "
      "--cross='age*user' --weight=w --time=t --hour=t --ignore=leak --negative_rate=0.5";

  SafeSchemaTest() {
    WriteShop("day1.csv", 1);
    WriteShop("day2.csv", 2);
  }

  void WriteShop(const char* name, int day) const {
    std::string text = "said,price,age,leak,user,item,tags,w,t\n";
    for (int i = 0; i < 40; ++i) {
      text += StrCat(i % 2 == 0 ? "buy" : "skip", ",", day * i, ",", day * 20 + i, ",", i % 2, ",u",
                     i % 3, ",i", i % 5, ",a|b", i % 2, ",2,2024-03-0", day, " 10:00:00\n");
    }
    folder().Write(name, text);
  }

  // Each user clicks the items of one parity, and skips the others.
  void WriteClicks() const {
    std::string text = "click,user,item\n";
    for (int i = 0; i < 400; ++i)
      text += StrCat((i % 5 + i % 4) % 2, ",u", i % 5, ",i", i % 4, "\n");
    folder().Write("clicks.csv", text);
  }

  Outcome Train(const std::string& rest) const { return Ok("hedgerow train " + rest); }
  std::string SchemaOf(const char* model) const {
    return Ok(StrCat("hedgerow schema ", model)).out;
  }
  std::string Scores(const std::string& rest) const { return Ok("hedgerow predict " + rest).out; }
};

TEST_F(SafeSchemaTest, AWarmStartWithoutTheFlagsKeepsEveryColumn) {
  Train(StrCat("lr --train=day1.csv --out=m", kShopFlags));
  const std::string schema = SchemaOf("m");
  for (const char* flags : {"", kShopFlags, " --label=said --dense=age", " --dense=age-leak"}) {
    const Outcome warm = Train(StrCat("fm --train=day2.csv --warm_start=m --out=next", flags));
    EXPECT_EQ(SchemaOf("next"), schema) << flags;
    EXPECT_THAT(warm.err, Not(HasSubstr("Warm start: the"))) << flags;
  }
}

TEST_F(SafeSchemaTest, FlagsOverruleTheColumnsThatTheyNameAndChangesArePrinted) {
  Train(StrCat("lr --train=day1.csv --out=m", kShopFlags));
  const std::string notes = Train(
                                "lr --train=day2.csv --warm_start=m --out=next --dense=price "
                                "--categorical=age,tags,leak --negative_rate=1")
                                .err;
  for (const char* part :
       {"'age' was NUMBER, and is now TEXT", "'age.bucket' is gone", "'age.bucket*user' is gone",
        "'leak' was IGNORE", "rate was 0.5", R"(is now column { name: "tags" role: TEXT })",
        R"(is now column { name: "price" role: NUMBER transform: SIGNED_LOG gap)"}) {
    EXPECT_THAT(notes, HasSubstr(part));
  }
  EXPECT_THAT(SchemaOf("next"), HasSubstr("t.hour"));
}

TEST_F(SafeSchemaTest, AWrittenSchemaOverrulesItsColumnsAndKeepsTheirPlaces) {
  folder().Write("t.csv", "y,a,b,c\n1,1,2,3\n0,4,5,6\n");
  folder().Write("s", R"(column { name: "b" role: NUMBER })");
  Train("lr --train=t.csv --dense=a,b --out=m");
  Train("lr --train=t.csv --warm_start=m --schema=s --out=next");
  EXPECT_THAT(SchemaOf("next"), HasSubstr(R"("a" role: NUMBER transform: SIGNED_LOG gap_flag: true }
column { name: "b" role: NUMBER gap_flag: true }
)"));
}

TEST_F(SafeSchemaTest, OnlyAChangedEntryOfTheProgramOverrulesAnEarlierFlag) {
  folder().Write("t.csv", "y,a\n1,1\n0,4\n");
  Ok(R"(sed 's/^data {/& schema { column { name: "a" } }/' models/lr.pbtxt >text.pbtxt;)"
     R"(sed 's/name: "a"/& role: ID/' text.pbtxt >id.pbtxt)");
  Train("text.pbtxt --train=t.csv --dense=a --out=m");
  Train("text.pbtxt --train=t.csv --warm_start=m --out=same");
  EXPECT_EQ(SchemaOf("same"), SchemaOf("m"));
  Train("id.pbtxt --train=t.csv --warm_start=m --out=changed");
  EXPECT_THAT(SchemaOf("changed"), HasSubstr(R"("a" role: ID)"));
}

TEST_F(SafeSchemaTest, AWarmStartFollowsTheColumnsIntoOtherFiles) {
  folder().Write("a.csv", "said,x,old,u\nbuy,1,p,q\nskip,3,p,r\n");
  folder().Write("b.csv", "new,X,said,u\nn,7,skip,q\n");
  folder().Write("b.jsonl", R"({"said": "skip", "x": 7, "u": "q"})");
  folder().Write("bare.csv", "skip,7,p,q\nskip,8,p,q\n");
  folder().Write("b.svm", "1 3:1\n0 4:1\n");
  Train("lr --train=a.csv --label=said --positive=buy --standardise=x --cross='old*u' --out=m");
  const auto warm = [&](const char* file) {
    return Train(StrCat("lr --warm_start=m --out=next --train=", file)).err;
  };
  for (const char* file : {"b.csv", "b.jsonl", "bare.csv"}) {
    warm(file);
    EXPECT_THAT(SchemaOf("next"), HasSubstr("mean: 2 ")) << file;
  }
  for (const char* part : {"'new' is new", "'old' is gone", "'old*u' is gone"})
    EXPECT_THAT(warm("b.csv"), HasSubstr(part));
  EXPECT_THAT(warm("b.svm"), HasSubstr("'x' is gone"));
}

TEST_F(SafeSchemaTest, AWarmStartSuitsOtherGroupsAndLabels) {
  folder().Write("t.csv", "click,paid,stars,who,sku,age\n1,0,5,a,x,3\n0,1,1,b,y,4\n");
  const std::string data = " --train=t.csv";
  Train("mmoe --label=click,paid --ignore=stars --out=two" + data);
  EXPECT_THAT(Train("lr --warm_start=two" + data).err,
              HasSubstr("'paid' was LABEL, and is now IG"));

  Train("mf --label=stars --group=user=who --group=item=sku --out=mf" + data);
  Train("mf --warm_start=mf --out=same" + data);
  EXPECT_EQ(SchemaOf("same"), SchemaOf("mf"));
  Train("mf --warm_start=mf --group=user=who,age --out=more" + data);
  EXPECT_THAT(SchemaOf("more"), HasSubstr(R"("age" role: TEXT group: "user")"));
  ExpectRefusal("hedgerow train lr --warm_start=mf" + data, {"stars", "--positive"});
  Train("lr --warm_start=mf --positive_from=4 --out=lr" + data);
  EXPECT_THAT(SchemaOf("lr"), Not(HasSubstr("group")));
}

TEST_F(SafeSchemaTest, CategoricalIsNeverGuessedToBeAnythingElse) {
  folder().Write("t.csv", "y,x\n1,0.5\n0,1.5\n");
  EXPECT_THAT(SchemaOf("t.csv"), HasSubstr("role: NUMBER"));
  EXPECT_THAT(SchemaOf("t.csv --categorical=x"), HasSubstr(R"("x" role: TEXT)"));
  ExpectRefusal("hedgerow schema t.csv --categorical=x --dense=x", {"--categorical", "--dense"});
}

TEST_F(SafeSchemaTest, RowsLabelledZeroAreNotPositives) {
  WriteClicks();
  Ok("grep -v ^0 clicks.csv | cut -d, -f2- >clicked.csv; cut -d, -f2- clicks.csv >pairs.csv");
  Train("two_tower --train=clicked.csv --holdout=0.2 --out=clean");
  for (const char* flags : {"", " --cache=c", " --cache=c"}) {
    EXPECT_THAT(Train(StrCat("two_tower --train=clicks.csv --holdout=0.2 --out=m", flags)).err,
                HasSubstr("'click' is not positive are left out"));
    EXPECT_EQ(Scores("m --data=clicks.csv"), Scores("clean --data=pairs.csv"));
  }
  EXPECT_EQ(Scores("m --data=pairs.csv"), Scores("m --data=clicks.csv"));
  EXPECT_EQ(Ok("hedgerow eval m --data=clicks.csv --json").Json(),
            Ok("hedgerow eval clean --data=clicked.csv --json").Json());
}

TEST_F(SafeSchemaTest, ThePositivesOrTheChoiceOfAllRowsAreRemembered) {
  WriteClicks();
  const auto examples = [&](const std::string& rest) {
    return Train("two_tower --json " + rest).Json()["examples"];
  };
  EXPECT_EQ(examples("--train=day1.csv --label=said --positive=buy --out=m"), 20);
  EXPECT_EQ(examples("--train=clicks.csv --ignore=click --out=all"), 400);
  for (const char* flag : {"--resume", "--warm_start"}) {
    EXPECT_EQ(examples(StrCat("--train=day2.csv ", flag, "=m")), 20);
    EXPECT_EQ(examples(StrCat("--train=clicks.csv ", flag, "=all")), 400);
  }
  ExpectRefusal("hedgerow train two_tower --train=clicks.csv --negative_rate=0.5", {"no `label`"});
  EXPECT_EQ(Train("lr --train=day2.csv --warm_start=m --json").Json()["examples"], 40);
}

TEST_F(SafeSchemaTest, ValuesAreReadOrRefused) {
  folder().Write("t.svm", "1 3:2\n0 3:-2\n");
  Train("ctr_dnn --train=t.svm --epochs=20 --out=m");
  EXPECT_EQ(Ok("hedgerow eval m --data=t.svm --json").Json()["auc"], 1);
  Ok(R"(sed 's/ values: "id_values"//; s/, "id_values"//' models/ctr_dnn.pbtxt >plain.pbtxt)");
  ExpectRefusal("hedgerow train plain.pbtxt --train=t.svm", {"'features'", "no `values`"});
  folder().Write("s", R"(column { name: "features" valued: false })");
  Train("plain.pbtxt --train=t.svm --schema=s");
  folder().Write("ones.svm", "1 3:1\n0 4:1\n");
  Train("plain.pbtxt --train=ones.svm");
}

TEST_F(SafeSchemaTest, AMistypedPositiveIsRefused) {
  std::string text = "y,stars,u\n";
  for (int i = 0; i < 4000; ++i) text += "view,1,a\ncart,2,b\nbuy,3,c\n";
  folder().Write("t.csv", text);
  Ok("hedgerow synth --rows=10 --out=log.tsv");
  for (const char* data : {"t.csv", "- <t.csv"}) {
    ExpectRefusal(StrCat("hedgerow train lr --positive=cart,byu --train=", data), {"'byu'"});
    ExpectRefusal(StrCat("hedgerow train lr --label=stars --positive_from=30 --train=", data),
                  {"--positive_from=30"});
    Train(StrCat("lr --positive=cart,buy --train=", data));
  }
  ExpectRefusal("hedgerow train lr --train=log.tsv --positive=click", {"'click'"});
}

TEST_F(SafeSchemaTest, TheLabelCannotBeAFeature) {
  WriteClicks();
  ExpectRefusal("hedgerow train lr --train=clicks.csv --cross='click*user'",
                {"'click*user'", "the label"});
  for (const char* entry : {R"(source: "Click")", R"(cross: ["user", "click"])",
                            R"(source: "item" value_source: "click")"}) {
    folder().Write(
        "s", StrCat(R"(column { name: "click" role: LABEL } column { name: "f" )", entry, " }"));
    ExpectRefusal("hedgerow train lr --train=clicks.csv --schema=s", {"'f'", "the label"});
  }
  Train("lr --train=day1.csv --label=said --positive=buy --cross='leak*user' --out=m");
  EXPECT_THAT(Train("lr --train=day2.csv --warm_start=m --label=leak").err,
              HasSubstr("'leak*user' is gone"));
}

TEST_F(SafeSchemaTest, TheDecimalCommaIsRemembered) {
  folder().Write("t.csv", "y;x\n1;2,5\n0;1.250\n");
  folder().Write("marked.csv", "y;x\n1;1.250\n");
  folder().Write("plain.csv", "y;x\n1;1250\n");
  Train("lr --train=t.csv --dense=x --decimal=comma --out=m");
  Train("lr --train=t.csv --warm_start=m --standardise=x --out=next");
  EXPECT_THAT(SchemaOf("next"), HasSubstr("mean: 626.25 "));
  for (const std::string model : {"m", "next"}) {
    const std::string score = Scores(model + " --data=plain.csv");
    EXPECT_EQ(Scores(model + " --data=marked.csv"), score);
    EXPECT_NE(Scores(model + " --data=marked.csv --decimal=point"), score);
  }
  folder().Write("points.csv", "y;x\n1;1.5\n");
  folder().Write("commas.csv", "y;x\n1;1,5\n");
  EXPECT_EQ(Scores("m --data=points.csv"), Scores("m --data=commas.csv"));
  ExpectRefusal("hedgerow predict m --data=points.csv --decimal=comma",
                {"'1.5'", "--decimal=point"});
}

}  // namespace
}  // namespace hedgerow::testing

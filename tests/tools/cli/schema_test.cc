#include <gmock/gmock.h>

#include "framework/base/text.h"
#include "tests/support/command.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class SchemaCommandTest : public CommandTest {
 protected:
  SchemaCommandTest() {
    std::string text = "row,when,price,city,tags,y\n";
    for (int i = 0; i < 60; ++i) {
      text += StrCat(i, ",2024-01-0", 1 + i / 20, " 1", i % 10, ":00:00,", i % 30, ".5,",
                     i % 4 == 0   ? ""
                     : i % 4 == 1 ? "\"Bad\nEms\""
                                  : "Köln",
                     ",t", i % 2, "|t", 2 + i % 3, ",", i % 3 == 0 ? "spam" : "ham", "\n");
    }
    folder().Write("t.csv", text);
  }

  Outcome Train(const std::string& flags) const {
    return Ok("hedgerow train models/lr.pbtxt --threads=1 " + flags);
  }
  std::string Scores(const std::string& model, const std::string& data = "t.csv") const {
    return Ok(StrCat("hedgerow predict ", model, " --threads=1 --data=", data)).out;
  }
  std::string StatusOf(const std::string& model, const std::string& key) const {
    return Ok(StrCat("hedgerow inspect ", model, " --json ", key))
        .Json()["tables"]["weights"]["status"];
  }
};

TEST_F(SchemaCommandTest, CountsThatDifferByChanceAreNoRowId) {
  std::string text = "y,views,shuffled\n";
  for (int i = 0; i < 60; ++i) text += StrCat(i % 2, ",", i * 3571 % 5003, ",", i * 7 % 60, "\n");
  folder().Write("counts.csv", text);
  const std::string guess = Ok("hedgerow schema counts.csv").out;
  EXPECT_THAT(guess, HasSubstr(R"(name: "views.number" role: NUMBER)"));
  EXPECT_THAT(guess, HasSubstr("the column 'shuffled' looks like a row id"));
}

TEST_F(SchemaCommandTest, TheGuessDescribesTheColumnsAndTrainsUnchanged) {
  const Outcome guess = Ok("hedgerow schema - < t.csv | tee guess");
  EXPECT_THAT(guess.out, HasSubstr(R"(positive: "spam" negative: "ham")"));
  EXPECT_THAT(guess.out, HasSubstr("# number: 30 distinct, 0% missing; '0.5', '1.5', '2.5'\n"));
  EXPECT_THAT(guess.out, HasSubstr(R"(# text: 2 distinct, 25% missing; 'Bad\x0aEms', 'Köln')"));
  EXPECT_THAT(guess.out, HasSubstr("# list: 5 distinct"));
  EXPECT_THAT(guess.out, HasSubstr("# weekday: "));
  EXPECT_THAT(guess.err, HasSubstr("'row' looks like a row id"));

  Train("--train=t.csv --schema=guess --out=flag");
  std::string program = ReadFile(folder().Path("models/lr.pbtxt"));
  const std::string_view binding = "\ndata {";
  program.insert(program.find(binding) + binding.size(), " schema {\n" + guess.out + "}");
  folder().Write("p.pbtxt", program);
  Ok("hedgerow train p.pbtxt --train=t.csv --out=program");
  Ok("hedgerow schema flag > saved");
  Train("--train=t.csv --schema=saved --out=again");
  EXPECT_EQ(Scores("program"), Scores("flag"));
  EXPECT_EQ(Scores("again"), Scores("flag"));
  EXPECT_THAT(Ok("hedgerow inspect flag").out, HasSubstr("'price'"));
}

TEST_F(SchemaCommandTest, TheGuessNeedsNoLabel) {
  EXPECT_THAT(Ok("printf 'user,item\\n1,2\\n' | hedgerow schema -").out, HasSubstr("No label"));
}

TEST_F(SchemaCommandTest, ColumnsThatGoByNumberCanBeRenamedInTheGuess) {
  folder().Write("n.csv", "u,7,1\nv,8,0\n");
  Ok(R"(hedgerow schema n.csv --label=3 | sed 's/name: "/name: "c/' > guess)");
  Train("--train=n.csv --schema=guess --out=m");
  EXPECT_EQ(StatusOf("m", "--text=c2:8"), "admitted");
}

TEST_F(SchemaCommandTest, FlagsChangeTheColumnsOfACriteoLog) {
  Ok("hedgerow synth --rows=50 --out=log.tsv");
  Train("--train=log.tsv --ignore=I2,C1-C25 --buckets=I1 --out=m");
  const std::string last = Ok("head -1 log.tsv | cut -f40 | tr -d '\\n'").out;
  EXPECT_EQ(StatusOf("m", "--text=C26:" + last), "admitted");
  EXPECT_EQ(Ok("cut -f2- log.tsv | hedgerow predict m --data=-").out, Scores("m", "log.tsv"));
}

TEST_F(SchemaCommandTest, APipeGivesTheModelOfItsFileButCannotBeFitted) {
  const std::string flags =
      " --positive=spam --dense=price --list=tags --hour=when --cross='city*tags'";
  Train("--train=t.csv --out=file" + flags);
  Train("--train=- --out=pipe" + flags + " < <(cat t.csv)");
  EXPECT_EQ(Scores("pipe"), Scores("file"));
  ExpectRefusal(
      "cat t.csv | hedgerow train models/lr.pbtxt --train=- --positive=spam --buckets=price",
      {"'price'", "is a stream"});
}

TEST_F(SchemaCommandTest, ATableWithCriteosNamesGivesTheModelOfTheLog) {
  Ok("hedgerow synth --rows=200 --out=raw && sed 's/\\t0\\t/\\t-2\\t/' raw > log.tsv && "
     "{ echo label I{1..13} C{1..26} | tr ' ' ,; tr '\\t' , < log.tsv; } > log.csv");
  Ok("hedgerow train models/fm.pbtxt --batch_size=50 --train=log.tsv --out=log");
  Ok("hedgerow train models/fm.pbtxt --batch_size=50 --train=log.csv --dense=I1-I13 --out=table");
  EXPECT_EQ(Scores("table", "log.csv"), Scores("log", "log.tsv"));
}

TEST_F(SchemaCommandTest, ResumingKeepsTheSchemaAndItsFittedNumbers) {
  folder().Write("day2.csv", "y,new,price,row,when,city,tags\nspam,n,900,1,,y,z\n");
  const std::string flags = " --positive=spam --standardise=price --ignore=row";
  Train("--train=t.csv --out=m" + flags);
  const std::string schema = Ok("hedgerow schema m").out;
  EXPECT_THAT(schema, HasSubstr("mean: 15 "));
  EXPECT_THAT(Train("--train=day2.csv --resume=m --out=m" + flags).err, HasSubstr("lacks 'new'"));
  EXPECT_THAT(Train("--train=day2.csv --resume=m --out=m --ignore=new").err,
              Not(HasSubstr("'new'")));
  EXPECT_EQ(Ok("hedgerow schema m").out, schema);
  ExpectRefusal("hedgerow train models/lr.pbtxt --train=day2.csv --resume=m --list=new",
                {"'new'", "--warm_start"});
}

TEST_F(SchemaCommandTest, AWarmStartTakesANewColumnAndKeepsTheOldKeys) {
  folder().Write("day1.csv", "y,key,x\n1,1,2\n0,2,4\n1,3,6\n");
  folder().Write("day2.csv", "y,KEY,x,new\n1,3,100,u\n0,4,200,u\n");
  Train("--train=day1.csv --standardise=x --out=one");
  const Outcome second =
      Train("--train=day2.csv --standardise=x --warm_start=one --out=two --json");
  EXPECT_EQ(second.Json()["keys"], 5);
  for (const char* part : {"'new' is new", "loaded weights", "initialised", "ignored"}) {
    EXPECT_THAT(second.err, HasSubstr(part));
  }
  for (int key = 1; key <= 4; ++key)
    EXPECT_EQ(StatusOf("two", StrCat("--text=key:", key)), "admitted");
  EXPECT_THAT(Ok("hedgerow schema two").out, HasSubstr("mean: 4 "));
}

TEST_F(SchemaCommandTest, InspectFindsKeysThroughNamespacesAndIds) {
  folder().Write("k.csv", "y,item,seen,user\n1,a,b|c,18446744073709551615\n");
  folder().Write("s", R"(column { name: "seen" list: true namespace: "item" })");
  Train("--train=k.csv --schema=s --id=user --out=m");
  for (const char* key : {"--text=item:c", "--text=seen:a", "--text=user:-1", "--key=-1"}) {
    EXPECT_EQ(StatusOf("m", key), "admitted") << key;
  }
  EXPECT_EQ(StatusOf("m", "--text=item:d"), "absent");
}

TEST_F(SchemaCommandTest, EvalTakesTheLabelUnderAnotherName) {
  Train("--train=t.csv --positive=spam --out=m");
  EXPECT_EQ(Ok("sed '1s/,y$/,truth/' t.csv | hedgerow eval m --data=- --label=truth").out,
            Ok("hedgerow eval m --data=t.csv").out);
}

TEST_F(SchemaCommandTest, AStrayLabelIsABadLine) {
  folder().Write("stray.csv", "y,a\n1,u\n0,v\n2,u\n0,w\n");
  ExpectRefusal("hedgerow train models/lr.pbtxt --train=stray.csv", {"stray.csv:4", "'2'"});
  EXPECT_EQ(Train("--train=stray.csv --max_bad_lines=1 --json").Json()["examples"], 3);
}

TEST_F(SchemaCommandTest, AdultTrainsAsItIs) {
  const std::optional<std::string> adult = FindData("adult/adult.data");
  if (!adult) GTEST_SKIP() << "the Adult data set is absent";
  const std::string test = adult->substr(0, adult->rfind('.')) + ".test";
  const nlohmann::json result =
      Train(StrCat("--train=", *adult, " --eval=", test, " --label=15 --positive='>50K' --json"))
          .Json();
  EXPECT_EQ(result["examples"], 32561);
  EXPECT_EQ(result["eval"]["examples"], 16281);
  EXPECT_GT(result["eval"]["auc"], 0.9);
}

TEST_F(SchemaCommandTest, RefusesMalformedFlags) {
  const std::string train = "hedgerow train models/lr.pbtxt --train=t.csv --positive=spam ";
  ExpectRefusal(train + "--group=user", {"NAME=COLS"});
  ExpectRefusal(train + "--cross=city", {"--cross", "two or more"});
  ExpectRefusal(train + "--negative_rate=0", {"--negative_rate"});
  ExpectRefusal(train + "--weight=row,price", {"one column"});
  ExpectRefusal(train + "--schema=<(echo; echo 'colum {}')", {":2:", "'column'"});
}

}  // namespace
}  // namespace hedgerow::testing

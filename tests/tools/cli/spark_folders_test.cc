// Tables as Spark and Hive write them.
#include <gmock/gmock.h>

#include "data/partitions.h"
#include "framework/base/text.h"
#include "tests/support/table_files.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view kTrain = "hedgerow train models/lr.pbtxt --batch_size=2 --epochs=5 ";

// As `column=value`, with a '?' before those that are not listed.
std::string PartitionText(const std::string& path, const std::string& listed_by) {
  std::vector<std::string> texts;
  for (const Partition& found : PartitionsOf({.path = path, .size = 1, .listed_by = listed_by}))
    texts.push_back(StrCat(found.is_listed ? "" : "?", found.column, "=", found.value));
  return Join(texts, " ");
}

TEST(Partitions, AreListedBelowWhatTheUserWroteOut) {
  const std::string path = "/run=3/t/a=1/x/b=2/c=3.csv";
  EXPECT_EQ(PartitionText(path, "/run=3//t/"), "?run=3 a=1 b=2");
  EXPECT_EQ(PartitionText(path, "/run=3/t/a=*/x/b=2/*"), "?run=3 a=1 b=2");
  EXPECT_EQ(PartitionText(path, "/run=3/t/a=1"), "?run=3 ?a=1 b=2");
  EXPECT_EQ(PartitionText(path, ""), "?run=3 ?a=1 ?b=2");
  EXPECT_EQ(PartitionText("t/a=1/=2/a=3/f", "t"), "a=3");
}

TEST(Partitions, LoseHivesEscapes) {
  EXPECT_EQ(
      PartitionText("t/a%3Db=14%3a30 K%C3%B6ln=x/p=5%/q=%-1%4/r=__HIVE_DEFAULT_PARTITION__/f", "t"),
      "a=b=14:30 Köln=x p=5% q=%-1%4 r=");
}

template <typename Base>
class SparkTable : public Base {
 protected:
  // The country decides the label.
  SparkTable() {
    this->folder().Write("flat.csv", "y,item,country,k\n1,a,A/B,1\n1,b,A/B,1\n0,a,DE,2\n0,c,,1\n");
  }

  // Writes that table with a folder for each country. `write` takes a path, a label and items.
  template <typename Write>
  void ExpectTheFlatModel(const Write& write) const {
    this->folder().Write("t/_SUCCESS", "");
    this->folder().Write("t/country=DE_$folder$", "");
    for (const char* path : {"A%2FB/k=1/", "DE/k=2/", "__HIVE_DEFAULT_PARTITION__/k=1/"}) {
      this->folder().Write(StrCat("t/country=", path, ".part-0.crc"), "crc");
      write(StrCat("t/country=", path, "part-0"), path[0] == 'A' ? 1 : 0,
            path[0] == 'A'   ? "ab"
            : path[0] == 'D' ? "a"
                             : "c");
    }
    // A null's folder is listed before those of letters.
    this->Ok("(head -1 flat.csv; tail -1 flat.csv; sed -n 2,4p flat.csv) >sorted.csv");
    for (const char* flags : {"", " --label=k --positive=2", " --weight=k --cache=cache"}) {
      SCOPED_TRACE(flags);
      this->Ok(StrCat("rm -rf flat m; ", kTrain, "--train=sorted.csv --out=flat", flags));
      this->Ok(StrCat(kTrain, "--train=t --out=m", flags));
      const std::string scores = this->Ok("hedgerow predict flat --data=sorted.csv").out;
      EXPECT_EQ(this->Ok("hedgerow predict m --data=sorted.csv").out, scores);
      EXPECT_EQ(this->Ok("hedgerow predict flat --data=t").out, scores);
    }
    EXPECT_EQ(this->Ok("hedgerow predict m --data=t/country=DE/k=2/part-0 --ids=country").out,
              this->Ok("hedgerow predict m --data=flat.csv --ids=country | grep DE").out);
  }
};

using SparkText = SparkTable<CommandTest>;
using SparkParquet = SparkTable<ParquetTest>;

TEST_F(SparkText, FoldersAreColumnsOfCsv) {
  ExpectTheFlatModel([&](const std::string& path, int y, std::string_view items) {
    std::string text = "y,item\n";
    for (const char& item : items) text += StrCat(y, ",", std::string(1, item), "\n");
    folder().Write(path, text);
  });
}

TEST_F(SparkText, FoldersAreColumnsOfJsonLines) {
  ExpectTheFlatModel([&](const std::string& path, int y, std::string_view items) {
    std::string text;
    for (const char item : items)
      text += nlohmann::json{{"y", y}, {"item", std::string(1, item)}}.dump() + "\n";
    folder().Write(path, text);
  });
}

TEST_F(SparkParquet, FoldersAreColumnsOfParquet) {
  ExpectTheFlatModel([&](const std::string& path, int y, std::string_view items) {
    nlohmann::json labels, names;
    for (const char item : items) {
      labels.push_back(y);
      names.push_back(std::string(1, item));
    }
    WriteParquet(path, StrCat("y int8 ", labels.dump(), "\nitem string ", names.dump()));
  });
}

TEST_F(SparkText, FoldersFollowTheNumberedColumnsOfHivesText) {
  folder().Write("t/y=1/_c=x/000000_0", "ann\x01\\N\x01\\N\nbob\1x\1-2\n");
  folder().Write("t/y=0/_c=x/000000_0", "eve\1x\1-3\n");
  folder().Write("flat", "eve,x,-3,0,x\nann,,,1,x\nbob,x,-2,1,x\n");
  EXPECT_EQ(Ok(StrCat(kTrain, "--train=t --header=no --out=m --json")).Json()["examples"], 15);
  EXPECT_EQ(Ok("hedgerow predict m --data=t").out, Ok("hedgerow predict m --data=flat").out);
  Ok("hedgerow schema t >s");
  EXPECT_EQ(Ok(StrCat(kTrain, "--train=t --schema=s --json")).Json()["examples"], 15);
}

TEST_F(SparkText, AFilesOwnColumnWins) {
  Ok("mkdir -p t/country=US; cp flat.csv t/country=US");
  Ok(StrCat(kTrain, "--train=t --out=m; ", kTrain, "--train=flat.csv --out=flat"));
  EXPECT_EQ(Ok("hedgerow diff m flat").out, "The models are equal\n");
  Ok("mkdir -p bare/k=9; tail -n+2 flat.csv >bare/k=9/part");
  EXPECT_EQ(Ok("hedgerow predict m --data=bare").out, Ok("hedgerow predict m --data=flat.csv").out);
}

TEST_F(SparkText, AModelWithoutTheColumnGoesOn) {
  Ok("mkdir -p t/shop=1; cp flat.csv t/shop=1");
  Ok(StrCat(kTrain, "--train=t/shop=1 --out=m"));
  EXPECT_EQ(Ok("hedgerow predict m --data=t").out, Ok("hedgerow predict m --data=flat.csv").out);
  EXPECT_THAT(Ok(StrCat(kTrain, "--train=t --resume=m --out=m")).err, HasSubstr("lacks 'shop'"));
}

TEST_F(SparkText, RefusesTablesWithALog) {
  Ok("for t in delta hudi iceberg/data; do mkdir -p $t/a=1; cp flat.csv $t/a=1; done; "
     "mkdir delta/_delta_log hudi/.hoodie iceberg/metadata; "
     "echo {} >iceberg/metadata/v1.metadata.json");
  for (const char* files : {"delta", "delta/a=1", "'delta/*/*.csv'"})
    ExpectRefusal(StrCat(kTrain, "--train=", files), {"delta is a Delta table", "removed"});
  ExpectRefusal(StrCat(kTrain, "--train=hudi"), {"Hudi"});
  ExpectRefusal(StrCat(kTrain, "--train=iceberg"), {"Iceberg"});
  ExpectRefusal(StrCat(kTrain, "--train=iceberg/data"), {"Iceberg"});
  Ok(StrCat(kTrain, "--train=delta/a=1/flat.csv"));
}

TEST_F(SparkText, SchemaReportsRaggedRows) {
  folder().Write("a.csv", "y,title\n1,Up\n0,Good, Bad\n1,Oz\n0\n1,It\n");
  const Outcome outcome = Ok("hedgerow schema a.csv");
  EXPECT_THAT(outcome.err, HasSubstr("left out 2 of 5 rows"));
  EXPECT_THAT(outcome.out, HasSubstr("a.csv:3: the line has 3 columns"));
}

TEST_F(SparkText, AFlagFindsAKeyThatTheSampleLacks) {
  Ok(R"(for i in {1..5001}; do echo '{"y":0,"a":1}'; echo '{"y":1,"a":1}'; done >a; )"
     R"(echo '{"y":1,"a":1,"late":["x","z"]}' >>a)");
  const std::string train = "hedgerow train models/lr.pbtxt ";
  Ok(train + "--train=a --categorical=late --out=m");
  EXPECT_THAT(Ok("hedgerow inspect m --text=late:z").out, HasSubstr("admitted"));
  EXPECT_THAT(Ok("cat a | " + train + "--train=- --ignore=late").err,
              ::testing::Not(HasSubstr("Warning")));
  ExpectRefusal(train + "--train=a --ignore=lat", {"no column 'lat'"});
}

}  // namespace
}  // namespace hedgerow::testing

#include <gmock/gmock.h>

#include <random>

#include "framework/base/text.h"
#include "tests/support/paths.h"
#include "tests/support/table_files.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

// The same examples as t.csv and t.jsonl, and as the columns of a Parquet file.
std::string WriteTables(const TempFolder& folder) {
  using nlohmann::json;
  const json ids = {9007199254740992U, 9007199254740993U, INT64_MAX, uint64_t{1} << 63, UINT64_MAX};
  const json cities = {"Köln", "007", "7", nullptr, "0"};
  const json prices = {0.1, 3.0, nullptr, 1e-5, 250.75};
  const json tags = json::parse(R"([[], ["a"], ["b", "a"], ["c", "c", "d"], ["d"]])");
  const auto cell = [](const json& value) -> std::string {
    if (value.is_array()) return Join(value, "|");
    if (value.is_string()) return value;
    return value.is_null() ? "" : value.dump();
  };
  std::string csv = "label,user,city,price,tags,new\n";
  std::string lines;
  json columns;
  std::mt19937 random(1);
  for (int i = 0; i < 150; ++i) {
    json row = {{"label", random() % 2},      {"user", ids[random() % 5]},
                {"city", cities[i % 5]},      {"price", prices[random() % 5]},
                {"tags", tags[random() % 5]}, {"new", random() % 2 == 0}};
    std::vector<std::string> cells;
    for (const char* name : {"label", "user", "city", "price", "tags", "new"}) {
      cells.push_back(cell(row[name]));
      columns[name].push_back(row[name]);
      if (row[name].is_null() && i % 2 == 0) row.erase(name);
    }
    csv += Join(cells, ",") + "\n";
    lines += row.dump() + "\n";
  }
  folder.Write("t.csv", csv);
  folder.Write("t.jsonl", lines);
  return StrCat("tags strings ", columns["tags"].dump(), "\nuser uint64 ", columns["user"].dump(),
                "\ncity dictionary ", columns["city"].dump(), "\nprice float32 ",
                columns["price"].dump(), "\nnew bool ", columns["new"].dump(), "\nlabel float64 ",
                columns["label"].dump());
}

template <typename Base>
class TableCommand : public Base {
 protected:
  void ExpectTheModelOfTheCsv(const std::string& file) const {
    const std::string train =
        "hedgerow train models/fm.pbtxt --dense=price --id=user --batch_size=32 --json ";
    this->Ok(train + "--train=t.csv --list=tags --out=csv --threads=1");
    this->Ok(StrCat(train, "--train=", file, " --out=other --threads=3"));
    this->Ok("cmp {csv,other}/*1/parameters; cmp {csv,other}/*1/table-0");
    EXPECT_EQ(this->Ok("hedgerow diff csv other").out, "The models are equal\n");
    const std::string scores = this->Ok("hedgerow predict csv --data=t.csv").out;
    EXPECT_EQ(this->Ok("hedgerow predict csv --data=" + file).out, scores);
    EXPECT_EQ(this->Ok("hedgerow predict other --data=t.csv").out, scores);
  }

  // `file` has a label, the ids of WriteTables in `user`, and its cities in `city`.
  void ExpectDistinctKeys(const std::string& file) const {
    const Outcome outcome = this->Ok(StrCat("hedgerow train models/lr.pbtxt --train=", file,
                                            " --id=user --ignore=price,tags,new --out=m >&2; "
                                            "hedgerow export_rows m --out=- | cut -f1"));
    EXPECT_THAT(
        Split(outcome.out, '\n'),
        ::testing::IsSupersetOf({"9007199254740992", "9007199254740993", "9223372036854775807",
                                 "9223372036854775808", "18446744073709551615"}));
    EXPECT_EQ(this->Ok("hedgerow inspect m --json").Json()["tables"]["weights"]["keys"], 10);
  }

  const std::string parquet_columns = WriteTables(this->folder());
};

using JsonLinesCommand = TableCommand<CommandTest>;
using ParquetCommand = TableCommand<ParquetTest>;

constexpr std::string_view kTrainLr = "hedgerow train models/lr.pbtxt ";

TEST_F(JsonLinesCommand, GivesTheModelOfTheCsv) {
  Ok("gzip t.jsonl");
  ExpectTheModelOfTheCsv("t.jsonl.gz");
}

TEST_F(JsonLinesCommand, GivesTheModelOfTheCsvThatPandasWrites) {
  folder().Write("a.csv", R"(y,new,paid,tags,ids
1,True,False,"['a, b', ""it's"", None]","[1, 2]"
0,FALSE,True,[],[2 3]
)");
  folder().Write("a.jsonl", R"({"y":1,"new":true,"paid":0,"tags":["a, b","it's",null],"ids":[1,2]}
{"y":0,"new":false,"paid":1,"tags":[],"ids":[2,3]})");
  EXPECT_THAT(Ok(StrCat(kTrainLr, "--train=a.csv --out=plain")).err,
              HasSubstr("lists: 'ids' and 'tags'"));
  Ok(StrCat(kTrainLr, "--train=a.csv --dense=paid --list=tags,ids --out=csv"));
  Ok(StrCat(kTrainLr, "--train=a.jsonl --dense=paid --out=jsonl"));
  EXPECT_EQ(Ok("hedgerow diff csv jsonl").out, "The models are equal\n");
  EXPECT_THAT(Ok("hedgerow diff csv plain").out, HasSubstr("schema"));
  EXPECT_THAT(Ok("hedgerow inspect jsonl --text=new:True").out, HasSubstr("admitted"));
}

TEST_F(JsonLinesCommand, ExplainsATableInOneObject) {
  for (const char* text : {R"({"y":{"0":1,"1":0}})", R"({"0":{"y":1},"1":{"y":0}})",
                           R"({"columns":["y"],"index":[0],"data":[[1]]})"}) {
    folder().Write("a", text);
    ExpectRefusal(StrCat(kTrainLr, "--train=a"), {"a whole table", "lines=True"});
  }
  folder().Write("a", "{\"x\":{\"0\":1},\"y\":1}\n{\"x\":{\"0\":2},\"y\":0}");
  EXPECT_EQ(Ok(StrCat(kTrainLr, "--train=- --json <a")).Json()["examples"], 2);
}

TEST_F(JsonLinesCommand, NamesACommentAboveTheObjects) {
  Ok("(echo '# Monday'; cat t.jsonl) >a");
  ExpectRefusal(StrCat(kTrainLr, "--train=a"), {"a:1", "not a JSON object"});
}

TEST_F(JsonLinesCommand, KeepsKeysApart) {
  ExpectDistinctKeys("t.jsonl");
  ExpectRefusal(
      R"(echo '{"user": 18446744073709551616, "city": 1}' >big; hedgerow predict m --data=big)",
      {"big:1", "18446744073709551616"});
}

TEST_F(JsonLinesCommand, MissesAKeyThatNoLineHas) {
  folder().Write("a", R"({"label": 1, "city": "x", "user": {"id": 1}})");
  folder().Write("b", R"({"label": 0, "cty": "x", "user": null})");
  folder().Write("c", "{\"user\": null}\n{\"city\": null}");
  Ok(StrCat(kTrainLr, "--train=a --out=m"));
  EXPECT_THAT(Ok(StrCat(kTrainLr, "--train=b --resume=m")).err,
              HasSubstr("b: the column 'city' is missing"));
  ExpectRefusal("hedgerow predict m --data=b", {"b: the column 'city' is missing", "'cty'"});
  EXPECT_EQ(Ok("hedgerow eval m --data=a --json").Json()["examples"], 1);
  EXPECT_EQ(Ok("hedgerow predict m --data=c | wc -l").out, "2\n");
}

TEST_F(JsonLinesCommand, WarnsOnceOfKeysThatAreLeftOut) {
  folder().Write("a", R"({"label": 1, "city": "x", "note": 1, "ads": [{"id": 1}]})");
  folder().Write("b", R"({"label": 0, "city": "y", "note": [{}], "late": 1, "later": 2})");
  Ok(StrCat(kTrainLr, "--train=a --ignore=note --out=m"));
  const Outcome outcome =
      Ok(StrCat(kTrainLr, "--train=a,b,b --epochs=2 --resume=m 2>&1 | grep 'the key'"));
  EXPECT_THAT(Split(Trim(outcome.out), '\n'),
              ::testing::UnorderedElementsAre(HasSubstr("'ads' holds an array"),
                                              HasSubstr("'late' is not")));
  EXPECT_EQ(Ok("hedgerow predict m --data=b").err, "Values unknown to the model: city 100%.\n");
  EXPECT_THAT(Ok(StrCat(kTrainLr, "--train=- --ignore=ads <a")).err,
              ::testing::Not(HasSubstr("Warning")));
  ExpectRefusal(StrCat(kTrainLr, "--train=a --list=ads"), {"a:1", "'ads' is an array of objects"});
}

TEST_F(JsonLinesCommand, SkipsABrokenLineOnlyIfAsked) {
  Ok(R"(sed -i '3s/"label":./"label":/' t.jsonl)");
  ExpectRefusal(StrCat(kTrainLr, "--train=t.jsonl"), {"t.jsonl:3", "broken from byte"});
  EXPECT_EQ(Ok(StrCat("cat t.jsonl | ", kTrainLr, "--train=- --max_bad_lines=1 --json"))
                .Json()["examples"],
            149);
}

TEST_F(ParquetCommand, GivesTheModelOfTheCsv) {
  WriteParquet("t.parquet", parquet_columns, "zstd", 64);
  ExpectTheModelOfTheCsv("t.parquet");
}

TEST_F(ParquetCommand, KeepsKeysApart) {
  WriteParquet("t.parquet", parquet_columns);
  ExpectDistinctKeys("t.parquet");
  WriteParquet("big", "user string [\"1\", \"18446744073709551616\"]\ncity int8 [1, 1]");
  ExpectRefusal("hedgerow predict m --data=big", {"big:2", "18446744073709551616"});
}

TEST_F(ParquetCommand, SaysWhatIsWrongWithAFile) {
  WriteParquet("t", parquet_columns);
  WriteParquet("none", "label int8 []\ncity string []");
  ExpectRefusal(StrCat("cat t | ", kTrainLr, "--train=-"), {"standard input", "pipe"});
  ExpectRefusal(StrCat("gzip -k t; ", kTrainLr, "--train=t.gz"), {"t.gz", "decompress"});
  ExpectRefusal(StrCat("head -c 500 t >cut; ", kTrainLr, "--train=cut"), {"cut", "truncated"});
  ExpectRefusal(StrCat(kTrainLr, "--train=none"), {"none holds no examples"});
}

TEST_F(ParquetCommand, LeavesOutAColumnThatItCannotRead) {
  WriteParquet("t", "label int8 [1, 0]\ncity int8 [1, 2]\ncounts map [[], null]");
  EXPECT_THAT(Ok(StrCat(kTrainLr, "--train=t")).err, HasSubstr("'counts' has the type"));
  EXPECT_THAT(Ok(StrCat(kTrainLr, "--train=t --ignore=counts")).err,
              ::testing::Not(HasSubstr("column 'counts'")));
  ExpectRefusal(StrCat(kTrainLr, "--train=t --dense=counts"), {"'counts' has the type", "map<"});
}

TEST_F(ParquetCommand, DecodesOnlyTheColumnsThatAreUsed) {
  std::string bytes = ReadFile(WriteParquet(
      "t", "label int8 [1]\nnote string [\"unread\"]\nuser user [{\"id\": 7}]", "uncompressed"));
  Ok(StrCat(kTrainLr, "--train=t --ignore=note,user.home.city --out=m"));
  folder().Write("damaged", bytes.replace(bytes.find("unread"), 1, "U"));
  EXPECT_EQ(Ok("hedgerow predict m --data=damaged").out, Ok("hedgerow predict m --data=t").out);
  ExpectRefusal(StrCat(kTrainLr, "--train=damaged"), {"checksum"});
}

TEST_F(ParquetCommand, FailsWithoutAWorkingHelper) {
  WriteParquet("t", parquet_columns);
  Ok(StrCat("cp '", BuildPath("hedgerow"), "' '", BuildPath("libhedgerow.so"), "' ."));
  const std::string train = StrCat("./", kTrainLr, "--train=t");
  const Outcome absent = Shell(train);
  EXPECT_EQ(absent.status, 1);
  EXPECT_THAT(absent.err, HasSubstr("t: Parquet needs the helper program hedgerow-parquet"));
  folder().Write("hedgerow-parquet", "#!/bin/sh\nkill -KILL $$\n");
  const Outcome crashed = Shell("chmod +x hedgerow-parquet; " + train);
  EXPECT_EQ(crashed.status, 1);
  EXPECT_THAT(crashed.err, HasSubstr("hedgerow-parquet crashed (Killed)"));
}

TEST_F(ParquetCommand, OneHelperServesAllFiles) {
  WriteParquet("t", parquet_columns);
  WriteParquet("u", parquet_columns, "zstd");
  Ok(StrCat("cp '", BuildPath("hedgerow"), "' '", BuildPath("libhedgerow.so"), "' ."));
  folder().Write("hedgerow-parquet", StrCat("#!/bin/sh\necho >>starts\nexec '",
                                            BuildPath("hedgerow-parquet"), "' \"$@\"\n"));
  Ok(StrCat("chmod +x hedgerow-parquet; ./", kTrainLr, "--train=t,u --eval=t,u --epochs=2"));
  EXPECT_EQ(Ok("wc -l <starts").out, "1\n");
}

TEST_F(ParquetCommand, CtrlCSavesTheModelAndEndsTheHelper) {
  // More than the pipe holds, so that the helper is still at work.
  const std::string ones = "[" + Join(std::vector<std::string>(100000, "1"), ",") + "]";
  WriteParquet("t", StrCat("label int8 ", ones, "\na int8 ", ones, "\nb int8 ", ones));
  const Outcome outcome = Shell(
      StrCat("set -m; ", kTrainLr, "--train=t --out=m --batch_size=2 --save_every=2 & ",
             "until [ -e m/hedgerow-current ]; do kill -0 $!; sleep 0.02; done; ",
             "kill -INT -- -$!; wait $! || echo status $?; kill -0 -- -$! || echo all ended"));
  EXPECT_EQ(outcome.out, "status 1\nall ended\n");
  EXPECT_THAT(outcome.err, HasSubstr("stopped by a signal"));
  EXPECT_GE(Ok("hedgerow inspect m --json").Json()["position"]["examples"], 4);
}

TEST_F(ParquetCommand, TrainsOnRealFiles) {
  const std::optional<std::string> adult = FindData("formats/adult_brotli.parquet");
  const std::optional<std::string> taobao = FindData("formats/taobao_encoded.parquet");
  if (!adult || !taobao) GTEST_SKIP() << "the real Parquet files are absent";
  EXPECT_EQ(Ok(StrCat(kTrainLr, "--json --train='", *taobao, "'")).Json()["examples"], 100);
  EXPECT_EQ(Ok(StrCat(kTrainLr, "--json --label=income --positive='>50K' --train='", *adult, "'"))
                .Json()["examples"],
            48842);
}

}  // namespace
}  // namespace hedgerow::testing

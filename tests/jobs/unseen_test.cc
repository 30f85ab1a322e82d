#include "jobs/metrics/unseen.h"

#include "tests/support/mpi_command.h"
#include "tests/tools/serve/serving_fixture.h"

namespace hedgerow::testing {
namespace {

using Shares = std::map<std::string, double>;
using ::testing::HasSubstr;
using ::testing::Not;

// A quarter of the users in new.csv are new, and two of every three tags. It has the old items.
class UnseenValues : public CommandTest {
 protected:
  UnseenValues() {
    Write("old.csv", 60, [](int i) { return StrCat("u", i % 10, ",i", i % 6, ",a|b"); });
    Write("new.csv", 204, [](int i) {
      return StrCat(i % 4 == 0 ? "v" : "u", i % 10, ",i", i % 6, i % 2 == 0 ? "," : ",x|a|x");
    });
  }

  void Write(const char* name, int rows, const std::function<std::string(int)>& cells) const {
    std::string text = "label,n,user,item,tags\n";
    for (int i = 0; i < rows; ++i) text += StrCat(i % 3 == 0 ? 1 : 0, ",1,", cells(i), "\n");
    folder().Write(name, text);
  }
  Outcome Train(const std::string& flags) const {
    return Ok("rm -rf m; hedgerow train --train=old.csv --dense=n --out=m " + flags);
  }
  Shares SharesOf(const std::string& flags = "m --data=new.csv") const {
    return Ok("hedgerow eval --json " + flags).Json().at("unseen");
  }
};

TEST_F(UnseenValues, SharesDependOnNeitherTheModelNorThePlan) {
  for (const char* model : {"lr", "fm", "wide_deep", "ctr_dnn"}) {
    SCOPED_TRACE(model);
    Train(StrCat(model, " --ignore=tags"));
    EXPECT_EQ(SharesOf(), (Shares{{"user", 0.25}}));
    Train(StrCat(model, " --list=tags '--cross=user*item'"));
    for (const char* flags :
         {"", "--batch_size=7 --threads=3", "--disable_passes=dedup_keys",
          "--disable_passes=read_ahead", "--disable_passes=read_ahead,memory_plan,fusion"}) {
      EXPECT_EQ(SharesOf(StrCat("m --data=new.csv ", flags)),
                (Shares{{"user", 0.25}, {"user*item", 0.25}, {"tags", 2.0 / 3}}))
          << flags;
    }
    EXPECT_EQ(SharesOf("m --data=old.csv"), Shares());
  }
}

TEST_F(UnseenValues, AKeyIsKnownIfAnyTableHasItsRow) {
  // Each user has occurred 6 times, and each item 10.
  const std::string filter = " --ignore=tags --set=weights.table.entry.count_filter=7";
  Train("lr" + filter);
  EXPECT_EQ(SharesOf(), (Shares{{"user", 1}}));
  Train("wide_deep" + filter);
  EXPECT_EQ(SharesOf(), (Shares{{"user", 0.25}}));
  EXPECT_EQ(SharesOf("m --data=new.csv --disable_passes=dedup_keys"), (Shares{{"user", 0.25}}));
}

TEST_F(UnseenValues, AnExportKnowsTheRowsThatItHas) {
  Train("fm --ignore=tags");
  for (const char* precision : {"fp16", "int8"}) {
    Ok(StrCat("hedgerow export m --out=", precision, " --precision=", precision));
    EXPECT_EQ(SharesOf(StrCat(precision, " --data=new.csv")), (Shares{{"user", 0.25}}));
  }
  // Only the items i0 and i3 have clicks, and the others' 10 shows score too little to be exported.
  Train("ctr_dnn --ignore=tags,user --export=filtered");
  EXPECT_EQ(SharesOf("m --data=old.csv"), Shares());
  EXPECT_EQ(SharesOf("filtered --data=old.csv"), (Shares{{"item", 2.0 / 3}}));
}

TEST_F(UnseenValues, AnEmptyTextIsAValueButAnEmptyIdAndPaddingAreNone) {
  Write("old.csv", 8, [](int i) { return StrCat(i + 1, ",i", i, ",a"); });
  Write("new.csv", 8, [](int i) {
    return StrCat(std::array{"", "1", "0", "99", "2", "", "", ""}[i], i < 2 ? ",,a" : ",i1,a");
  });
  Train("lr --id=user --categorical=item,tags");
  EXPECT_EQ(SharesOf(), (Shares{{"user", 0.5}, {"item", 0.25}}));
  Ok(R"(sed '/lookup_sparse/s/}$/attr { name: "padding_idx" i: 0 } }/' models/lr.pbtxt >p.pbtxt)");
  Train("p.pbtxt --id=user --categorical=item,tags");
  EXPECT_EQ(SharesOf(), (Shares{{"user", 1.0 / 3}, {"item", 0.25}}));
}

TEST_F(UnseenValues, OneTowerCountsOnlyItsOwnColumns) {
  Train("two_tower --group=item=item,tags --list=tags");
  const std::string predict = "hedgerow predict m --data=new.csv --fetch=";
  EXPECT_THAT(Ok(predict + "prediction").err, AllOf(HasSubstr("user "), HasSubstr("tags 66.7%")));
  EXPECT_EQ(Ok(predict + "item_embedding | wc -l").err,
            "Values unknown to the model: item 66.7%, tags 66.7%.\n");
  EXPECT_EQ(Ok(predict + "user_embedding").err, "Values unknown to the model: user 25.0%.\n");
}

TEST_F(UnseenValues, EvaluationsShowThemToPeopleAndPrograms) {
  const std::string line = "Values unknown to the model: tags 66.7%, user 25.0%\n";
  const Shares shares = {{"user", 0.25}, {"tags", 2.0 / 3}};
  EXPECT_THAT(Train("lr --list=tags --eval=new.csv").out, HasSubstr(line));
  const nlohmann::json trained = Train("lr --list=tags --eval=new.csv --json").Json();
  EXPECT_EQ(trained["eval"]["unseen"].get<Shares>(), shares);
  EXPECT_FALSE(trained["progressive"].contains("unseen"));
  EXPECT_THAT(Ok("hedgerow eval m --data=new.csv --report=r.html").out, HasSubstr(line));
  EXPECT_THAT(Ok("cat r.html").out, HasSubstr("<td>user</td><td>204</td><td>51</td><td>25.0%<"));
  EXPECT_THAT(Ok("hedgerow eval m --data=old.csv").out, Not(HasSubstr("unknown")));
  EXPECT_EQ(Ok("hedgerow predict m --data=old.csv").err, "");
}

TEST_F(UnseenValues, PredictWarnsOnlyOfAColumnThatIsNearlyAllUnknownOnManyRows) {
  Train("lr --list=tags '--cross=user*item'");
  const auto messages = [&](int rows, const std::function<std::string(int)>& cells) {
    Write("new.csv", rows, cells);
    return Ok("hedgerow predict m --data=new.csv").err;
  };
  const auto renamed = [](int i) { return StrCat("u", i % 10, ",item-", i % 6, ",a"); };
  EXPECT_THAT(messages(100, renamed), AllOf(HasSubstr("Warning: "), HasSubstr("(item 100%)")));
  EXPECT_EQ(messages(99, renamed), "Values unknown to the model: item 100%, user*item 100%.\n");
  EXPECT_EQ(messages(100, [](int /*i*/) { return "u0,i1,a"; }),
            "Values unknown to the model: user*item 100%.\n");
}

TEST_F(UnseenValues, TheServerCountsThemByColumn) {
  Ok(R"(sed -i '1s/user/us\\er/' old.csv)");
  Train("lr --list=tags");
  const RunningServer server({.path = folder().Path("m"), .release = "1"});
  const std::vector<std::string> rows = {"1,u0,i0,a|x", "1,v,i0,", "1,v,i1,b"};
  EXPECT_EQ(server.Ask(BinaryInfer("lr", rows)).status, 200);
  EXPECT_EQ(server.Ask(BinaryInfer("lr", std::vector<std::string>{"one,v,i0,"})).status, 400);
  EXPECT_EQ(server.Ask(BinaryInfer("lr", std::span(rows).first(1))).status, 200);
  EXPECT_THAT(Split(server.Ask(HttpGet("/metrics")).body, '\n'),
              ::testing::IsSupersetOf({R"(hedgerow_values_total{column="us\\er"} 4)",
                                       R"(hedgerow_unseen_values_total{column="us\\er"} 2)",
                                       R"(hedgerow_unseen_values_total{column="item"} 0)",
                                       R"(hedgerow_values_total{column="tags"} 5)",
                                       R"(hedgerow_unseen_values_total{column="tags"} 2)"}));
}

TEST(UnseenLine, NamesTheWorstFewAndRoundsToNeitherEnd) {
  Unseen unseen;
  for (const int64_t count : {1, 0, 99999, 500})
    unseen.columns.push_back({StrCat("c", count), false, 100000, count});
  EXPECT_EQ(UnseenText(unseen),
            "Values unknown to the model: c99999 99.9%, c500 0.5%, c1 under 0.1%");
  unseen.columns[1].unseen = 100000;
  EXPECT_THAT(UnseenText(unseen),
              HasSubstr("c0 100%, c99999 99.9%, c500 0.5%, and some in 1 more"));
}

using UnseenOnRanks = MpiCommandTest;

TEST_F(UnseenOnRanks, GiveTheSharesOfOneProcess) {
  Ok("hedgerow train wide_deep --train=train.tsv --list=C3 --out=m");
  // The last batch has one example, and so empty shares.
  const std::string flags = " m --data=test.tsv --batch_size=100";
  const nlohmann::json plain = Ok("hedgerow eval --json" + flags).Json()["unseen"];
  EXPECT_GT(plain.size(), 3);
  EXPECT_EQ(Ok(On(3, "eval --json" + flags)).Json()["unseen"], plain);
  EXPECT_EQ(Ok(On(2, "predict" + flags)).err, Ok("hedgerow predict" + flags).err);
}

}  // namespace
}  // namespace hedgerow::testing

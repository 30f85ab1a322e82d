// What a first run with no flags must get right, on tables with a planted model.
#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <random>

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class FirstRun : public CommandTest {
 protected:
  int Below(int bound) { return static_cast<int>(random_() % bound); }
  bool Chance(double logit) { return Below(1'000'000) < 1e6 / (1 + std::exp(-logit)); }

  // Writes train.csv, and a quarter as many other rows to test.csv.
  void Write(const std::string& header, int rows, const std::function<std::string()>& row) {
    for (const auto& [name, count] : {std::pair("train.csv", rows), {"test.csv", rows / 4}}) {
      std::string text = header.empty() ? "" : header + "\n";
      for (int i = 0; i < count; ++i) text += row() + "\n";
      folder().Write(name, text);
    }
  }

  // "CLICK,A,B", with that added to the logit.
  std::string Planted(double offset = 0) {
    const int a = Below(20);
    const int b = Below(10);
    return StrCat(Chance(offset + (a - 9.5) / 8 + (b % 2 - 0.5)) ? 1 : 0, ",a", a, ",b", b);
  }

  nlohmann::json Measured(const std::string& training) const {
    return Ok("hedgerow train --train=train.csv --eval=test.csv --json " + training).Json()["eval"];
  }
  double Metric(const char* name, const std::string& training) const {
    return Measured(training)[name];
  }

 private:
  std::mt19937 random_{1};
};

using SoundModels = FirstRun;

TEST_F(SoundModels, ARareRateIsCalibrated) {
  Write("click,a,b", 30'000, [&] { return Planted(-5); });
  Ok("cp train.csv test.csv");
  EXPECT_NEAR(Metric("calibration", "lr"), 1, 0.2);
}

TEST_F(SoundModels, RowsSortedByLabelGiveTheMixedResult) {
  Write("click,a,b", 24'000, [&] { return Planted(); });
  const double mixed = Metric("logloss", "fm");
  Ok("sed 1d train.csv | sort -s -t, -k1,1 >rows; (echo click,a,b; cat rows) >train.csv");
  EXPECT_NEAR(Metric("logloss", "fm"), mixed, 0.01);
  EXPECT_GT(Metric("logloss", "fm --shuffle_buffer=0"), mixed + 0.1);
}

TEST_F(SoundModels, LargeValuesDoNoHarm) {
  Write("", 12'000, [&] {
    const std::vector<std::string> cells = Split(Planted(), ',');
    return StrCat(cells[0], " 0:", cells[1].substr(1), ":1 1:10", cells[2].substr(1),
                  ":1 2:200:", Below(5000), " 3:201:", Below(9) * Below(9000));
  });
  const double with_counts = Metric("logloss", "fm");
  Ok("sed -i 's/ 2:200.*//' train.csv test.csv");
  EXPECT_NEAR(with_counts, Metric("logloss", "fm"), 0.02);
}

TEST_F(SoundModels, TheScaleOfWeightsDoesNotMatter) {
  Write("click,a,b,w", 4000, [&] { return StrCat(Planted(), ",", 1 + Below(3)); });
  const double plain = Metric("logloss", "fm --weight=w");
  Ok("sed -i '2,$s/$/e-4/' train.csv");
  EXPECT_NEAR(Metric("logloss", "fm --weight=w"), plain, 1e-5);
}

TEST_F(SoundModels, WholeNumbersAreAlsoReadAsAmounts) {
  Write("click,views", 12'000, [&] {
    const int views = Below(100'000);
    return StrCat(views > 50'000 ? 1 : 0, ",", views);
  });
  EXPECT_GT(Metric("auc", "lr"), 0.99);
  EXPECT_LT(Metric("auc", "lr --categorical=views"), 0.7);
}

// Eight columns are enough for the parser's vector path.
TEST_F(SoundModels, AGapIsNotZero) {
  Write("click,x1,x2,x3,x4,x5,x6,x7,x8", 2000,
        [&] { return Below(2) == 0 ? "1,0,1,1,1,1,1,1,1" : "0,,1,1,1,1,1,1,1"; });
  EXPECT_EQ(Metric("auc", "lr --dense=x1-x8"), 1);
  EXPECT_EQ(Metric("auc", "lr --standardise=x1"), 1);
}

TEST_F(SoundModels, ANumberOutweighsTheNoiseOfCategories) {
  Write("click,a,b,x", 50'000,
        [&] { return StrCat(Below(2) == 0 ? "1," : "0,", "a", Below(100), ",b", Below(50), ","); });
  Ok("sed -i '/^1/s/$/0/' train.csv test.csv");
  EXPECT_GT(Metric("auc", "fm --dense=x"), 0.99);
}

TEST_F(FirstRun, PricesAndPercentagesAreNumbers) {
  Write("click,price,rate", 400, [&] {
    const int price = Below(900);
    return StrCat(price > 400 ? 1 : 0, ",\"$", 1 + price / 100, ",", 100 + price % 100, ".50\",",
                  Below(90), ".5%");
  });
  const nlohmann::json with_signs = Measured("lr");
  Ok("sed -E -i 's/\"[$](.),(.*)\"/\\1\\2/; s/%/e-2/' train.csv test.csv");
  EXPECT_EQ(with_signs, Measured("lr"));
  EXPECT_THAT(Ok("cat train.csv").out, Not(HasSubstr("$")));
}

TEST_F(SoundModels, OneWildNumberDoesNoHarm) {
  Write("click,a,b,x", 12'000, [&] {
    const int x = Below(1000);
    return StrCat(Planted((x - 500) / 100.0), ",", x);
  });
  const double clean = Metric("auc", "lr --standardise=x");
  Ok("sed -i '500s/[0-9]*$/2147483647/' train.csv");
  EXPECT_NEAR(Metric("auc", "lr --standardise=x"), clean, 0.005);
}

TEST_F(SoundModels, TwoRunsEqualOneWithGuessedNumbers) {
  Write("click,a,b,price", 4096, [&] { return StrCat(Planted(), ",", Below(9000) / 100.0); });
  Ok("hedgerow train fm --train=train.csv --out=one; head -2049 train.csv >d1.csv;"
     "sed 2,2049d train.csv >d2.csv; hedgerow train fm --train=d1.csv --out=two;"
     "hedgerow train fm --train=d2.csv --resume=two --out=two");
  EXPECT_EQ(Ok("hedgerow predict one --data=test.csv").out,
            Ok("hedgerow predict two --data=test.csv").out);
}

TEST_F(SoundModels, OneSettingScalesEveryRate) {
  Write("click,a,b", 3000, [&] { return Planted(); });
  EXPECT_EQ(Measured("fm --set=train.rate_multiplier=2"),
            Measured("fm --set=train.optimizer.learning_rate=0.02 "
                     "--set=embeddings.param.optimizer.learning_rate=0.16"));
}

TEST_F(FirstRun, TrainingSaysItsGuessAndSchemaMakesTheSame) {
  int row = 0;
  Write("click,a,b,row,price,views,when,tags,user", 400, [&] {
    ++row;
    return StrCat(Planted(), ",", row, ",", row % 200 == 0 ? "unknown" : StrCat(Below(900) / 8.0),
                  ",", Below(300), ",2024-03-", 10 + Below(9), " 1", Below(9), ":00,t", Below(3),
                  "|t", Below(5), ",", Below(90));
  });
  const std::string said = Ok("hedgerow train lr --train=train.csv --out=plain").err;
  for (const char* line : {"numbers: 'price'\n", "categories: 'a', 'b', 'row' and 'user'\n",
                           "and categories: 'views'\n", "dates: 'when'\n", "lists: 'tags'\n",
                           "'row' looks like a row id"}) {
    EXPECT_THAT(said, HasSubstr(line));
  }
  Ok("hedgerow schema train.csv >guess; hedgerow train lr --train=train.csv --schema=guess "
     "--out=given");
  EXPECT_EQ(Ok("hedgerow predict plain --data=test.csv").out,
            Ok("hedgerow predict given --data=test.csv").out);
  EXPECT_THAT(Ok("hedgerow train auto --train=train.csv --epochs=1").err,
              HasSubstr("left out: 'row'"));
}

TEST_F(FirstRun, StopsOnTheMetricThatIsAskedFor) {
  Write("click,a,b", 400, [&] { return Planted(); });
  const std::string run =
      "hedgerow train --train=train.csv --eval=test.csv --epochs=2 --patience=1 ";
  EXPECT_THAT(Ok(run + "lr").out, HasSubstr("compared by AUC"));
  EXPECT_THAT(Ok(run + "auto").out, HasSubstr("compared by log loss"));
  EXPECT_EQ(Ok(run + "lr --stop_on=log_loss --json").Json()["stop_on"], "logloss");
  ExpectRefusal(run + "lr --stop_on=f1", {"--stop_on", "'f1'", "pr_auc"});
  ExpectRefusal(run + "lr --stop_on=grouped_auc", {"--group_by"});
}

TEST_F(FirstRun, OnlyARunThatStopsEarlyGivesASmallFmDecay) {
  Write("click,a,b", 400, [&] { return Planted(); });
  const std::string l2 = " --set=embeddings.param.optimizer.l2=";
  EXPECT_EQ(Measured("fm --epochs=3"), Measured("fm --epochs=3" + l2 + "0"));
  EXPECT_NE(Measured("fm --epochs=3 --patience=2"),
            Measured("fm --epochs=3 --patience=2" + l2 + "0"));
}

TEST_F(FirstRun, ExplainRanksTheColumnsAndTheReportDrawsThem) {
  Write("click,a,b,<i>", 4000, [&] { return StrCat(Planted(), ",n", Below(5)); });
  Ok("hedgerow train lr --train=train.csv --epochs=4 --holdout=0.25 --out=m --report=page");
  const nlohmann::json rises = Ok("hedgerow explain m --data=test.csv --json").Json()["importance"];
  EXPECT_GT(rises["a"], rises["b"]);
  EXPECT_GT(rises["b"], 0.01);
  EXPECT_NEAR(rises["<i>"].get<double>(), 0, 0.003);
  EXPECT_NEAR(Ok("hedgerow explain m --data=train.csv --max_bad_lines=1 --json")
                  .Json()["examples"]
                  .get<double>(),
              1000, 2);
  const std::string page = Ok("cat page").out;
  EXPECT_THAT(page, HasSubstr("Importance of the columns"));
  EXPECT_THAT(page, Not(HasSubstr("<i>")));
}

using AutoModel = FirstRun;

TEST_F(AutoModel, LearnsANumberOfAnyScale) {
  Write("y,x,kind", 400, [&] {
    const int x = Below(1000);
    const int kind = Below(3);
    return StrCat(5e6 + (x > 500 ? 2e5 : 0) + kind * 1e5, ",", x / 10.0, ",k", kind);
  });
  // The label's deviation is 130,000.
  EXPECT_LT(Metric("rmse", "auto"), 40'000);
}

TEST_F(AutoModel, LearnsANumberFromManyColumns) {
  constexpr int kColumns = 40;
  std::string header = "y";
  for (int i = 0; i < kColumns; ++i) header += StrCat(",c", i);
  Write(header, 1200, [&] {
    const int y = Below(3);
    std::string row = StrCat(y * 10, ",k", y);
    for (int i = 1; i < kColumns; ++i) row += StrCat(",v", Below(4) == 0 ? Below(60) : 0);
    return row;
  });
  // The label's deviation is 8.
  EXPECT_LT(Metric("rmse", "auto --epochs=4"), 4);
}

TEST_F(AutoModel, TakesLabelsAsTheyAreWritten) {
  using Labels = std::vector<std::string>;
  for (const Labels& labels : {Labels{"\"1,5\"", "\"2,5\""}, {"5%", "10%"}, {"1", "2", "3+"}}) {
    Write("y,kind", 120, [&] {
      const int kind = Below(static_cast<int>(labels.size()));
      return StrCat(labels[kind], ",k", kind);
    });
    EXPECT_EQ(Metric("accuracy", "auto --epochs=10"), 1) << labels[0];
  }
}

TEST_F(AutoModel, AWarmStartGuessesAnotherKindOfLabelAnew) {
  Write("y,kind", 200, [&] { return StrCat(Below(900) * 1000, ",k", Below(2)); });
  Ok("hedgerow train auto --train=train.csv --epochs=1 --out=m");
  Write("y,kind", 200, [&] { return Below(2) == 0 ? "yes,k0" : "no,k1"; });
  EXPECT_EQ(Metric("auc", "auto --warm_start=m --epochs=5"), 1);
  Write("y,kind", 200, [&] { return Below(2) == 0 ? StrCat(Below(9) / 100.0, ",k0") : "3.5,k1"; });
  EXPECT_LT(Metric("rmse", "auto --warm_start=m --epochs=10"), 0.5);
}

TEST_F(AutoModel, HoldsOutNoRowThatItHasBeenTrainedOn) {
  Write("click,a,b", 200, [&] { return Planted(); });
  const std::string train = "hedgerow train auto --train=train.csv --out=m --json ";
  Ok(train + "--epochs=2");
  const Outcome again = Ok(train + "--resume=m");
  EXPECT_THAT(again.err, HasSubstr("one more epoch"));
  EXPECT_EQ(again.Json()["examples"], 200);
  EXPECT_TRUE(again.Json()["eval"].is_null());
}

TEST_F(AutoModel, LearnsClassesFromIdsWithManyValues) {
  Write("y,shop", 600, [&] {
    const int shop = Below(40);
    return StrCat("class", shop % 3, ",s", shop);
  });
  EXPECT_GT(Metric("accuracy", "auto --epochs=8"), 0.95);
}

TEST_F(AutoModel, FindsACrossAndReadsNoLabelOfItsOwn) {
  Write("click,a,b,noise", 2000, [&] {
    const int a = Below(12);
    const int b = Below(12);
    return StrCat(Chance((a * 7 + b * b) % 5 < 2 ? 2 : -2) ? 1 : 0, ",a", a, ",b", b, ",n",
                  Below(1500));
  });
  const Outcome run = Ok("hedgerow train auto --train=train.csv --eval=test.csv --epochs=6 --json");
  EXPECT_THAT(run.err, HasSubstr("crosses: 'a*b'"));
  EXPECT_GT(run.Json()["eval"]["auc"], 0.82);
  EXPECT_LT(run.Json()["progressive"]["auc"], run.Json()["eval"]["auc"]);
}

TEST_F(AutoModel, LabelStatisticsHoldEachExampleOnceAfterAnyEpochs) {
  folder().Write("t.csv", "y,a\n1,x\n1,x\n0,x\n0,z\n");
  folder().Write("q.csv", "a\nx\nnew\n");
  Ok("hedgerow train auto --train=t.csv --epochs=3 --set=data.group.0.from_values=2 --out=m");
  const std::vector<std::string> lines =
      Split(Ok("hedgerow predict m --data=q.csv --fetch=id_means").out, '\n');
  // The labels are 1 and -1 in units of their deviation, so x has 3 examples and the sum 1.
  const std::vector<std::vector<double>> expected = {
      {0.5, std::log(4 / 1.004) / 4, 1 / 5.0, 1 / 23.0}, {1, std::log(1 / 1.004) / 4, 0, 0}};
  for (size_t row = 0; row < expected.size(); ++row) {
    const std::vector<std::string> cells = Split(lines.at(row), '\t');
    for (size_t i = 0; i < expected[row].size(); ++i)
      EXPECT_NEAR(std::stod(cells.at(i)), expected[row][i], 1e-5);
  }
}

TEST_F(AutoModel, EndsOnAllRowsAndIsExportedAndResumedLikeAnyOther) {
  Write("click,a,b,user", 400, [&] { return StrCat(Planted(), ",u", Below(50)); });
  const std::string train = "hedgerow train auto --train=train.csv --epochs=3 --out=";
  EXPECT_THAT(Ok(train + "m --threads=1 --export=serving").out, HasSubstr("more on all examples"));
  EXPECT_THAT(Ok(train + "held --holdout=0.2").out, Not(HasSubstr("on all examples")));
  Ok(train + "two --threads=2");
  const std::string scores = Ok("hedgerow predict m --data=test.csv").out;
  EXPECT_EQ(Ok("hedgerow predict serving --data=test.csv").out, scores);
  EXPECT_EQ(Ok("hedgerow predict two --data=test.csv").out, scores);
  Ok("hedgerow train auto --train=test.csv --resume=m --out=m --epochs=2; hedgerow verify m");
  EXPECT_NE(Ok("hedgerow predict m --data=test.csv").out, scores);
}

}  // namespace
}  // namespace hedgerow::testing
